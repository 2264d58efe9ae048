"""The process that runs the heavy models, and the server's end of the line to it."""

from antiphon.engines.worker.client import Remote, Worker, observer, usual_threads
from antiphon.engines.worker.messages import Urgency

__all__ = ["Remote", "Urgency", "Worker", "observer", "usual_threads"]
