"""An OpenAI-compatible server with no models in it, as strict as the strictest of the real ones.

With fixed delays, it shows how much of a reply gap is Antiphon's own:

    python tests/mocks/openai_server.py --port 8080 --asr-ms 0 --chat-ms 0 --tts-ms 0
"""

import argparse
import asyncio
import base64
import contextlib
import io
import json
import re
from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np
import soundfile
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

CHAT, ASR, TTS, MODELS = "chat/completions", "audio/transcriptions", "audio/speech", "models"
HEARD = "What is the capital of France?"
REPLY = "That is a good question. Here is the answer to it."
LETTERS_PER_SECOND = 16


class Refusal(Exception):
    pass


@dataclass
class Seen:
    route: str
    body: dict
    headers: dict
    port: int  # the client's, which tells its connections apart


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def fragment(index=0, id=None, **function):
    return delta(tool_calls=[{"index": index, "id": id, "function": function}])


def event(chunk):
    return chunk if isinstance(chunk, str) else f"data: {json.dumps(chunk)}\n\n"


def tone(seconds, rate):
    return (8000 * np.sin(2 * np.pi * 220 * np.arange(round(seconds * rate)) / rate)).astype("<i2")


class OpenAIServer:
    def __init__(self, *, models=("mock",), key=None, heard=HEARD, reply=REPLY, delays=None, token_s=0.0):
        """`delays`: by route, the seconds until the transcript, the first token or the first sample."""
        self.models = [{"id": model} if isinstance(model, str) else model for model in models]
        self.key, self.heard, self.reply, self.delays, self.token_s = key, heard, reply, delays or {}, token_s
        self.seen = []
        self.scripts = defaultdict(deque)  # by route: responses to give in place of the next usual ones
        self.hung_up = asyncio.Event()  # a client left in the middle of a stream

    def bodies(self, route):
        return [seen.body for seen in self.seen if seen.route == route]

    def will_stream(self, chunks, *, then_hang=False):
        self.scripts[CHAT].append(self.streamed(map(event, chunks), "text/event-stream", then_hang=then_hang))

    def streamed(self, pieces, media_type, *, first_s=0.0, each_s=0.0, then_hang=False):
        async def body():
            try:
                await asyncio.sleep(first_s)
                for piece in pieces:
                    yield piece
                    await asyncio.sleep(each_s)
                if then_hang:
                    await asyncio.Event().wait()
            except (asyncio.CancelledError, GeneratorExit):
                self.hung_up.set()
                raise

        return StreamingResponse(body(), media_type=media_type)

    @contextlib.asynccontextmanager
    async def running(self, port=0):
        app = Starlette(routes=[Route("/v1/{route:path}", self._answer, methods=["GET", "POST"])])
        app.add_exception_handler(ClientDisconnect, lambda *_: _error(400, "the client left"))
        server = _Server(uvicorn.Config(app, port=port, log_config=None, lifespan="off", timeout_graceful_shutdown=1))
        serving = asyncio.create_task(server.serve())
        while not (server.started or serving.done()):
            await asyncio.sleep(0.005)
        self.url = f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}/v1"
        try:
            yield self
        finally:
            server.should_exit = True
            await serving

    async def _answer(self, request):
        route = request.path_params["route"]
        if route == ASR:
            async with request.form() as form:
                body = dict(form) | {"file": await form["file"].read()}
        else:
            body = await request.json() if request.method == "POST" else {}
        self.seen.append(Seen(route, body, dict(request.headers), request.client.port))
        if self.key and (given := request.headers.get("authorization")) != f"Bearer {self.key}":
            return _error(401, f"Incorrect API key provided: {given}")
        if self.scripts[route]:
            return self.scripts[route].popleft()
        if route == MODELS:
            return JSONResponse({"object": "list", "data": self.models})
        handler = {CHAT: self._chat, ASR: self._transcribe, TTS: self._speak}.get(route)
        if handler is None or body.get("model") not in [model["id"] for model in self.models]:
            return _error(404, "no such route or model")
        try:
            return await handler(body, self.delays.get(route, 0))
        except Refusal as refusal:
            return _error(400, str(refusal))

    async def _transcribe(self, body, delay_s):
        _require(soundfile.info(io.BytesIO(body["file"])).duration >= 0.1, "the audio is too short")
        await asyncio.sleep(delay_s)
        return JSONResponse({"text": f" {self.heard}"})

    async def _speak(self, body, delay_s):
        _require(body.get("response_format") == "pcm" and body.get("voice"), "only pcm, and in a voice")
        _require(0 < len(body["input"]) <= 4096 and 0.25 <= body["speed"] <= 4, "out of range")
        pcm = tone(len(body["input"]) / LETTERS_PER_SECOND / body["speed"], body.get("sample_rate", 24000)).tobytes()
        size = 9601  # odd, so that samples are split
        return self.streamed((pcm[i : i + size] for i in range(0, len(pcm), size)), "audio/pcm", first_s=delay_s)

    async def _chat(self, body, delay_s):
        _require(body["stream"] and ("tools" in body or "tool_choice" not in body), "a choice needs tools")
        _check_messages(body["messages"])
        tokens, reason = [delta(content=word) for word in re.findall(r"\s*\S+", self.reply)], "stop"
        if body.get("tool_choice") == "required":
            name = body["tools"][0]["function"]["name"]
            tokens = [fragment(id="call_0", name=name, arguments=""), fragment(arguments="{"), fragment(arguments="}")]
            reason = "tool_calls"
        if len(tokens) > (limit := body.get("max_completion_tokens") or body["max_tokens"]):
            tokens, reason = tokens[:limit], "length"
        usage = {"prompt_tokens": len(body["messages"]), "completion_tokens": len(tokens)}
        chunks = [*tokens, delta(reason), {"choices": [], "usage": usage}, "data: [DONE]\n\n"]
        return self.streamed(map(event, chunks), "text/event-stream", first_s=delay_s, each_s=self.token_s)


