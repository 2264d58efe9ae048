"""From clean takes to the clip that a system hears. The same takes and cue always give the same samples."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from antiphon.audio import Audio, decibels
from antiphon.audio.effects import at_level, reverberate, through_phone
from antiphon.benchmarks.synth import noises
from antiphon.benchmarks.synth.cue import RATE, Cue, Interferer, Noise, Side, Spoken
from antiphon.benchmarks.synth.noises import filtered
from antiphon.benchmarks.synth.takes import Take
from antiphon.errors import InputError

LEVEL_DB = -23.0
MARGIN_S = 0.3
PHONE_BAND_HZ = (300, 3400)
ASIDE_GAP_S, ASIDE_DB, ASIDE_CUTOFF_HZ, ASIDE_ECHO_S = 0.4, -9.0, 2000, 0.4
# RSP-Bench's recipe.
PANS: dict[Side, tuple[float, float]] = {"left": (0.95, 0.20), "right": (0.20, 0.95)}
INTERFERER_CUTOFF_HZ, INTERFERER_GAINS, MAX_SHIFT = 2500, (0.2, 0.3, 0.4), 0.3


def mix(cue: Cue, main: Take, other: Take | None, aside: Take | None, crowd: Sequence[Audio]) -> Spoken:
    length, drawn = len(main.audio.samples), dict[str, object]()
    extras = []  # each with its first sample, counted from the main speech's
    if cue.interferer and other:
        sound, shift, drawn = _interference(cue.interferer, _levelled(other), cue.rng("interferer"))
        extras.append((round(shift * length), sound))
    if aside:
        extras.append((length + round(ASIDE_GAP_S * RATE), _turned_away(_levelled(aside), cue.rng("aside"))))
    layers, margin = [(0, _levelled(main)), *extras], round(MARGIN_S * RATE)
    lead = margin - min(first for first, _ in layers)
    sound = np.zeros(lead + max(first + len(layer) for first, layer in layers) + margin)
    for first, layer in layers:
        sound[lead + first :][: len(layer)] += layer
    if cue.noise:
        noise, name = _background(cue.noise, len(sound), crowd, cue.rng("noise"))
        if decibels(noise[speaking := lead + _speaking(main)]) < -80:
            raise InputError(f"the noise {name} is silent during the speech")
        sound += at_level(noise, LEVEL_DB - cue.noise.snr_db, speaking)
        drawn |= {"noise": name, "snr_db": cue.noise.snr_db}
    if cue.phone:
        sound = filtered(sound, "bandpass", PHONE_BAND_HZ)
    audio, start = unclipped(sound), lead / RATE
    edges = [start + edge / RATE for first, layer in extras for edge in (first, first + len(layer))]
    return Spoken(
        through_phone(audio) if cue.phone else audio,
        main.text,
        main.voice,
        main.wer,
        start,
        start + main.audio.seconds,
        pauses=tuple((start + first, start + last) for first, last in main.pauses),
        ignore=" ".join(take.text for take in (other, aside) if take),
        ignore_span=(min(edges), max(edges)) if edges else None,
        mix=drawn,
    )


def unclipped(sound: np.ndarray) -> Audio:
    """Turned down as a whole if need be, which keeps every ratio."""
    return Audio((sound / max(1.0, np.abs(sound).max() / 0.98)).astype(np.float32), RATE)


def _speaking(take: Take) -> np.ndarray:
    """The places of its samples, less the pauses."""
    speaking = np.ones(len(take.audio.samples), bool)
    for first, last in take.pauses:
        speaking[round(first * RATE) : round(last * RATE)] = False
    return np.flatnonzero(speaking)


def _levelled(take: Take) -> np.ndarray:
    return at_level(take.audio.samples.astype(np.float64), LEVEL_DB, _speaking(take))


def _interference(
    asked: Interferer, speech: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float, dict[str, object]]:
    """The down-mix is linear, so it comes to one gain for each voice. The main voice is kept at its usual level."""
    gain, shift = float(rng.choice(INTERFERER_GAINS)), round(rng.uniform(-MAX_SHIFT, MAX_SHIFT), 3)
    gain, shift = gain if asked.gain is None else asked.gain, shift if asked.shift is None else asked.shift
    sides = asked.sides or tuple(list(PANS)[side] for side in rng.integers(2, size=2))
    channels = {"left": (1, 0), "right": (0, 1), None: (0.5, 0.5)}[asked.ear]
    main, own = (np.dot(PANS[side], channels) for side in sides)
    sound = filtered(speech, "lowpass", INTERFERER_CUTOFF_HZ) * gain * own / main
    return sound, shift, {"interferer_gain": gain, "interferer_shift": shift, "sides": list(sides)}


def _turned_away(speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    dull, echo = filtered(speech, "lowpass", ASIDE_CUTOFF_HZ, 2), round(ASIDE_ECHO_S * RATE)
    distant = reverberate(np.pad(dull, (0, echo // 4)), rng, echo, wet=0.7)
    return at_level(distant, LEVEL_DB + ASIDE_DB, slice(len(speech)))


def _background(noise: Noise, length: int, crowd: Sequence[Audio], rng: np.random.Generator) -> tuple[np.ndarray, str]:
    if isinstance(noise.source, Path):
        return noises.recorded(noise.source, length, rng)
    if noise.source == noises.BABBLE:
        return noises.babble(crowd, length, rng), noise.source
    if noise.source not in noises.SYNTHETIC:
        raise InputError(f"no noise is called {noise.source!r}; choose from {', '.join(noises.KINDS)}")
    return noises.SYNTHETIC[noise.source](length, rng), noise.source
