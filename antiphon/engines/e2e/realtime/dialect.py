"""What a Realtime server is sent. The GA and the beta protocol lay the same things out differently."""

from typing import Any

from antiphon.engines.llm import Message, Prompt

Json = dict[str, Any]

_PCM = {"type": "audio/pcm", "rate": 24000}  # all that a beta server needs to be told is in its defaults
_MAX_TOKENS = 4096


class Dialect:
    def __init__(self, created: Json, voice: str | None) -> None:
        """`created` is the session as the server first describes it."""
        self._beta, self._voice = "type" not in created, voice
        heard = created if self._beta else (created.get("audio") or {}).get("input") or {}
        self.transcribes = bool(heard.get("input_audio_transcription" if self._beta else "transcription"))
        self._own_detection: Json = heard.get("turn_detection") or {"type": "server_vad"}
        self._keeps_own_detection = bool(heard.get("turn_detection"))

    def session(self, prompt: Prompt, *, detects_turns: bool, answers: bool, yields: bool) -> Json:
        self._keeps_own_detection &= detects_turns and answers and yields
        detection = self._own_detection | {"create_response": answers, "interrupt_response": yields}
        turns = {} if self._keeps_own_detection else {"turn_detection": detection if detects_turns else None}
        voice = {"voice": self._voice} if self._voice else {}
        if self._beta:
            return self.reply(prompt) | turns | voice
        audio = {"input": {"format": _PCM, **turns}, "output": {"format": _PCM, **voice}}
        return {"type": "realtime", **self.reply(prompt), "audio": audio}

    def reply(self, prompt: Prompt) -> Json:
        """The fields that a session and a single response have in common."""
        tools = [
            {"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in prompt.tools
        ]
        limit = min(prompt.max_tokens, _MAX_TOKENS) if prompt.max_tokens else "inf"
        return {
            "instructions": prompt.messages[0].text,
            "tools": tools,
            "tool_choice": prompt.tool_choice,
            "max_response_output_tokens" if self._beta else "max_output_tokens": limit,
        }

    def item(self, message: Message) -> Json:
        if (call := message.call) and message.role == "tool":
            return {"type": "function_call_output", "call_id": call.id, "output": message.text}
        if call:
            return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        kind = "input_text" if message.role != "assistant" else "text" if self._beta else "output_text"
        return {"type": "message", "role": message.role, "content": [{"type": kind, "text": message.text}]}
