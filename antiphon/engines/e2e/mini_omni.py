"""Mini-Omni, through its server's /chat. It hears one turn, with no history or instructions, and answers in audio."""

import asyncio
import base64

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS, Decoder
from antiphon.engines.http import Server, as_json, wav
from antiphon.engines.kind import Kind, Site
from antiphon.engines.llm import Chat, ChatModel, Prompt, Usage
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError

LONGEST_TURN_S = 29  # its Whisper encoder takes 30 s
LONGEST_REPLY_S = 300  # its 2,048 steps make less than this


class MiniOmni(ChatModel):
    hears = speaks = True

    def __init__(self, server: Server) -> None:
        self._server = server

    def open(self) -> Chat:
        return self  # a call has no state

    async def read_ahead(self, prompt: Prompt) -> None:
        """Its server keeps nothing between requests."""

    def generate(self, prompt: Prompt) -> "_Generation":
        return _Generation(self._server, prompt.messages[-1].audio)

    def close(self) -> None:
        pass


class _Generation:
    usage = Usage()

    def __init__(self, server: Server, turn: Audio | None) -> None:
        self._parts: asyncio.Queue[Audio | Exception | None] = asyncio.Queue(16)
        self._task = asyncio.create_task(self._run(server, turn))

    async def next(self, urgency: Urgency) -> Audio | None:
        if isinstance(part := await self._parts.get(), Exception):
            raise part
        return part

    def close(self) -> None:
        self._task.cancel()

    async def _run(self, server: Server, turn: Audio | None) -> None:
        try:
            await self._ask(server, turn)
        except Exception as error:
            await self._parts.put(error)
        else:
            await self._parts.put(None)

    async def _ask(self, server: Server, turn: Audio | None) -> None:
        if turn is None or not turn.seconds:
            raise EngineError("Mini-Omni answers only a spoken turn")
        recording = wav(Audio(turn.samples[-LONGEST_TURN_S * turn.rate :], turn.rate))
        decoder, seconds = Decoder(CODECS["audio/pcm"]), 0.0
        async with server.stream("POST", "", **as_json({"audio": base64.b64encode(recording).decode()})) as response:
            if not response.headers.get("Content-Type", "").startswith("audio/"):
                server.fail("sent something that is not audio")
            async for chunk in response.aiter_bytes():  # labelled as WAV, but with no header
                audio = decoder.push(chunk)
                if (seconds := seconds + audio.seconds) > LONGEST_REPLY_S:
                    server.fail("sent a reply that is too long")
                await self._parts.put(audio)
        if not seconds:
            server.fail("sent no audio")


async def _start(site: Site) -> MiniOmni:
    server = Server(site, usual_path="/chat")
    # Flask answers this for any route that exists. The server has warmed its model before it listens.
    async with server.stream("OPTIONS", ""):
        return MiniOmni(server)


KIND = Kind(
    "Mini-Omni's server, behind Antiphon's turn-taking", _start, takes="a URL", default="http://127.0.0.1:60808"
)
