"""One call on a media stream. Twilio does the playing, so this acts as a Realtime client with a loudspeaker does."""

import asyncio
import base64
import contextlib
from collections.abc import AsyncIterator, Callable

from starlette.websockets import WebSocket

from antiphon.audio.codecs import CODECS
from antiphon.carriers.twilio import FORMAT, Key, Mark, Media, Message, message
from antiphon.server.phone.leg import DEAD_AFTER_S
from antiphon.server.phone.twilio.marks import Marks
from antiphon.server.racing import first_to_end
from antiphon.server.realtime import Connection, Terms
from antiphon.server.realtime.announcer import Json
from antiphon.server.websocket import Outbox

SESSION = {"audio": {side: {"format": {"type": FORMAT}} for side in ("input", "output")}}
LAST_MARK_WITHIN_S = 5.0
MAX_CHARACTERS = 64 << 10  # Twilio's own messages have a few hundred

_CODEC = CODECS[FORMAT]


async def messages(socket: WebSocket, on_malformed: Callable[[], None]) -> AsyncIterator[Message]:
    """Until the stream stops, or has said nothing that makes sense for too long."""
    clock = asyncio.get_running_loop().time
    dead_at = clock() + DEAD_AFTER_S
    while True:
        await asyncio.sleep(0)  # a flood must not starve the other calls
        try:
            async with asyncio.timeout_at(dead_at):
                frame = await socket.receive()
            if frame["type"] != "websocket.receive":
                return
            if len(text := frame.get("text") or "") > MAX_CHARACTERS:
                raise ValueError("too long to parse")
            received = Message.model_validate_json(text)
        except TimeoutError:
            return
        except ValueError:
            on_malformed()
            continue
        if received.event == "stop":
            return
        yield received
        dead_at = clock() + DEAD_AFTER_S


class Stream:
    def __init__(self, terms: Terms, stream_sid: str, on_malformed: Callable[[], None]) -> None:
        self._sid, self._on_malformed = stream_sid, on_malformed
        self._outbox, self._marks = Outbox(), Marks()
        self._connection = Connection(terms, self._on_event)

    async def carry(self, socket: WebSocket, incoming: AsyncIterator[Message]) -> asyncio.Task[None]:
        """Returns when the call is over, with the task that winds its program down."""
        try:
            await first_to_end(self._read(incoming), self._outbox.drain(socket), self._outbox.overflow(), self._leave())
        finally:
            winding_down = self._connection.close()
            self._stop_playing()
        return winding_down

    async def _read(self, incoming: AsyncIterator[Message]) -> None:
        async for received in incoming:
            match received:
                case Message(event="media", media=Media(payload=payload)):
                    await self._connection.hear(_CODEC.decode(payload))
                case Message(event="dtmf", dtmf=Key(digit=digit)):
                    self._connection.call.keypad.pressed(digit)
                case Message(event="mark", mark=Mark(name=name)):
                    try:
                        self._marks.returned(name)
                    except ValueError:
                        self._on_malformed()
                case _:
                    self._on_malformed()

    async def _leave(self) -> None:
        await self._connection.hung_up.wait()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._marks.all_played.wait(), LAST_MARK_WITHIN_S)

    def _on_event(self, event: Json) -> None:
        match event:
            case {"type": "response.output_audio.delta", "item_id": item_id, "delta": payload}:
                name = self._marks.after(item_id, len(base64.b64decode(payload)) / _CODEC.rate)
                self._outbox.put(message("media", self._sid, payload=payload))
                self._outbox.put(message("mark", self._sid, name=name))
            case {"type": "response.done", "response": {"status": "cancelled"}}:
                self._stop_playing()
            # A reply that has ended here may still be playing there. One that has not is about to be cancelled.
            case {"type": "input_audio_buffer.speech_started"} if not self._connection.call.driver.response:
                self._stop_playing()

    def _stop_playing(self) -> None:
        """The history is cut at once, not by a request: the hooks and the next prompt are about to read it."""
        if not self._marks.all_played.is_set():
            self._outbox.put(message("clear", self._sid))
        call = self._connection.call
        for item_id, heard_s in self._marks.clear().items():
            if item := call.history.find(item_id):
                item.keep_until(heard_s)
                item.complete = False
                call.driver.playback_stopped(item)
