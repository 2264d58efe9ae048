"""The process that runs the heavy models, and the server's end of the line to it."""

from antiphon.engines.worker.client import Remote, Worker, observer
from antiphon.engines.worker.cores import MAX_THREADS, usable_cores, usual_threads
from antiphon.engines.worker.messages import Urgency

__all__ = ["MAX_THREADS", "Remote", "Urgency", "Worker", "observer", "usable_cores", "usual_threads"]
