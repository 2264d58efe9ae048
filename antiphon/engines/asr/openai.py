"""Recognition by a server's /v1/audio/transcriptions."""

import json

from pydantic import BaseModel

from antiphon.audio import Audio, join
from antiphon.engines.asr import Recogniser, Transcript
from antiphon.engines.http import wav
from antiphon.engines.kind import Kind, Site
from antiphon.engines.openai_api import OPTIONS, TAKES, Api
from antiphon.engines.worker import Urgency

SHORTEST_S = 0.25  # OpenAI refuses a clip of under 0.1 s


class _Transcription(BaseModel):
    text: str


class RemoteRecogniser(Recogniser):
    def __init__(self, api: Api) -> None:
        self._api = api
        self.streams = api.switch("partials", default=False)  # each pass may cost money

    async def transcribe(self, audio: Audio, draft: str, urgency: Urgency, language: str | None) -> Transcript:
        """The draft is not sent as the prompt, which a server takes for the speech before this."""
        padding = Audio.silence(max(0, SHORTEST_S - audio.seconds), audio.rate)
        file = ("speech.wav", wav(Audio(join([audio.samples, padding.samples]), audio.rate)), "audio/wav")
        fields = self._api.fields({"response_format": "json", "language": language})
        form = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in fields.items()}
        heard = await self._api.fetch(_Transcription, "POST", "audio/transcriptions", data=form, files={"file": file})
        return Transcript(" ".join(heard.text.split()))


async def _start(site: Site) -> RemoteRecogniser:
    recogniser = RemoteRecogniser(api := Api(site))
    await api.find_model("automatic-speech-recognition")
    await api.try_out(recogniser.transcribe(Audio.silence(1, 16000), "", Urgency.NOW, None))
    return recogniser


KIND = Kind("a server's /v1/audio/transcriptions", _start, takes=TAKES, options=(*OPTIONS, "partials"))
