"""The kinds of engine that there are, and the specs that choose among them: [KIND:]SOURCE[,OPTION=VALUE...]."""

import importlib.util
import os
import pkgutil
import re
from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path

from antiphon.engines.kind import Kind, Spec, Stage
from antiphon.errors import InputError, describe

ENTRY_POINTS = "antiphon.engines"  # each is named STAGE.KIND, and points at a `Kind`
NO_E2E = "none"

_BUILT_IN: dict[Stage, dict[str, str]] = {
    "vad": {"silero": "vad.silero:KIND", "webrtc": "vad.webrtc:KIND"},
    "turn": {"head": "turn.head:KIND", "smart-turn": "turn.smart_turn:KIND", "silence": "turn.silence:KIND"},
    "asr": {
        "whisper": "asr.whisper:KIND",
        "faster-whisper": "asr.faster_whisper:KIND",
        "transformers": "asr.transformers:KIND",
        "openai": "asr.openai:KIND",
    },
    "llm": {
        "llama": "llm.llama:KIND",
        "transformers": "llm.transformers:KIND",
        "openai": "llm.openai:KIND",
        "openai-audio": "llm.openai:AUDIO_KIND",
    },
    "tts": {
        "piper": "tts.piper:KIND",
        "kokoro": "tts.kokoro:KIND",
        "coqui": "tts.coqui:KIND",
        "transformers": "tts.transformers:KIND",
        "openai": "tts.openai:KIND",
    },
    "e2e": {"realtime": "e2e.realtime:KIND", "moshi": "e2e.moshi:KIND", "mini-omni": "e2e.mini_omni:KIND"},
}
_FOR_A_MODEL: dict[Stage, str] = {"asr": "whisper", "llm": "llama", "tts": "piper"}
_MODEL_NAME = re.compile(r"[^:]*/[^:]*|[a-z]+_[A-Z]+-[^:]+")  # on the hub, or among Piper's voices
_FOLDERS = re.compile(r"^(?:[/~.]|\w+://).*/(?=[^/])")
_URL = re.compile(r"(?:http|ws)s?://", re.IGNORECASE)


def kinds(stage: Stage) -> dict[str, str]:
    """Each kind's name, and where it is declared."""
    added = {
        point.name.partition(".")[2]: point.value
        for point in entry_points(group=ENTRY_POINTS)
        if point.name.startswith(f"{stage}.")
    }
    return {name: f"{__package__}.{place}" for name, place in _BUILT_IN[stage].items()} | added


def load_kind(place: str) -> Kind:
    try:
        kind: Kind = pkgutil.resolve_name(place)
    except Exception as error:
        raise InputError(f"cannot import the engine {place}: {describe(error)}") from error
    return kind


def lacks(kind: Kind) -> str | None:
    """What to do before this kind can run here."""
    if missing := [module for module in kind.modules if importlib.util.find_spec(module) is None]:
        return f'pip install ".[{kind.extra}]"' if kind.extra else f"install {', '.join(missing)}"
    return None


def parse(stage: Stage, text: str) -> Spec:
    target, *pairs = re.split(r",\s*(?=[a-z_]+=)", text.strip())
    options = {option: value.strip() for option, _, value in (pair.partition("=") for pair in pairs)}
    known = kinds(stage)
    kind_name, source = _kind_and_source(stage, target, list(known))
    kind, label = load_kind(known[kind_name]), f"the {stage} engine {kind_name}"
    allowed = ["name", *kind.options, *(["language"] if stage == "tts" else [])]
    if unknown := options.keys() - set(allowed):
        raise InputError(f"{label} has no option {min(unknown)!r}; it has {', '.join(allowed)}")
    if source and not kind.takes:
        raise InputError(f"{label} takes nothing after its name")
    if kind.takes and not source and kind.default is None:
        raise InputError(f"{label} needs {kind.takes}: --{stage} {kind_name}:...")
    if remedy := lacks(kind):
        raise InputError(f"{label} is not installed; in Antiphon's folder, run: {remedy}")
    source = source or kind.default or ""
    # A server may know its model or voice by a path, and clients see the name.
    picked = (_FOLDERS.sub("", options.get(option, "")) for option in ("voice", "model"))
    names = (options.get("name"), *picked, "" if _URL.match(source) else Path(source).name)
    return Spec(stage, kind, next(filter(None, names), kind_name), source, options)


def _kind_and_source(stage: Stage, target: str, known: Sequence[str]) -> tuple[str, str]:
    prefix, _, source = target.partition(":")
    if prefix.lower() in known:
        return prefix.lower(), source
    if _URL.match(target) and (kind := "realtime" if stage == "e2e" else "openai") in known:
        return kind, target
    exists = os.path.exists(target)  # noqa: PTH110 - pathlib's raises for a name that is too long
    if stage in _FOR_A_MODEL and (_MODEL_NAME.fullmatch(target) or exists):
        return _FOR_A_MODEL[stage], target
    bare = "a hub name, a path or a URL, or one of " if stage in _FOR_A_MODEL else ""
    raise InputError(f"unknown {stage} engine {target!r}; give {bare}{', '.join(known)} (see `antiphon engines`)")
