"""A history in a form that strict chat templates take: one system message, and then the user and the model in turn.

It depends on the history alone and grows only at its end, so the server finds its beginning in the cache.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from antiphon.audio import Audio
from antiphon.engines.http import wav
from antiphon.engines.llm import Message, ToolCall
from antiphon.engines.openai_api import json_object

# For a turn that one side did not take. Without the user's, llama.cpp would go on with the model's last message.
USER_SILENT, MODEL_SILENT = "(The user is listening.)", "(Interrupted.)"
AUDIO_RATE = 16000

# Servers look for control tokens in the whole prompt. These begin the marks of a turn in the common families.
_CONTROL = re.compile(r"<(?=[|｜]|/?s>|\w+_of_turn>|turn\|>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")

Turn = dict[str, Any]


class Messages:
    def __init__(self) -> None:
        self._encoded: WeakKeyDictionary[Audio, str] = WeakKeyDictionary()

    def of(self, messages: Sequence[Message]) -> list[Turn]:
        instructions, *history = messages
        turns: list[Turn] = []
        for message in history:
            if message.role == "assistant":
                _add_reply(turns, message)
            elif message.role == "tool" and message.call:
                turns.append({"role": "tool", "tool_call_id": _id(message.call), "content": _as_text(message.text)})
            else:
                _add_input(turns, self._part(message))
        if _last_role(turns) in (None, "assistant"):
            turns.append({"role": "user", "content": USER_SILENT})
        return [{"role": "system", "content": _as_text(instructions.text)}, *turns] if instructions.text else turns

    def _part(self, message: Message) -> dict[str, Any]:
        if (audio := message.audio) is None or not audio.seconds:
            text = _as_text(message.text)
            return {"type": "text", "text": f"(System message: {text})" if message.role == "system" else text}
        if audio not in self._encoded:
            self._encoded[audio] = base64.b64encode(wav(audio.resampled(AUDIO_RATE))).decode()
        return {"type": "input_audio", "input_audio": {"data": self._encoded[audio], "format": "wav"}}


def _add_input(turns: list[Turn], part: dict[str, Any]) -> None:
    if _last_role(turns) == "tool":
        turns.append({"role": "assistant", "content": MODEL_SILENT})
    earlier = turns.pop()["content"] if _last_role(turns) == "user" else []
    parts = [*([{"type": "text", "text": earlier}] if isinstance(earlier, str) else earlier), part]
    plain = all(part["type"] == "text" for part in parts)
    turns.append({"role": "user", "content": "\n".join(part["text"] for part in parts) if plain else parts})


def _add_reply(turns: list[Turn], message: Message) -> None:
    follows_its_words = message.call and _last_role(turns) == "assistant"
    if not follows_its_words:
        if _last_role(turns) in (None, "assistant"):
            turns.append({"role": "user", "content": USER_SILENT})
        turns.append({"role": "assistant", "content": _as_text(message.text)})
    if call := message.call:
        # Servers parse these for the template, so one malformed call would fail every later turn.
        arguments = "{}" if json_object(call.arguments) is None else _as_text(call.arguments)
        function = {"name": call.name, "arguments": arguments}
        turns[-1].setdefault("tool_calls", []).append({"id": _id(call), "type": "function", "function": function})


def _last_role(turns: Sequence[Turn]) -> str | None:
    return turns[-1]["role"] if turns else None


def _id(call: ToolCall) -> str:
    """Mistral's templates take nine letters or digits, and nothing else."""
    return hashlib.sha256(call.id.encode(errors="replace")).hexdigest()[:9]


def _as_text(text: str) -> str:
    return _CONTROL.sub(r"\g<0> ", text)
