"""OpenAI's Realtime protocol, with no socket in it: messages in, events out."""

from antiphon.server.realtime.connection import Connection, Terms

__all__ = ["Connection", "Terms"]
