"""A person with a microphone and a loudspeaker. It needs only the standard library, as it runs beside each client."""

import asyncio
import itertools

RATE, FRAME_S = 24000, 0.02
BYTES_PER_S = 2 * RATE
FRAME_BYTES = round(FRAME_S * BYTES_PER_S)
PATIENCE_S = 40
RESULTS = {"oslo": "17 degrees and cloudy", "lima": "22 degrees and sunny", "cairo": "34 degrees and clear"}


class Failure(Exception):
    pass


class Caller:
    def __init__(self, recordings):
        """`recordings` maps each line to its PCM."""
        self._recordings = recordings
        self._to_say, self._to_play = bytearray(), bytearray()
        self.played_s, self.paused = 0.0, False
        self.events = []  # the server's, as the client got them
        self.cities = []  # that the tool was asked about

    # What the client is wired to

    async def microphone(self):
        """Frames at the clock's pace. The loudspeaker runs on the same clock."""
        loop = asyncio.get_running_loop()
        for due in itertools.count(loop.time(), FRAME_S):
            await asyncio.sleep(due - loop.time())
            if not self.paused:
                self.played_s += len(_take_frame(self._to_play)) / BYTES_PER_S
            yield _take_frame(self._to_say).ljust(FRAME_BYTES, b"\0")

    def play(self, pcm):
        self._to_play += pcm

    def stop_playing(self):
        self._to_play.clear()

    @property
    def queued_s(self):
        return len(self._to_play) / BYTES_PER_S

    def weather_in(self, city):
        self.cities.append(city)
        return RESULTS.get(city.lower().split(",")[0], "There is no such city.")

    # What the scenes do

    async def say(self, line):
        self._to_say += self._recordings[line]
        await self.until(lambda: not self._to_say, "the client to take the microphone's audio")

    async def listen_for(self, seconds):
        enough = self.played_s + seconds
        await self.until(lambda: self.played_s >= enough, f"{seconds} s of a reply")

    async def until_quiet(self):
        await self.until(lambda: not self.responding and not self._to_play, "the reply to end")

    async def until(self, condition, what):
        try:
            async with asyncio.timeout(PATIENCE_S):
                while not condition():
                    await asyncio.sleep(FRAME_S / 2)
        except TimeoutError:
            raise Failure(f"waited in vain for {what}") from None

    def of(self, kind):
        return [event for event in self.events if event["type"].endswith(kind)]

    @property
    def responding(self):
        return len(self.of("response.created")) > len(self.of("response.done"))

    @property
    def replies(self):
        """The status and the spoken words of each response that has ended."""
        responses = [event["response"] for event in self.of("response.done")]
        return [(response["status"], " ".join(_transcripts(response))) for response in responses]


def _take_frame(buffer):
    frame = bytes(buffer[:FRAME_BYTES])
    del buffer[:FRAME_BYTES]
    return frame


def _transcripts(response):
    return [part["transcript"] for item in response["output"] for part in item.get("content", [])]
