"""The WebRTC transport: `routes` takes offers, `offer` checks them, and `line` moves a call's audio and events."""
