"""What becomes of a failure in code that is not ours: an engine, a tool or a hook."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator

from antiphon.errors import AntiphonError, describe

log = logging.getLogger(__name__)


def for_the_client(error: Exception) -> str:
    """The words of an unforeseen error may hold a path, an address or a key, so they go to the log alone."""
    if isinstance(error, AntiphonError | TimeoutError):
        return describe(error)
    log.error("An engine failed: %s", describe(error))
    return f"an engine failed with {type(error).__name__}; the server's log says why"


@contextlib.contextmanager
def stray_cancel_as_error() -> Iterator[None]:
    """Code that awaits something cancelled has failed. It does not mean that this task should stop."""
    try:
        yield
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("it awaited something that was cancelled") from error
