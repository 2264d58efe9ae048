"""All that an adapter declares and is given. Third parties write against this module and the stages' interfaces."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from antiphon.engines.models.store import Recipe
from antiphon.engines.worker import Remote
from antiphon.errors import InputError

Stage = Literal["vad", "turn", "asr", "llm", "tts", "e2e"]
Device = Literal["auto", "cpu", "cuda"]


@dataclass(frozen=True)
class Kind:
    """One way to run a stage, such as Piper for voices."""

    summary: str
    start: Callable[["Site"], Awaitable[Any]]  # gives a warm engine with the stage's interface
    takes: str = ""  # what its source is, in words; empty if it has none
    default: str | None = None  # the source when the spec names none
    options: Sequence[str] = ()
    modules: Sequence[str] = ()  # top-level modules that it needs, beyond Antiphon's own dependencies
    extra: str = ""  # of this package, which installs those
    recipe: Callable[[str], Recipe] | None = None  # what to download and convert for a source
    language: Callable[["Spec"], str | None] | None = None  # of a voice, where its spec tells
    # It runs on `models.runtime` alone and in several threads at once, so it can share a process with others that do.
    embedded: bool = False


@dataclass(frozen=True)
class Spec:
    """One engine as the operator described it."""

    stage: Stage
    kind: Kind
    name: str  # by which clients pick it; it gives away no address or folder
    source: str = ""  # a hub name, a path or a URL
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str | None:
        """Only the variable that the spec names is read, so no key goes to a server that it was not meant for."""
        if (variable := self.options.get("key_env")) and not os.environ.get(variable):
            raise InputError(f"the variable {variable}, which holds the key for {self.name}, is not set")
        return os.environ[variable] if variable else None


@dataclass(frozen=True)
class Machine:
    """The settings that all engines share."""

    cache: Path
    device: Device = "auto"
    threads: int = 1
    history_tokens: int = 1500
    cores: int = 1  # for all jobs together; `threads` is for one


@dataclass(frozen=True)
class Site:
    """Where one engine is started."""

    spec: Spec
    machine: Machine
    folder: Path  # what its recipe made; without a recipe, its source as a path
    # Builds "module:class" with these arguments in a worker process, so that the server never loads its libraries.
    host: Callable[..., Awaitable[Remote]]
    exits: AsyncExitStack  # closed when the engine is unloaded
    neighbours: Sequence[Spec] = ()  # all the engines that the operator configured
