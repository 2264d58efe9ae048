"""Recordings for the tests of analysis."""

import numpy as np
import soundfile

from antiphon.timeline import ENTRY, Contest, Opening, Said, Stages, Tick, Voice

RATE = 16_000


def voice(side, start, end):
    return [Voice(side, True, start), Voice(side, False, end)]


CALL = [
    Opening("call_1", "2026-01-01T00:00:00Z", "given", {}),
    *voice("user", 1, 3),
    Said("user", "u1", 1, 2, "What is"),
    Said("user", "u2", 1, 3, "What is the time?", replaces="u1"),
    Stages("a1", 3, 3.1, 3.25, 3.3, 3.35, 3.4, 3.45, 3.5),
    *voice("agent", 3.5, 9.5),
    *(Said("agent", "a1", 3.5 + 2 * n, 5.5 + 2 * n, word) for n, word in enumerate(["It", " is", " noon."])),
    *voice("user", 5, 5.5),
    Said("user", "u3", 5, 5.5, "Uh huh", backchannel=True),
    Contest("resumed", 5, 5.6),
    *voice("user", 9.25, 11),
    Contest("interrupted", 9.25, 9.6, silent_at=9.5),
    Tick(12, last=True),
]


def write_call(folder, entries=CALL, name="call"):
    path = folder / f"{name}.jsonl"
    path.write_bytes(b"".join(ENTRY.dump_json(entry) + b"\n" for entry in entries))
    soundfile.write(path.with_suffix(".flac"), np.random.default_rng(0).normal(0, 0.05, (12 * RATE, 2)), RATE)
    return path


def babble(seconds, stretches, pitch=120):
    """Syllables of buzzing vowels, which Silero takes for speech, in a faint hiss."""
    vowels = np.array([(730, 1090, 2440), (270, 2290, 3010), (530, 1840, 2480), (300, 870, 2240), (660, 1720, 2410)])
    random = np.random.default_rng(pitch)
    track = random.normal(0, 3e-4, round(seconds * RATE))
    for start, end in stretches:
        time = np.arange(round((end - start) * RATE)) / RATE
        f0 = pitch * (1 + 0.15 * np.sin(2 * np.pi * 1.3 * time) + 0.05 * np.sin(2 * np.pi * 4.1 * time))
        knots = np.arange(0, time[-1] + 0.2, 0.2)
        formants = [np.interp(time, knots, column) for column in vowels[np.arange(len(knots)) % len(vowels)].T]
        phase = 2 * np.pi * f0.cumsum() / RATE
        sound = sum(
            np.sin(k * phase) * sum(1 / (1 + ((k * f0 - f) / 90) ** 2) for f in formants) / k for k in range(1, 30)
        )
        sound *= 0.25 + np.sin(np.pi * 5 * time) ** 2
        track[round(start * RATE) :][: len(time)] += 0.4 * sound / abs(sound).max()
    return track
