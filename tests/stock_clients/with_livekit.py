"""LiveKit Agents: an AgentSession with its own audio input and output, so with no LiveKit server."""

import asyncio
import contextlib
import logging
import time

import aiohttp
from livekit import rtc
from livekit.agents import Agent, AgentSession, function_tool
from livekit.agents.voice import io
from livekit.plugins import openai

from tests.stock_clients.caller import FRAME_S, RATE
from tests.stock_clients.conversation import GREETING, INSTRUCTIONS, App, main


class Microphone(io.AudioInput):
    def __init__(self, caller):
        super().__init__(label="microphone")
        self._frames = caller.microphone()

    async def __anext__(self):
        pcm = await anext(self._frames)
        return rtc.AudioFrame(pcm, RATE, num_channels=1, samples_per_channel=len(pcm) // 2)


class Loudspeaker(io.AudioOutput):
    def __init__(self, caller):
        super().__init__(label="loudspeaker", capabilities=io.AudioOutputCapabilities(pause=True), sample_rate=RATE)
        self._caller, self._given_s, self._draining = caller, 0.0, None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if not self._given_s:
            self.on_playback_started(created_at=time.time())
        self._given_s += frame.duration
        self._caller.play(bytes(frame.data))

    def flush(self):
        super().flush()
        if self._given_s and not self._draining:
            self._draining = asyncio.create_task(self._drain())

    def pause(self):
        self._caller.paused = True

    def resume(self):
        self._caller.paused = False

    def clear_buffer(self):
        if self._given_s:
            super().flush()
            self._finish(interrupted=True)

    async def _drain(self):
        while self._caller.queued_s:
            await asyncio.sleep(FRAME_S)
        self._finish(interrupted=False)

    def _finish(self, *, interrupted):
        played_s = max(0.0, self._given_s - self._caller.queued_s)
        if self._draining:
            self._draining.cancel()
        self._given_s, self._draining = 0.0, None
        self._caller.stop_playing()
        self.on_playback_finished(playback_position=played_s, interrupted=interrupted)


@contextlib.asynccontextmanager
async def client(url, caller):
    @function_tool
    async def get_weather(city: str) -> str:
        """Get the current weather in a city."""
        return caller.weather_in(city)

    async def reply(**how):
        session.generate_reply(**how)

    def transcript():
        said = [item for item in session.history.items if item.type == "message" and item.role == "assistant"]
        return " ".join(item.text_content or "" for item in said)

    async with aiohttp.ClientSession() as http:  # in a LiveKit job, the worker supplies one
        model = openai.realtime.RealtimeModel(base_url=url, api_key="unused", http_session=http)
        async with AgentSession(llm=model) as session:
            session.input.audio, session.output.audio = Microphone(caller), Loudspeaker(caller)
            session.on("error", lambda event: logging.error("the session reported %s", event.error))
            agent = Agent(instructions=INSTRUCTIONS, tools=[get_weather])
            await session.start(agent, record=False)
            agent.realtime_llm_session.on("openai_server_event_received", lambda event: caller.events.append(event))
            yield App(lambda: reply(instructions=GREETING), lambda text: reply(user_input=text), transcript)


if __name__ == "__main__":
    main(client)
