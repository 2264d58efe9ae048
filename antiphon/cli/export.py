"""The `export` command."""

import contextlib
import logging
import os
import signal
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from antiphon.errors import InputError
from antiphon.metrics import export as exporting

log = logging.getLogger(__name__)


def export(options: Namespace) -> None:
    if options.public and options.upload is None:
        raise InputError("--public needs --upload")
    recordings = options.folder.expanduser()
    out = Path(os.path.realpath(options.out.expanduser() if options.out else f"{os.path.realpath(recordings)}-export"))
    upload = None
    if options.upload is not None:
        from antiphon.metrics.export.hub import Upload  # slow to import

        upload = Upload(options.upload, public=options.public)
    with _ending_like_ctrl_c():
        summary = exporting.export(recordings, out)
    print(summary)
    log.info("data set: %s", out)
    if upload:
        log.info("uploaded: %s", upload.send(out))


@contextlib.contextmanager
def _ending_like_ctrl_c() -> Iterator[None]:
    """So that `kill` or a closed terminal leaves nothing half-made. Under `nohup`, the latter stays ignored."""
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield
