"""The telephone transports. `leg` runs a call on any line that takes a frame every 20 ms; `peers` says who may ring."""
