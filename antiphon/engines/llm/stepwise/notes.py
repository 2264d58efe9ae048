"""What the conversation's prompt says of tools. The assistant's turns hold no call, so it has none to imitate."""

import json
from collections.abc import Sequence
from typing import Any

from antiphon.engines.llm import Message, Tool

NOTE_LETTERS, SAID_LETTERS = 4000, 400

_RESULTS_IN_WORDS = (
    (
        "Is the tide in at Dover?",
        "water: low, next high: 16:10",
        "No, the water is low. The next high tide is at 16:10.",
    ),
    ("Water the roses.", "ok", "I have watered the roses."),
    ("Open the gate.", "Error: it is jammed", "I could not open the gate, because it is jammed."),
    ("I am off to bed.", "The shed is locked. Say good night.", "Good night!"),
    ("I want to buy seeds.", "Missing: plant, packets. Ask for that.", "Which plant, and how many packets?"),
    ("Who won the race?", "Ann Lee", "Ann Lee won the race."),
)
_ARGUMENTS = """Function: water_plants. Water the plants in a part of the garden.
Parameters: place (string), litres (integer), note (string, optional)
Message: Could you give the roses at Kew fifteen litres?
Arguments:
{"place": "Kew", "litres": 15}

Function: set_gate. Open or close a gate.
Parameters: gate (string), open (true or false)
Earlier: Is the north gate open? Yes, it is.
Message: Then shut it.
Arguments:
{"gate": "north", "open": false}

"""


def without_tools(messages: Sequence[Message]) -> list[Message]:
    """A call and its result become one note in the user's turn, so no trimming can part them."""
    return [
        Message(m.id, "user", _note(result_of(m))) if m.role == "tool" else m
        for m in messages
        if m.role == "tool" or not m.call
    ]


def with_examples(messages: Sequence[Message]) -> list[Message]:
    """For the answer to a result. They come before the last two requests, as little must then be read again."""
    starts = [i for i, m in enumerate(messages) if m.role == "user" and messages[i - 1].role != "user"]
    place = min(starts[-2:], default=1)
    examples = [
        message
        for request, result, answer in _RESULTS_IN_WORDS
        for message in (Message("", "user", f"{request} {_note(result)}"), Message("", "assistant", answer))
    ]
    return [*messages[:place], *examples, *messages[place:]]


def lacking(names: Sequence[str]) -> Message:
    """Stands for the result of a call that was not made."""
    return Message("lacking", "tool", f"Missing: {', '.join(names).replace('_', ' ')}. Ask for that.")


def result_of(message: Message) -> str:
    """Without JSON's marks, which a small model would read out."""
    try:
        plain = _plain(json.loads(message.text, parse_float=str))[:NOTE_LETTERS]
        return plain.encode(errors="replace").decode()  # JSON can hold half a surrogate pair, and a tokenizer cannot
    except (ValueError, RecursionError):
        return message.text[:NOTE_LETTERS]


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key.replace('_', ' ')}: {_plain(inner)}" for key, inner in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(f"({_plain(v)})" if isinstance(v, dict | list) else _plain(v) for v in value) or "none"
    return str(value)


def _note(result: str) -> str:
    return f"\n\n(Result: {result})"


def before_arguments(tool: Tool, messages: Sequence[Message]) -> str:
    """The start of an assistant's turn that goes on with the arguments."""
    *earlier, request = [m.text[-SAID_LETTERS:] for m in messages[1:] if not m.call] or [""]
    required = tool.parameters.get("required", ())
    parameters = [
        f"{name} ({_kind(schema)}{'' if name in required else ', optional'})"
        for name, schema in tool.parameters.get("properties", {}).items()
    ]
    parameters += [json.dumps(tool.parameters[key]) for key in ("$defs", "definitions") if key in tool.parameters]
    context = f"Earlier: {' '.join(earlier[-2:])}\n" if earlier else ""
    return (
        f"{_ARGUMENTS}Function: {tool.name}. {tool.description[:SAID_LETTERS]}\n"
        f"Parameters: {', '.join(parameters)[:NOTE_LETTERS]}\n{context}Message: {request}\nArguments:\n"
    )


def _kind(schema: Any) -> str:
    match schema:
        case {"description": str(description), **rest}:
            return f"{_kind(rest)}: {description}"
        case {"enum": list(choices)}:
            return " or ".join(json.dumps(choice, ensure_ascii=False) for choice in choices)
        case {"anyOf": list(choices)}:
            return " or ".join(map(_kind, choices))
        case {"type": "boolean"}:
            return "true or false"
        case {"type": "array", "items": items}:
            return f"list of {_kind(items)}"
        case {"type": str(name)} if name != "object":
            return name
    return json.dumps(schema, ensure_ascii=False)
