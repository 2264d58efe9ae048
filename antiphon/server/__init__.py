"""The ASGI app, the Realtime protocol, and the transports that carry it."""
