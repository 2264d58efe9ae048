"""A client's requests about the items of its conversation."""

import asyncio
import base64
from collections import deque
from collections.abc import Sequence

from antiphon.audio import Audio, join
from antiphon.audio.codecs import Decoder
from antiphon.dialogue import events
from antiphon.dialogue.call import Call
from antiphon.dialogue.failures import for_the_client
from antiphon.dialogue.hearing.recording import transcribe
from antiphon.dialogue.history import MAX_CHARACTERS, Item, messages_of
from antiphon.engines.llm import Message, ToolCall
from antiphon.errors import EngineError
from antiphon.server.realtime import requests
from antiphon.server.realtime.announcer import Announcer, describe_item
from antiphon.server.realtime.reading import decode_audio, decode_base64
from antiphon.server.realtime.refusal import Refusal
from antiphon.server.realtime.share import Share


class Items:
    def __init__(self, call: Call, announcer: Announcer, share: Share) -> None:
        self._call, self._history, self._announcer, self._share = call, call.history, announcer, share
        self._withdrawn: deque[str] = deque(maxlen=16)  # a client may act on an item before it hears that it has gone

    def notice(self, event: events.Event) -> None:
        if isinstance(event, events.ItemRemoved):
            self._withdrawn.append(event.item_id)
        elif isinstance(event, events.MessageOpened) and event.response.aside:
            self._withdrawn.append(event.response.item.id)

    async def create(self, request: requests.CreateItem) -> None:
        if request.item.id and self._history.find(request.item.id):
            raise Refusal("item_create_duplicate_item_id", "An item with this id already exists.", "item.id")
        item, place = await self._build(request.item, self._history.items), None
        if request.previous_item_id == "root":
            place = 0
        elif request.previous_item_id and request.previous_item_id not in self._withdrawn:
            previous = self._find(request.previous_item_id, "item_create_invalid_previous_item_id")
            place = self._history.items.index(previous) + 1
        self._call.add(item, place)
        if item.id in self._withdrawn:
            self._withdrawn.remove(item.id)
        self._announcer.item_created(item)
        if item.audio:
            self._announcer(events.Transcribed(item))

    async def context(self, given: Sequence[requests.NewItem | requests.Reference]) -> tuple[Message, ...]:
        """What one response sees in place of the history."""
        items: list[Item] = []
        for entry in given:
            await asyncio.sleep(0)  # each may be looked for in the whole history
            if isinstance(entry, requests.Reference):
                items.append(self._find(entry.id, "invalid_value"))
            else:
                items.append(await self._build(entry, [*self._history.items, *items]))
        if sum(item.characters for item in items) > MAX_CHARACTERS:  # a short reference may stand for a long item
            raise Refusal("invalid_value", f"The input holds more than {MAX_CHARACTERS} characters.", "response.input")
        return tuple(messages_of(items))

    def retrieve(self, item_id: str) -> None:
        if item_id in self._withdrawn:
            # `openai-agents` asks unbidden, and puts whatever it gets back into its history.
            empty = Item("assistant", spoken=True, id=item_id, complete=False)
            self._announcer.send("conversation.item.retrieved", item=describe_item(empty))
            self._announcer(events.ItemRemoved(item_id))
            return
        item = self._find(item_id, "item_retrieve_invalid_item_id")
        described = describe_item(item)
        if item.audio:
            codec = self._announcer.session.audio.input.codec
            described["content"][0]["audio"] = base64.b64encode(codec.encode(item.audio.resampled(codec.rate))).decode()
        self._announcer.send("conversation.item.retrieved", item=described)

    def delete(self, item_id: str) -> None:
        if item_id in self._withdrawn:
            return  # LiveKit warns of a `deleted` for an item that it does not hold
        item = self._find(item_id, "item_delete_invalid_item_id")
        self._stop_playing(item)
        self._history.remove(item)
        self._announcer(events.ItemRemoved(item_id))

    def truncate(self, request: requests.TruncateItem) -> None:
        end_ms = 0
        if request.item_id not in self._withdrawn:
            item = self._find(request.item_id, "item_truncate_invalid_item_id")
            if item.role != "assistant" or not item.spoken:
                raise Refusal("unsupported_content_type", "Only the assistant's audio can be truncated.", "item_id")
            self._stop_playing(item)
            item.keep_until(request.audio_end_ms / 1000)
            end_ms = round(item.seconds * 1000)
        self._announcer.send(
            "conversation.item.truncated", item_id=request.item_id, content_index=0, audio_end_ms=end_ms
        )

    def _stop_playing(self, item: Item) -> None:
        driver = self._call.driver
        if driver.response and driver.response.item is item:
            driver.cancel()
        driver.playback_stopped(item)

    async def _build(self, given: requests.NewItem, earlier: Sequence[Item]) -> Item:
        match given:
            case requests.NewCall():
                item = Item("assistant", call=ToolCall(given.name, given.arguments, given.call_id))
            case requests.NewResult():
                calls = (old.call for old in reversed(earlier) if old.call and not old.private)
                if (call := next((call for call in calls if call.id == given.call_id), None)) is None:
                    raise Refusal("invalid_tool_call_id", "No function call has this call_id.", "item.call_id")
                item = Item("tool", given.output, call=call)
            case requests.NewMessage():
                item = await self._message(given)
        item.id = given.id or item.id
        return item

    async def _message(self, given: requests.NewMessage) -> Item:
        sounds = [part.audio for part in given.content if isinstance(part, requests.AudioPart) and part.audio]
        texts = [text for part in given.content if (text := part.words)]
        if given.role != "user" or not sounds:
            return Item(given.role, " ".join(texts))
        codec = self._announcer.session.audio.input.codec
        samples = join(
            [
                piece.samples
                for sound in sounds
                async for piece in decode_audio(await decode_base64(sound), Decoder(codec))
            ]
        )
        recording = Audio(samples, codec.rate)
        await self._share.ask()
        await self._share.heard(recording.seconds)
        try:
            item = await transcribe(recording, self._call.engines, self._call.language_setting)
        except Exception as error:
            raise EngineError(for_the_client(error)) from error
        item.text = " ".join([*texts, item.text]).strip()
        return item

    def _find(self, item_id: str, code: str) -> Item:
        if item := self._history.find(item_id):
            return item
        raise Refusal(code, f"There is no item with the id {item_id!r}.", "item_id")
