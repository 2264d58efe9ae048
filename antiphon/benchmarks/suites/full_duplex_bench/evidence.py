"""An item's folder as the scorers read it. Only the folders of Antiphon's own runs are written to."""

import contextlib
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from antiphon.audio import Audio
from antiphon.audio.files import make_folder, read_audio
from antiphon.benchmarks.listener import Listener, Word
from antiphon.benchmarks.runs import Item, Outcome, write_text
from antiphon.benchmarks.runs.items import digest
from antiphon.benchmarks.scores import Example
from antiphon.benchmarks.suites.full_duplex_bench import files, layout
from antiphon.benchmarks.suites.full_duplex_bench.files import Derived, Transcript
from antiphon.errors import InputError
from antiphon.tables import read_json

log = logging.getLogger(__name__)

D = TypeVar("D", bound=Derived)


class Transcriber:
    """Keeps what it hears in the cache, so that scoring again costs little."""

    def __init__(self, spec: str, cache: Path) -> None:
        self._listener, self._spec, self._folder = Listener(spec, cache), spec, cache / "transcripts-v1"

    def transcribe(self, path: Path, since: float) -> Transcript:
        sound = Item("", files={"audio": path}).digest_of_files()
        kept = self._folder / f"{digest([sound, since, self._spec])}.json"
        with contextlib.suppress(InputError):  # it is missing, or damaged
            return read_json(kept, Transcript)
        audio = read_audio(path)
        rest = Audio(audio.samples[round(since * audio.rate) :], audio.rate)
        heard = self._listener.hear(rest).words if rest.seconds else []
        words = [Word(word.text, round(since + word.start, 3), round(since + word.end, 3)) for word in heard]
        transcript = Transcript.of(words, self._listener.name)
        make_folder(self._folder)
        write_text(kept, transcript.model_dump_json())
        return transcript


@dataclass
class Evidence:
    outcome: Outcome
    folder: Path
    transcriber: Transcriber
    ours: bool
    trusting: bool  # in the transcripts and verdicts that others left

    @cached_property
    def event(self) -> files.Event:
        return files.event_of(self.folder, self.outcome.group)

    @cached_property
    def transcript(self) -> Transcript:
        """In v1's interruptions, only what follows the interruption is transcribed."""
        return self._transcript("", self.event.span.end if self.outcome.group == "interruption" else 0)

    @cached_property
    def clean_words(self) -> list[Word] | None:
        """None if the item was not played without its overlap."""
        played = self.has(layout.CLEAN + layout.OUTPUT) or self.stored(layout.CLEAN + layout.WORDS, Transcript)
        return self._transcript(layout.CLEAN, 0).words if played else None

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def audio(self, name: str) -> Audio:
        return read_audio(self.folder / name)

    def stored(self, name: str, shape: type[D]) -> D | None:
        """What another scorer left. Antiphon's own files are made again, by the listener and judge now chosen."""
        found = read_json(self.folder / name, shape) if self.trusting and self.has(name) else None
        return found if found and found.made_by is None else None

    def keep(self, name: str, content: Derived) -> None:
        """Never over another scorer's file."""
        try:
            if self.ours and (not self.has(name) or read_json(self.folder / name, Derived).made_by):
                write_text(self.folder / name, content.model_dump_json(indent=2) + "\n")
        except InputError as error:  # the scores do not depend on it
            log.warning("%s", error)

    def example(self, why: str) -> Example:
        texts = {"User": self.event.context, "Over the reply": self.event.interrupt}
        texts["Agent"] = files.text_of(self.transcript.words)
        sides = [self.folder / name for name in (layout.INPUT, layout.OUTPUT)]
        audio = sides if all(side.is_file() for side in sides) else []
        return Example(self.outcome.id, why, {name: text for name, text in texts.items() if text}, audio)

    def _transcript(self, prefix: str, since: float) -> Transcript:
        if stored := self.stored(prefix + layout.WORDS, Transcript):
            return stored
        transcript = self.transcriber.transcribe(self.folder / (prefix + layout.OUTPUT), since)
        self.keep(prefix + layout.WORDS, transcript)
        return transcript