def _check_messages(messages):
    """The rules of Mistral's and Gemma's templates, and OpenAI's about tools."""
    due, unanswered = "user", []
    for message in messages[messages[0]["role"] == "system" :]:
        if message["role"] == "tool":
            _require(unanswered and message["tool_call_id"] == unanswered.pop(0), "a result must follow its call")
            continue
        _require(not unanswered and message["role"] == due, "roles must alternate")
        for call in message.get("tool_calls", []):
            _require(re.fullmatch("[A-Za-z0-9]{9}", call["id"]), "an id must be nine letters or digits")
            json.loads(call["function"]["arguments"])
            unanswered.append(call["id"])
        due = "assistant" if unanswered or due == "user" else "user"
        for part in message["content"] if isinstance(message["content"], list) else []:
            if audio := part.get("input_audio"):
                held = soundfile.info(io.BytesIO(base64.b64decode(audio["data"]))).format
                _require(audio["format"] == held.lower(), "the audio is not in its format")
    _require(due == "assistant" and not unanswered, "it must be the assistant's turn")


def _require(condition, message):
    if not condition:
        raise Refusal(message)


def _error(status, message):
    return JSONResponse({"error": {"message": message, "type": "invalid_request_error"}}, status)


class _Server(uvicorn.Server):
    def capture_signals(self):
        return contextlib.nullcontext()


async def _main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8080)
    for name, until in {"asr": "the transcript", "chat": "the first token", "tts": "the first sample"}.items():
        parser.add_argument(f"--{name}-ms", type=float, default=0, help=f"until {until}")
    parser.add_argument("--token-ms", type=float, default=0, help="between tokens")
    parser.add_argument("--heard", default=HEARD, help="every transcript")
    parser.add_argument("--reply", default=REPLY, help="every reply")
    asked = parser.parse_args()
    delays = {ASR: asked.asr_ms / 1000, CHAT: asked.chat_ms / 1000, TTS: asked.tts_ms / 1000}
    server = OpenAIServer(heard=asked.heard, reply=asked.reply, delays=delays, token_s=asked.token_ms / 1000)
    server.seen = deque(maxlen=100)
    async with server.running(asked.port):
        print(server.url, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_main())
