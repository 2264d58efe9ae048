"""Answers and places SIP calls."""

from antiphon.server.phone.sip.transport import Transport

__all__ = ["Transport"]
