"""A call in which only the content counts: each turn is asked, and its reply returned whole."""

import asyncio
import base64
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS
from antiphon.audio.manifest import speech_span
from antiphon.benchmarks.calls.server import Server
from antiphon.clients.caller import Caller
from antiphon.clients.connection import RATE
from antiphon.clients.conversation import Utterance
from antiphon.clients.playback import FRAME_S
from antiphon.errors import CallError
from antiphon.printable import printable

PATIENCE_S = 60  # for a server that was asked for something; other calls may be ahead
DETECTION_S = 20  # for one that may have taken the clip for no turn at all
LONGEST_REPLY_S = 120
_TRANSCRIPT_S = 3.0
_ONSET_S = 0.1  # of a reply, before it is audible


@dataclass(frozen=True)
class Reply:
    text: str
    audio: Audio  # empty if it was not spoken
    heard: str  # the server's transcript of the user
    gap_s: float | None  # to its first sound, or else its first word: from the commit, or from the end of the speech

    @property
    def unanswered(self) -> bool:
        return not self.text and not self.audio.seconds

    def as_result(self) -> dict[str, Any]:
        return {"text": self.text, "heard": self.heard, "gap_s": self.gap_s, "unanswered": self.unanswered}


class Talk:
    def __init__(self, caller: Caller, server: Server, wishes: dict[str, Any], replies: list[Reply]) -> None:
        """`wishes` are fields of each response. Each reply is added to `replies`."""
        self.replies = replies
        self._caller, self._server, self._wishes = caller, server, wishes
        self._conversation, self._commits = caller.conversation, server.system.commits
        self._earlier: set[str] = set()  # the items that are no part of the turn in progress

    async def remember(self, role: Literal["user", "assistant"], content: str | Audio) -> None:
        """Add to the history at once, and draw no reply. The protocol takes audio from the user alone."""
        if not self._server.system.events:
            raise CallError("a telephone line carries no text or history; give a ws:// or http:// URL")
        if isinstance(content, str):
            part = {"type": "input_text" if role == "user" else "output_text", "text": content}
        else:
            encoded = base64.b64encode(CODECS["audio/pcm"].encode(content.resampled(RATE))).decode()
            part = {"type": "input_audio", "audio": encoded}
        item_id = f"msg_{uuid.uuid4().hex[:24]}"
        self._earlier.add(item_id)
        item = {"id": item_id, "type": "message", "role": role, "content": [part]}
        await self._request("conversation.item.create", lambda: item_id in self._conversation.items, item=item)

    async def ask(self, audio: Audio | None = None, text: str = "") -> Reply:
        """One turn of speech, text or both. The text follows the speech, unless the server detects the turns."""
        caller = self._caller
        if self.replies and self.replies[-1].audio.seconds:
            await caller.hear_out(LONGEST_REPLY_S)
        self._earlier |= self._conversation.utterances.keys()
        began = caller.now
        if audio is None or self._commits:
            asked = await self._ask_outright(audio, text)
        else:
            asked = await self._leave_it_to_the_server(audio, text)
        await caller.until(lambda: all(said.final for said in self._said("user")), _TRANSCRIPT_S)
        self.replies.append(await self._reply(began, asked))
        return self.replies[-1]

    async def _ask_outright(self, audio: Audio | None, text: str) -> float:
        caller, conversation = self._caller, self._conversation
        if audio is not None:
            await caller.connection.send({"type": "input_audio_buffer.clear"})  # the microphone was on meanwhile
            await caller.say(audio)
            await caller.connection.send({"type": "input_audio_buffer.commit"})
        asked = caller.now
        if text:
            await self.remember("user", text)
        created = caller.now
        await self._request("response.create", lambda: self._has_begun(created), response=self._wishes)
        if not await caller.until(lambda: not conversation.responding, LONGEST_REPLY_S):
            await self._request("response.cancel", lambda: not conversation.responding)
        if "failed" in conversation.statuses_since(created):
            raise CallError(
                f"the server failed to reply: {printable(' '.join(conversation.errors)) or 'no reason given'}"
            )
        if caller.loudspeaker.busy:  # the rest of it has come, and need not be waited for
            await caller.until(lambda: not caller.loudspeaker.busy or self._has_sounded(asked), LONGEST_REPLY_S)
        return asked

    async def _leave_it_to_the_server(self, audio: Audio, text: str) -> float:
        caller = self._caller
        if text:
            await self.remember("user", text)
        began, speech_end = caller.now, speech_span(audio)[1]
        asked = await caller.say(audio) + speech_end

        def begun() -> bool:
            return self._has_sounded(asked) or any(said.first_seen > asked for said in self._said("agent"))

        def nothing_heard() -> bool:
            if heard := self._said("user"):
                return all(said.final and not said.text for said in heard)
            return not self._conversation.interrupted_since(began)  # some hold the transcript back until they reply

        if not await caller.until(begun, DETECTION_S):
            await caller.until(lambda: begun() or nothing_heard(), PATIENCE_S)
        await caller.hear_out(LONGEST_REPLY_S)
        return asked

    async def _reply(self, began: float, asked: float) -> Reply:
        loudspeaker, spoken = self._caller.loudspeaker, self._said("agent")
        # A server that took a pause for the end has since dropped its reply to the first half.
        standing = [said for said in spoken if not self._conversation.interrupted_since(said.first_seen)] or spoken
        prompt_sound = loudspeaker.first_sound(asked)
        sound = prompt_sound or loudspeaker.first_sound(began)
        start = self._caller.now + 1 if sound is None else sound - _ONSET_S
        audio = Audio(np.trim_zeros(loudspeaker.since(start)), RATE)
        text = _words(standing)
        if audio.seconds and not spoken:
            text = await self._caller.during(asyncio.to_thread(self._server.transcribe, audio))
        first = prompt_sound if sound else next((said.first_seen for said in standing if said.text), None)
        talked_over = not self._commits and sound is not None and len(loudspeaker.audible(began, asked)) > 0
        gap_s = None if first is None or first < asked - FRAME_S or talked_over else round(first - asked, 3)
        return Reply(text, audio, _words(self._said("user")), gap_s)

    async def _request(self, kind: str, done: Callable[[], bool], **fields: Any) -> None:
        errors = self._conversation.errors
        known = len(errors)
        await self._caller.connection.send({"type": kind, **fields})
        await self._caller.until(lambda: done() or len(errors) > known, PATIENCE_S)
        if len(errors) > known:
            raise CallError(f"the server refused the turn: {printable(errors[known])}")
        if not done():
            raise CallError(f"the server did not answer {kind} within {PATIENCE_S} s")

    def _has_begun(self, after: float) -> bool:
        return self._conversation.responding or bool(self._conversation.statuses_since(after))

    def _has_sounded(self, after: float) -> bool:
        return self._caller.loudspeaker.first_sound(after) is not None

    def _said(self, speaker: str) -> list[Utterance]:
        utterances = self._conversation.utterances.items()
        return [said for item, said in utterances if said.speaker == speaker and item not in self._earlier]


def _words(utterances: list[Utterance]) -> str:
    return " ".join(text for said in utterances if (text := said.text.strip()))
