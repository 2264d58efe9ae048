"""WebRTC media on aiortc, as the server and the replay client both use it."""
