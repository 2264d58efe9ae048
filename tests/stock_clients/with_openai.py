"""The `openai` SDK, which leaves playback, truncation and tools to its user."""

import asyncio
import base64
import contextlib
import json

from openai import AsyncOpenAI

from tests.stock_clients.caller import BYTES_PER_S
from tests.stock_clients.conversation import GREETING, INSTRUCTIONS, App, main

WEATHER = {
    "type": "function",
    "name": "get_weather",
    "description": "Get the current weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}


@contextlib.asynccontextmanager
async def client(url, caller):
    words = []

    async def send_audio():
        async for frame in caller.microphone():
            await call.input_audio_buffer.append(audio=base64.b64encode(frame).decode())

    async def receive():
        playing, received_s = None, 0.0
        async for event in call:
            caller.events.append(event.to_dict())
            if event.type == "response.output_audio.delta":
                pcm = base64.b64decode(event.delta)
                received_s = (received_s if event.item_id == playing else 0) + len(pcm) / BYTES_PER_S
                playing = event.item_id
                caller.play(pcm)
            elif event.type == "response.output_audio_transcript.delta":
                words.append(event.delta)
            elif event.type == "input_audio_buffer.speech_started" and playing:
                played_ms = max(0, round(1000 * (received_s - caller.queued_s)))
                caller.stop_playing()
                await call.conversation.item.truncate(item_id=playing, content_index=0, audio_end_ms=played_ms)
                playing = None
            elif event.type == "response.done":
                await run_tools([item for item in event.response.output if item.type == "function_call"])

    async def run_tools(calls):
        for item in calls:
            output = caller.weather_in(**json.loads(item.arguments))
            result = {"type": "function_call_output", "call_id": item.call_id, "output": output}
            await call.conversation.item.create(item=result)
        if calls:
            await call.response.create()

    async def type_text(text):
        content = [{"type": "input_text", "text": text}]
        await call.conversation.item.create(item={"type": "message", "role": "user", "content": content})
        await call.response.create()

    sdk = AsyncOpenAI(base_url=url.replace("ws", "http", 1).removesuffix("/realtime"), api_key="unused")
    async with sdk, sdk.realtime.connect(model="gpt-realtime") as call, asyncio.TaskGroup() as group:
        await call.session.update(session={"type": "realtime", "instructions": INSTRUCTIONS, "tools": [WEATHER]})
        tasks = [group.create_task(send_audio()), group.create_task(receive())]
        yield App(lambda: call.response.create(response={"instructions": GREETING}), type_text, lambda: "".join(words))
        for task in tasks:
            task.cancel()


if __name__ == "__main__":
    main(client)
