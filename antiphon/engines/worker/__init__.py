"""The process that runs the heavy models, and the server's end of the line to it."""

from antiphon.engines.worker.client import Loader, Remote, Worker, observer
from antiphon.engines.worker.messages import Urgency

__all__ = ["Loader", "Remote", "Urgency", "Worker", "observer"]
