"""The audio formats of the wire, by their names in the Realtime protocol."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile

from antiphon.audio.samples import Audio

_FULL_SCALE, _LOUDEST = 32768, 32767.0  # NumPy is slow to clip between integers


@dataclass(frozen=True)
class Codec:
    rate: int
    sample_bytes: int
    subtype: str  # libsndfile's name for the encoding

    def encode(self, audio: Audio) -> bytes:
        """`audio` must be at the codec's rate. Samples beyond full scale are clipped."""
        pcm = np.rint(audio.at(self.rate) * _FULL_SCALE).clip(-_LOUDEST, _LOUDEST).astype("<i2")
        if self.subtype == "PCM_16":
            return pcm.tobytes()
        encoded = io.BytesIO()
        soundfile.write(encoded, pcm, self.rate, self.subtype, format="RAW")
        return encoded.getvalue()

    def decode(self, data: bytes) -> Audio:
        """`data` must hold whole samples. A stream that is cut anywhere needs a `Decoder`."""
        if self.subtype == "PCM_16":
            return Audio(np.frombuffer(data, "<i2").astype(np.float32) / np.float32(_FULL_SCALE), self.rate)
        samples, _ = soundfile.read(
            io.BytesIO(data), dtype="float32", samplerate=self.rate, channels=1, format="RAW", subtype=self.subtype
        )
        return Audio(samples, self.rate)


CODECS: dict[str, Codec] = {
    "audio/pcm": Codec(24_000, 2, "PCM_16"),
    "audio/pcmu": Codec(8_000, 1, "ULAW"),
    "audio/pcma": Codec(8_000, 1, "ALAW"),
}


class Decoder:
    """Decodes one stream whose chunks may end in the middle of a sample."""

    def __init__(self, codec: Codec) -> None:
        self.codec = codec
        self._partial_sample = b""

    def push(self, data: bytes) -> Audio:
        data = self._partial_sample + data
        whole = len(data) - len(data) % self.codec.sample_bytes
        self._partial_sample = data[whole:]
        return self.codec.decode(data[:whole])
