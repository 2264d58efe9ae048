"""Downloads and converts one model.

It has a process of its own: the server keeps neither its memory nor its libraries, and it can be stopped at once.
"""

import contextlib
import os
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from antiphon.errors import ModelError, describe

_SECOND_COPY = "model.fp32*"  # of the weights, as in openai/whisper-large-v3


def make(target: Path, converter: str, name: str, repository: str, files: Sequence[str]) -> None:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, target, converter, name, repository, *files],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        errors="replace",
        start_new_session=True,  # Ctrl-C is for the command; this process leaves when its input closes
    ) as process:
        assert process.stdout
        complaint = process.stdout.read()
        if status := process.wait():
            raise ModelError(complaint or f"the conversion was killed (status {status}); is memory short?")


def _fetch(path: Path, repository: str, files: Sequence[str]) -> Path:
    if path.is_file():
        return path
    folder, place = (path, "the folder") if path.is_dir() else (_download(repository, files), repository)
    for pattern in files:
        if not any(folder.glob(pattern)):
            raise ModelError(f"{place} has no {Path(pattern).name}")
    return next(folder.glob(files[0])) if files[0].endswith(".onnx") else folder


def _download(repository: str, files: Sequence[str]) -> Path:
    # Imported here because the server has no use for it.
    from huggingface_hub import errors, logging, snapshot_download

    logging.get_logger("huggingface_hub._snapshot_download").setLevel("ERROR")  # `_fetch` names missing files
    wanted = [*files, "chat_template.jinja"]
    try:
        return Path(snapshot_download(repository, allow_patterns=wanted, ignore_patterns=[_SECOND_COPY]))
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError("no such path, and no such public model on the Hugging Face hub") from error
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
        cause = str(error.__cause__ or error).strip()
        raise ModelError(f"no such path, and the Hugging Face hub did not serve it: {cause}") from error


def _leave_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main(target: str, converter: str, name: str, repository: str, *files: str) -> None:
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            source = _fetch(Path(name), repository, files)
            pkgutil.resolve_name(converter)(source, Path(target))
    except Exception as error:
        print(describe(error))
        sys.exit(1)


if __name__ == "__main__":
    _main(*sys.argv[1:])
