import contextlib
import os

from tests.contract import stand_ins
from tests.contract.case import REAL, Case


def built(kind, build):
    @contextlib.asynccontextmanager
    async def spec(folder):
        build(folder)
        yield f"{kind}:{folder}"

    return spec


# KOKORO names the real thing, on the hub or in a folder. Without it the weights are real and the voice is made up.
KOKORO = os.environ.get("KOKORO")

CASES = [
    Case("vad", "webrtc", "webrtc"),
    Case("asr", "faster-whisper", "faster-whisper:openai/whisper-tiny", marks=REAL),
    Case("asr", "transformers-ctc", "transformers:facebook/wav2vec2-base-960h", marks=REAL),
    Case("asr", "transformers-whisper", "transformers:openai/whisper-tiny", marks=REAL),
    Case("tts", "kokoro", f"kokoro:{KOKORO}" if KOKORO else built("kokoro", stand_ins.kokoro), bool(KOKORO), REAL),
    Case("tts", "transformers-vits", built("transformers", stand_ins.transformers_vits), trained=False),
    Case("tts", "coqui", built("coqui", stand_ins.coqui_vits), trained=False),
]
