"""The judges' answers on disk, one file each. A file appears whole, by a rename, so runs can share the folder."""

import logging
import uuid
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from antiphon.audio.files import make_folder
from antiphon.benchmarks.judges.question import Answer

log = logging.getLogger(__name__)

VERSION = 1  # of the files, and of how a question is put and its answer read; a new one asks again

_ANSWER = TypeAdapter(Answer)


class Answers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"answers-v{VERSION}"
        make_folder(self._folder)

    def get(self, key: str) -> Answer | None:
        try:
            return _ANSWER.validate_json((self._folder / f"{key}.json").read_bytes())
        except (OSError, ValidationError):  # a damaged one is asked again
            return None

    def put(self, key: str, answer: Answer) -> None:
        draft = self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            draft.write_bytes(_ANSWER.dump_json(answer))
            draft.replace(self._folder / f"{key}.json")
        except OSError as error:  # the answer is still good for this run
            log.warning("Cannot keep a judge's answer in %s: %s", self._folder, error.strerror)
