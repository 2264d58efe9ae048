"""One call on a line that carries only audio and keys, where the server does the playing."""

import asyncio
import contextlib
from collections.abc import Callable

from antiphon.audio import Audio, Samples
from antiphon.server.pacing import beats
from antiphon.server.racing import first_to_end
from antiphon.server.realtime import Connection, Terms

FRAME_S = 0.02
LEAD_S = 0.06  # the audio waits here and not in the network, so this need only outlast a busy moment
DEAD_AFTER_S = 15.0  # with nothing from the far end
LONGEST_HOLD_S = 1800.0
MAX_UNHEARD_S = 60.0  # a sender this far ahead is cut off

_Arrival = Audio | str | bool  # or a key, or whether the call is on hold


class Leg:
    """The transport feeds `heard` and `pressed`, and sets `ended` when the far end hangs up."""

    def __init__(self, rate: int, send: Callable[[Samples], None]) -> None:
        """`send` gets a frame at `rate` every 20 ms, silent when the agent is."""
        self.ended = asyncio.Event()
        self.rate, self._send = rate, send
        self._inbox: asyncio.Queue[_Arrival] = asyncio.Queue()
        self._unheard_s = 0.0
        self._held = False

    def heard(self, audio: Audio) -> None:
        self._put(audio)

    def pressed(self, key: str) -> None:
        self._put(key)

    def hold(self, held: bool) -> None:
        """On hold the agent stops speaking and hears nothing, not even the music."""
        self._put(held)

    async def carry(self, terms: Terms) -> asyncio.Task[None]:
        """Returns when either side has hung up or the line is dead, with the task that winds the program down."""
        connection = Connection(terms, lambda event: None, output_rate=self.rate)
        try:
            await first_to_end(
                self._hear(connection), self._speak(connection), connection.hung_up.wait(), self.ended.wait()
            )
        finally:
            winding_down = connection.close()
        return winding_down

    def _put(self, arrival: _Arrival) -> None:
        if self._unheard_s > MAX_UNHEARD_S:
            self.ended.set()
        else:
            self._unheard_s += _weight_s(arrival)
            self._inbox.put_nowait(arrival)

    async def _hear(self, connection: Connection) -> None:
        with contextlib.suppress(TimeoutError):
            while True:
                async with asyncio.timeout(LONGEST_HOLD_S if self._held else DEAD_AFTER_S):
                    arrival = await self._inbox.get()
                self._unheard_s -= _weight_s(arrival)
                if isinstance(arrival, bool):
                    self._held = arrival
                elif isinstance(arrival, str):
                    connection.call.keypad.pressed(arrival)
                elif not self._held:
                    await connection.hear(arrival)
                await asyncio.sleep(0)  # a flood must not starve the other calls

    async def _speak(self, connection: Connection) -> None:
        assert connection.output
        async for _ in beats(FRAME_S):
            if self._held and connection.call.driver.responding:  # or it would be played late, or count as heard
                connection.call.interrupt()
            frame = connection.output.take(round(FRAME_S * self.rate))
            if not self._held:
                self._send(frame)


def _weight_s(arrival: _Arrival) -> float:
    return max(arrival.seconds, FRAME_S) if isinstance(arrival, Audio) else FRAME_S
