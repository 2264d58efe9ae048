"""Mini-Omni's /chat, written from its server.py. It answers a recording with that recording."""

import base64
import contextlib
import io
from types import SimpleNamespace

import soundfile
from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS
from antiphon.server.serving import answering, listen
from antiphon.settings import Settings

CHUNK = 4001  # splits samples, as a network may


async def chat(request):
    if request.method == "OPTIONS":
        return Response()
    heard = Audio(*soundfile.read(io.BytesIO(base64.b64decode((await request.json())["audio"])), dtype="float32"))
    data = CODECS["audio/pcm"].encode(heard.resampled(24000))
    return StreamingResponse([data[at : at + CHUNK] for at in range(0, len(data), CHUNK)], media_type="audio/wav")


@contextlib.asynccontextmanager
async def serving(_folder=None):
    app = Starlette(routes=[Route("/chat", chat, methods=["POST", "OPTIONS"])])
    with listen(Settings(port=0)) as listener:
        async with answering(SimpleNamespace(app=app, settings=Settings()), listener):
            yield f"mini-omni:http://127.0.0.1:{listener.getsockname()[1]}"
