"""What the conversation's prompt says of tools. It is all in the user's voice, so the model has no call to imitate."""

import json
from collections.abc import Sequence

from antiphon.engines.llm import Message, Tool

NOTE_LETTERS = 4000


def without_tools(messages: Sequence[Message]) -> list[Message]:
    """A call and its result become one message, which no trimming can part."""
    return [_result(m) if m.role == "tool" else m for m in messages if m.role == "tool" or not m.call]


def _result(message: Message) -> Message:
    call = f"{message.call.name} {message.call.arguments[:NOTE_LETTERS]}" if message.call else "a tool"
    text = f"\n\nYou ran {call}, and the result is: {message.text[:NOTE_LETTERS]}\nTell me this in a short sentence."
    return Message(message.id, "user", text)


def asking_for_arguments(tool: Tool) -> Message:
    schema = json.dumps(tool.parameters.get("properties", tool.parameters), ensure_ascii=False)[:NOTE_LETTERS]
    text = (
        f"\n\nFunction {tool.name}: {tool.description[:NOTE_LETTERS]}\nParameters: {schema}\n"
        "Write the arguments for my request as JSON."
    )
    return Message("arguments", "user", text)
