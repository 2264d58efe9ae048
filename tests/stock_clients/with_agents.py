"""`openai-agents`: a RealtimeRunner, with tracing off."""

import asyncio
import contextlib
import logging

from agents import function_tool, set_tracing_disabled
from agents.realtime import RealtimeAgent, RealtimeRunner

from tests.stock_clients.conversation import GREETING, INSTRUCTIONS, App, main


@contextlib.asynccontextmanager
async def client(url, caller):
    history = []

    @function_tool
    def get_weather(city: str) -> str:
        """Get the current weather in a city."""
        return caller.weather_in(city)

    async def send_audio():
        async for frame in caller.microphone():
            await session.send_audio(frame)

    async def receive():
        async for event in session:
            if event.type == "audio":
                caller.play(event.audio.data)
            elif event.type == "audio_interrupted":
                caller.stop_playing()
            elif event.type == "history_updated":
                history[:] = event.history
            elif event.type == "error":
                logging.error("the session reported %s", event.error)
            elif event.type == "raw_model_event" and event.data.type == "raw_server_event":
                caller.events.append(event.data.data)

    def transcript():
        said = [item for item in history if item.type == "message" and item.role == "assistant"]
        return " ".join(part.transcript or "" for item in said for part in item.content)

    set_tracing_disabled(True)
    agent = RealtimeAgent(name="Assistant", instructions=INSTRUCTIONS, tools=[get_weather])
    runner = RealtimeRunner(agent, config={"tracing_disabled": True})
    async with (
        await runner.run(model_config={"url": url, "api_key": "unused"}) as session,
        asyncio.TaskGroup() as group,
    ):
        tasks = [group.create_task(send_audio()), group.create_task(receive())]
        yield App(lambda: session.send_message(GREETING), session.send_message, transcript)
        for task in tasks:
            task.cancel()


if __name__ == "__main__":
    main(client)
