"""Kyutai's Moshi, through its server's /api/chat. It listens and speaks at once, and takes no instructions."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from antiphon.audio import Audio
from antiphon.engines.e2e import Happening, Link
from antiphon.engines.e2e.line import Line, address, dial
from antiphon.engines.e2e.moshi import ogg_opus
from antiphon.engines.e2e.moshi.replies import Replies
from antiphon.engines.kind import Kind, Site
from antiphon.engines.llm import Message, Prompt
from antiphon.errors import EngineError

HANDSHAKE, AUDIO, TEXT, ERROR = b"\x00", b"\x01", b"\x02", b"\x05"  # the first byte of a message
HANDSHAKE_S = 5.0
STALLED_S = 10.0  # it sends audio for as long as it is sent any
LATE_S, STEP_S = 0.2, 0.02
LONGEST_CHUNK_S = 2.0  # input that is further ahead than this is a file, and the model runs through it as fast


class MoshiLink:
    def __init__(self, line: Line) -> None:
        self._line, self._writer, self._reader, self._replies = line, ogg_opus.Writer(), ogg_opus.Reader(), Replies()
        self._clock = asyncio.get_running_loop().time
        self._rate = ogg_opus.RATE
        self._fed_until = self._heard_until = self._clock()

    def hear(self, audio: Audio) -> None:
        now, self._rate = self._clock(), audio.rate
        self._fed_until = self._heard_until = min(max(self._heard_until, now) + audio.seconds, now + LONGEST_CHUNK_S)
        self._feed(audio)

    async def keep_time(self) -> None:
        """Input is the model's clock: with none, it would stop in mid-word."""
        while True:
            await asyncio.sleep(STEP_S)
            if (now := self._clock()) - self._heard_until > LATE_S:
                self._feed(Audio.silence(now - self._fed_until, self._rate))
                self._fed_until = now

    def _feed(self, audio: Audio) -> None:
        if data := self._writer.push(audio):
            self._line.send(AUDIO + data)

    async def happenings(self) -> AsyncIterator[Happening]:
        while True:
            async with asyncio.timeout(STALLED_S):
                kind, payload = await _receive(self._line)
            try:
                audio = self._reader.push(payload) if kind == AUDIO else None
            except ValueError as error:
                raise EngineError("the model's audio is not Ogg Opus") from error
            if audio and audio.seconds:
                for happening in self._replies.audio(audio):
                    yield happening
            elif kind == TEXT:
                for happening in self._replies.text(payload.decode(errors="replace")):
                    yield happening

    def cut(self, reply: str, played_s: float) -> None:
        self._replies.mute(reply)

    # Its protocol has no way to say any of these.

    def configure(self, prompt: Prompt, *, detects_turns: bool, answers: bool = True, yields: bool = True) -> None:
        pass

    def tell(self, message: Message) -> None:
        pass

    def commit(self) -> None:
        pass

    def clear(self) -> None:
        pass

    def respond(self, prompt: Prompt) -> None:
        pass


class Moshi:
    steerable = False

    def __init__(self, url: str) -> None:
        self._url = url

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[Link]:
        async with dial(self._url) as line:
            try:
                async with asyncio.timeout(HANDSHAKE_S):
                    while (await _receive(line))[0] != HANDSHAKE:
                        pass
            except TimeoutError:  # its server lets a second caller in, and then keeps it waiting
                raise EngineError("Moshi is busy: its server holds one call at a time") from None
            link = MoshiLink(line)
            ticking = asyncio.create_task(link.keep_time())
            try:
                yield link
            finally:
                ticking.cancel()


async def _receive(line: Line) -> tuple[bytes, bytes]:
    if not isinstance(message := await line.receive(), bytes):
        raise EngineError("the model's server does not speak Moshi's protocol")
    if message[:1] == ERROR:
        raise EngineError("Moshi's server reported an error")
    return message[:1], message[1:]


async def _start(site: Site) -> Moshi:
    url = address(site.spec.source, "/api/chat")
    async with dial(url):  # with no wait for the handshake: a server that is busy now may be free for the first call
        return Moshi(url)


KIND = Kind("Kyutai's Moshi server, which is full duplex", _start, takes="a URL", default="ws://127.0.0.1:8998")
