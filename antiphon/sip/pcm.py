"""aiortp's codecs work on 16-bit bytes."""

from dataclasses import replace

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS

_PCM = CODECS["audio/pcm"]


def to_bytes(audio: Audio) -> bytes:
    return replace(_PCM, rate=audio.rate).encode(audio)


def to_audio(data: bytes, rate: int) -> Audio:
    return replace(_PCM, rate=rate).decode(data)
