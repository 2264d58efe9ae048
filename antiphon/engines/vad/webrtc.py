"""WebRTC's voice detector. It knows sound from quiet, but not speech from other sounds."""

from collections import deque
from typing import Any

import numpy as np

from antiphon.audio import Samples, join
from antiphon.audio.hops import HOP, RATE
from antiphon.engines.kind import Kind, Site
from antiphon.errors import InputError

MODES, USUAL_MODE = ("0", "1", "2", "3"), "2"  # the higher, the less passes for speech
VOTES = 5  # it says yes or no of each 10 ms; the share of yeses among the last few serves as a probability


class WebRtc:
    def __init__(self, mode: int) -> None:
        from webrtcvad import Vad  # an extra

        self._new_detector, self._mode = Vad, mode

    def open(self) -> "_Stream":
        return _Stream(self._new_detector(self._mode))


class _Stream:
    def __init__(self, detector: Any) -> None:
        self._detector = detector
        self._samples = join([])
        self._votes = deque([False] * VOTES, VOTES)

    def __call__(self, samples: Samples) -> float:
        samples = join([self._samples, samples])
        whole, self._samples = np.split(samples, [len(samples) // HOP * HOP])
        for frame in (whole.clip(-1, 1) * 32767).astype(np.int16).reshape(-1, HOP):
            self._votes.append(self._detector.is_speech(frame.tobytes(), RATE))
        return sum(self._votes) / VOTES


async def _start(site: Site) -> WebRtc:
    if (mode := site.spec.options.get("mode", USUAL_MODE)) not in MODES:
        raise InputError(f"its mode is one of {', '.join(MODES)}, not {mode!r}")
    return WebRtc(int(mode))


KIND = Kind(
    "WebRTC VAD; lighter than Silero, but takes noise for speech",
    _start,
    options=["mode"],
    modules=["webrtcvad"],
    extra="webrtc-vad",
)
