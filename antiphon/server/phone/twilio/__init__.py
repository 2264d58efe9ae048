"""Twilio: `routes` checks its requests, `stream` carries a call, and `marks` knows what the caller has heard."""

from antiphon.server.phone.twilio.routes import Transport

__all__ = ["Transport"]
