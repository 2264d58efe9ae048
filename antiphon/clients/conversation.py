"""What the server has told a caller so far."""

from dataclasses import dataclass
from typing import Literal

from antiphon.clients.connection import ServerEvent


@dataclass
class Utterance:
    speaker: Literal["user", "agent"]
    first_seen: float
    text: str = ""
    final: bool = False


class Conversation:
    """Times are on the call's clock."""

    def __init__(self) -> None:
        self.utterances: dict[str, Utterance] = {}  # by item, in the order that they began
        self.errors: list[str] = []
        self.items: set[str | None] = set()  # that the server has added to its conversation
        self.commits = 0
        self._deleted: set[str] = set()
        self._open_responses: set[str | None] = set()
        self._response_endings: list[tuple[float, str | None]] = []
        self._last_interruption = float("-inf")

    @property
    def responding(self) -> bool:
        return bool(self._open_responses)

    @property
    def transcribing(self) -> bool:
        return any(said.speaker == "user" and not said.final for said in self.utterances.values())

    def interrupted_since(self, time: float) -> bool:
        """Whether the server has told the caller to stop playing."""
        return self._last_interruption > time

    def statuses_since(self, time: float) -> set[str | None]:
        return {status for at, status in self._response_endings if at > time}

    def note(self, event: ServerEvent, now: float) -> None:
        if event.item_id in self._deleted:
            return
        match event.type:
            case "input_audio_buffer.speech_started":
                self._last_interruption = now
            case "input_audio_buffer.committed":
                self.commits += 1
                self._transcribe("user", event, now, final=False)
            case "conversation.item.input_audio_transcription.delta":
                self._transcribe("user", event, now, final=False)
            case (
                "conversation.item.input_audio_transcription.completed"
                | "conversation.item.input_audio_transcription.failed"
            ):
                self._transcribe("user", event, now, final=True)
            case "response.output_audio_transcript.delta" | "response.output_text.delta":
                self._transcribe("agent", event, now, final=False)
            case "response.output_audio_transcript.done" | "response.output_text.done":
                self._transcribe("agent", event, now, final=True)
            case "conversation.item.added" | "conversation.item.created":
                self.items.add(event.item.id)
            case "conversation.item.deleted":
                self._deleted.add(event.item_id)
                self.utterances.pop(event.item_id, None)
            case "response.created":
                self._open_responses.add(event.response.id)
            case "response.done":
                self._open_responses.discard(event.response.id)
                self._response_endings.append((now, event.response.status))
            case "error":
                self.errors.append(event.error.message)

    def _transcribe(self, speaker: Literal["user", "agent"], event: ServerEvent, now: float, *, final: bool) -> None:
        utterance = self.utterances.setdefault(event.item_id, Utterance(speaker, now))
        utterance.text = (event.transcript or event.text) if final else utterance.text + event.delta
        utterance.final |= final
