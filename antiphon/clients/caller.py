"""One call from the user's side, at wall-clock speed, behaving as a stock Realtime client does."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

from antiphon.audio import Audio, Samples, join
from antiphon.clients.conditions import IDEAL, Conditions, Inbox, Room
from antiphon.clients.connection import RATE, AgentAudio, Busy, Connection, Message, ServerEvent
from antiphon.clients.conversation import Conversation
from antiphon.clients.playback import FRAME_S, SILENCE, Frames, Loudspeaker
from antiphon.errors import CallError
from antiphon.printable import printable

_SESSION_TIMEOUT_S = 60
_REPLY_OVER_S = 1.2  # of silence
_FULL = "session_limit_reached"  # from Hugging Face's speech-to-speech, which accepts the socket first

T = TypeVar("T")


class Caller:
    """The call moves on only while one of these methods is awaited, so wait with `wait` and `until`, not with a sleep.

    The call's clock counts frames. The microphone's frame is sent when it ends, and the loudspeaker's next one starts.
    """

    def __init__(self, connection: Connection, conditions: Conditions, session: dict[str, Any]) -> None:
        self.connection = connection
        self.session = session  # as the server created it; empty if it did not say
        self.loudspeaker = Loudspeaker()
        self.conversation = Conversation()
        self.worst_lag_s = 0.0  # behind the wall clock
        self.said: list[tuple[float, float]] = []  # when each clip began and ended
        self._room = Room(conditions)
        self._inbox = Inbox(conditions.jitter_s)
        self._unsaid = Frames()
        self._sent: list[Samples] = []
        self._clock = asyncio.get_running_loop().time
        self._started = self._clock()
        self._receiver = asyncio.create_task(self._receive())
        self.loudspeaker.play_frame()

    @property
    def now(self) -> float:
        return len(self._sent) * FRAME_S

    def recording(self) -> tuple[Audio, Audio]:
        """The microphone and the loudspeaker, sample for sample."""
        microphone, loudspeaker = self._sent, self.loudspeaker.frames[: len(self._sent)]
        return Audio(join(microphone), RATE), Audio(join(loudspeaker), RATE)

    async def say(self, audio: Audio) -> float:
        """Play a clip into the microphone to its end, and return when it began."""
        began = self.now
        self._unsaid.put(audio.resampled(RATE).samples)
        await self.until(lambda: not len(self._unsaid), math.inf)
        self.said.append((began, self.now))
        return began

    async def during(self, work: Awaitable[T]) -> T:
        """Keep the call going while something else is awaited."""
        task = asyncio.ensure_future(work)
        try:
            await self.until(task.done, math.inf)
            return task.result()
        finally:
            task.cancel()

    async def wait(self, seconds: float) -> None:
        await self.until(lambda: False, seconds)

    async def until(self, condition: Callable[[], bool], timeout_s: float) -> bool:
        """Carry on until the condition holds, and say whether it did in time."""
        deadline = self.now + timeout_s - FRAME_S / 2
        while not condition():
            if self.now > deadline:
                return False
            await self._advance()
        return True

    async def first_sound(self, after: float, within_s: float) -> float | None:
        """Wait for the agent to be audible, and return when it first was."""
        await self.until(lambda: self.loudspeaker.first_sound(after) is not None, after + within_s - self.now)
        return self.loudspeaker.first_sound(after)

    async def hear_out(self, timeout_s: float) -> bool:
        """Wait for the agent to finish, and say whether it did in time."""

        def finished() -> bool:
            sounding = self.loudspeaker.busy or self.loudspeaker.first_sound(self.now - _REPLY_OVER_S) is not None
            return not sounding and not self.conversation.responding

        return await self.until(finished, timeout_s)

    async def hang_up(self) -> None:
        self._receiver.cancel()
        await asyncio.gather(self._receiver, return_exceptions=True)

    def play_out(self) -> None:
        """After hanging up, add to the recording what had come and was not yet played, as if it had been heard out."""
        if self.loudspeaker.busy:
            while self.loudspeaker.busy:
                self.loudspeaker.play_frame()
            self._sent += [SILENCE] * (len(self.loudspeaker.frames) - len(self._sent))

    async def _receive(self) -> None:
        while True:
            message = await self.connection.receive()
            self._inbox.put(message, self._clock())

    async def _advance(self) -> None:
        due = self._started + self.now + FRAME_S  # counted from the start, so that lateness does not add up
        await asyncio.sleep(due - self._clock())
        self.worst_lag_s = max(self.worst_lag_s, self._clock() - due)
        self._sent.append(self._room.pick_up(self._unsaid.take(), self.loudspeaker.frames[-1]))
        for message in self._inbox.take_due(self._clock()):
            await self._handle(message)
        self.loudspeaker.play_frame()
        if self._receiver.done():
            self._receiver.result()
        await self.connection.send_audio(Audio(self._sent[-1], RATE))

    async def _handle(self, message: Message) -> None:
        if isinstance(message, AgentAudio):
            self.loudspeaker.enqueue(message, self.now)
            return
        self.conversation.note(message, self.now)
        if message.type == "input_audio_buffer.speech_started":
            cut_short, played_ms = self.loudspeaker.busy, self.loudspeaker.drop()
            if cut_short:
                heard = {"item_id": self.loudspeaker.item_id, "content_index": 0, "audio_end_ms": played_ms}
                await self.connection.send({"type": "conversation.item.truncate", **heard})


@contextlib.asynccontextmanager
async def calling(
    connection: Connection, session: dict[str, Any], conditions: Conditions = IDEAL
) -> AsyncIterator[Caller]:
    """Start the call once the server has accepted the fields in `session`."""
    await connection.send({"type": "session.update", "session": {"type": "realtime", **session}})
    try:
        created = await asyncio.wait_for(_session_accepted(connection), _SESSION_TIMEOUT_S)
    except TimeoutError as error:
        raise CallError(f"the server did not accept the session within {_SESSION_TIMEOUT_S} s") from error
    caller = Caller(connection, conditions, created)
    try:
        yield caller
    finally:
        await caller.hang_up()


async def _session_accepted(connection: Connection) -> dict[str, Any]:
    created: dict[str, Any] = {}
    while True:
        match await connection.receive():
            case ServerEvent(type="session.created", session=session):
                created = session or {}
            case ServerEvent(type="session.updated"):
                return created
            case ServerEvent(type="error", error=failure):
                error = Busy if failure.type == _FULL else CallError
                raise error(f"the server refused the call: {printable(failure.message)}")
