"""Conditions by name, as `antiphon bench synth` takes them: NAME[:NUMBER], joined by +."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from antiphon.benchmarks.synth import noises
from antiphon.benchmarks.synth.cue import CannotMake, Cue, Interferer, Noise
from antiphon.errors import InputError
from antiphon.languages import ENGLISH, written_words

PLAIN, OWN_NOISE = "plain", "noise"
_BARE = (PLAIN, "female", "male", "fillers", "aside", "spelled", "phone")
_USUAL_NUMBER = {**dict.fromkeys((*noises.KINDS, OWN_NOISE), 10.0), "interferer": None, "pause": 0.8, "speed": 1.25}
NAMES = (*_BARE, *_USUAL_NUMBER)
_INTERFERERS = (
    "The next train to the airport will leave from the other side of the station.",
    "Can somebody tell me what time the shop closes this evening?",
    "The museum will be closed for the rest of the week.",
    "I need a good recipe for a chocolate cake with no eggs in it.",
)
_ASIDES = (
    "Could you close the window before you go out?",
    "Did you remember to feed the dog this morning?",
    "Just leave the bags on the kitchen table, please.",
    "What do you want to have for dinner tonight?",
)


@dataclass(frozen=True)
class Props:
    """What some conditions need besides the text. Words that are left empty are chosen here."""

    interferer: str = ""
    aside: str = ""
    spell: str = ""
    noise: Path | None = None


def under(condition: str, cue: Cue, props: Props) -> Cue:
    for part in condition.split("+"):
        name, _, written = part.partition(":")
        if name not in NAMES:
            raise InputError(f"no condition is called {name!r}; choose from {', '.join(NAMES)}")
        if written and (name in _BARE or not re.fullmatch(r"-?\d*\.?\d+", written)):
            raise InputError(f"{name} takes {'no number' if name in _BARE else 'a number'}, so {part!r} is not valid")
        cue = _with(name, float(written) if written else _USUAL_NUMBER.get(name), cue, props)
    return cue


def _with(name: str, number: float | None, cue: Cue, props: Props) -> Cue:
    match name, number:
        case "female" | "male", _:
            return replace(cue, gender="male" if name == "male" else "female")
        case "fillers", _:
            return replace(cue, fillers=True)
        case "phone", _:
            return replace(cue, phone=True)
        case "spelled", _:
            return replace(cue, spell=props.spell or max(re.findall(r"\w+", cue.text), key=len, default=""))
        case "aside", _:
            return replace(cue, aside=props.aside or _stock(_ASIDES, name, cue))
        case "interferer", gain:
            return replace(cue, interferer=Interferer(props.interferer or _stock(_INTERFERERS, name, cue), gain))
        case "speed", float(speed):
            return replace(cue, speed=speed)
        case "pause", float(seconds):
            return replace(cue, pauses=((len(written_words(cue.text)) // 2, seconds),))
        case _, float(snr_db):
            if (source := props.noise if name == OWN_NOISE else name) is None:
                raise InputError("the condition noise needs --noise, with a recording or a folder of them")
            if cue.noise:
                raise InputError("a condition can have one kind of noise only")
            return replace(cue, noise=Noise(source, snr_db))
    return cue


def _stock(texts: tuple[str, ...], column: str, cue: Cue) -> str:
    if cue.language not in (None, ENGLISH):
        raise CannotMake(f"the built-in words are English; give your own in a column named {column}")
    return texts[cue.rng(f"{column} words").integers(len(texts))]
