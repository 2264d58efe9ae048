"""Speech from a server's /v1/audio/speech, played as it arrives."""

import functools
from collections.abc import AsyncGenerator

from antiphon.audio import Audio
from antiphon.audio.codecs import Codec, Decoder
from antiphon.engines.http import as_json
from antiphon.engines.kind import Kind, Site
from antiphon.engines.openai_api import OPTIONS, TAKES, Api
from antiphon.engines.tts.phrases import PhraseVoice
from antiphon.engines.worker import Urgency
from antiphon.languages import ENGLISH

KOKORO = "kokoro"  # Kokoro-FastAPI lists its one model under several names
LONGEST_S, LONGEST_S_PER_LETTER = 10.0, 0.5  # far slower than anyone speaks
# A server that cannot give raw samples may send these in their place, which would be played as loud noise.
_NOT_RAW = ("json", "text/", "mpeg", "mp3", "ogg", "opus", "flac", "aac")


async def _synthesise(
    api: Api, codec: Codec, text: str, speed: float, language: str, urgency: Urgency
) -> AsyncGenerator[Audio, None]:
    fields = {
        "input": text,
        "voice": api.options.get("voice", "af_heart" if api.model == KOKORO else "alloy"),
        "speed": speed,
        "response_format": "pcm",
        "sample_rate": None if api.at_openai else codec.rate,  # or Speaches uses the model's own, and does not say
    }
    decoder, left_s = Decoder(codec), (LONGEST_S + LONGEST_S_PER_LETTER * len(text)) / speed
    async with api.stream("POST", "audio/speech", **as_json(api.fields(fields))) as response:
        kind = response.headers.get("content-type", "")
        async for chunk in response.aiter_bytes():
            if not response.num_bytes_downloaded - len(chunk) and _is_not_raw(kind, chunk):
                api.fail("did not send raw PCM", f"its speech is {kind}, and begins with {chunk[:16]!r}")
            audio = decoder.push(chunk)
            if (left_s := left_s - audio.seconds) < 0:
                api.fail("sent far more speech than the text could take")
            yield audio
        if not response.num_bytes_downloaded:
            api.fail("sent no speech; check the voice")


def _is_not_raw(content_type: str, beginning: bytes) -> bool:
    return beginning.startswith(b"RIFF") or any(word in content_type for word in _NOT_RAW)


async def _start(site: Site) -> PhraseVoice:
    api = Api(site)
    codec = Codec(api.number("sample_rate", default=24000, least=8000, most=48000), 2, "PCM_16")
    synthesise = functools.partial(_synthesise, api, codec)

    async def say_a_word() -> None:
        async for _ in synthesise("Hello.", 1.0, ENGLISH, Urgency.NOW):
            pass

    await api.find_model("text-to-speech", preferred=KOKORO)
    await api.try_out(say_a_word())
    return PhraseVoice(synthesise, streams=True)


KIND = Kind("a server's /v1/audio/speech", _start, takes=TAKES, options=(*OPTIONS, "voice", "sample_rate"))
