"""Pipecat: its OpenAI Realtime service in a pipeline, between the two context aggregators."""

import asyncio
import contextlib
import json
import logging
from unittest import mock

from loguru import logger
from pipecat.frames.frames import InputAudioRawFrame, LLMRunFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.realtime import events
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

from tests.stock_clients.caller import FRAME_S, RATE
from tests.stock_clients.conversation import GREETING, INSTRUCTIONS, App, main


class Microphone(BaseInputTransport):
    def __init__(self, caller):
        super().__init__(TransportParams(audio_in_enabled=True, audio_in_sample_rate=RATE))
        self._caller = caller

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        self._capturing = self.create_task(self._capture())

    async def cancel(self, frame):
        await self.cancel_task(self._capturing)
        await super().cancel(frame)

    async def _capture(self):
        async for pcm in self._caller.microphone():
            await self.push_audio_frame(InputAudioRawFrame(audio=pcm, sample_rate=RATE, num_channels=1))


class Loudspeaker(BaseOutputTransport):
    def __init__(self, caller):
        super().__init__(TransportParams(audio_out_enabled=True, audio_out_sample_rate=RATE))
        self._caller = caller

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        self._caller.play(frame.audio)
        await asyncio.sleep(self._caller.queued_s - 2 * FRAME_S)  # a sound card blocks its writer
        return True


@contextlib.asynccontextmanager
async def client(url, caller):
    async def get_weather(params: FunctionCallParams, city: str):
        """Get the current weather in a city.

        Args:
            city: The city's name.
        """
        await params.result_callback(caller.weather_in(city))

    async def type_text(text):
        """The service passes no user text on from its context once the conversation has begun."""
        content = [events.ItemContent(type="input_text", text=text)]
        item = events.ConversationItem(type="message", role="user", content=content)
        await service.send_client_event(events.ConversationItemCreateEvent(item=item))
        await service.send_client_event(events.ResponseCreateEvent())

    def transcript():
        said = [message for message in context.get_messages() if message.get("role") == "assistant"]
        return " ".join(message.get("content") or "" for message in said)

    def overhear(message, parse=events.parse_server_event):
        """The service has no hook for the server's events, and it hides some errors."""
        caller.events.append(json.loads(message))
        return parse(message)

    logger.remove()
    logger.add(lambda line: logging.getLogger("pipecat").warning(line.strip()), level="WARNING", format="{message}")
    settings = OpenAIRealtimeLLMService.Settings(system_instruction=INSTRUCTIONS)
    service = OpenAIRealtimeLLMService(base_url=url, api_key="unused", settings=settings)
    context = LLMContext([{"role": "developer", "content": GREETING}], tools=[get_weather])
    user, assistant = LLMContextAggregatorPair(context)
    worker = PipelineWorker(Pipeline([Microphone(caller), user, service, Loudspeaker(caller), assistant]))
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    with mock.patch.object(events, "parse_server_event", overhear):
        async with asyncio.TaskGroup() as group:
            group.create_task(runner.run())
            yield App(lambda: worker.queue_frame(LLMRunFrame()), type_text, transcript)
            await worker.cancel()


if __name__ == "__main__":
    main(client)
