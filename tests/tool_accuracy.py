"""How well a language model calls tools: python -m tests.tool_accuracy [SPEC] [--tuning]"""

import argparse
import asyncio
import contextlib
import json
import re
from collections import defaultdict

from antiphon.dialogue.options import SPOKEN_STYLE
from antiphon.engines import catalogue, pool
from antiphon.engines.llm import Message, Prompt, ToolCall
from antiphon.engines.worker import Urgency
from antiphon.settings import PRESETS, Settings
from tests.tool_trials import HELD_OUT, TUNING, Trial


async def reply(chat, prompt):
    """A tool call, or the text."""
    text = ""
    with contextlib.closing(chat.generate(prompt)) as generation:
        while isinstance(part := await generation.next(Urgency.NOW), str):
            text += part
    return part or text


def used(call, result):
    return [Message("call", "assistant", "", call), Message("result", "tool", result, call)]


def conversation(trial):
    messages = [Message("", "system", SPOKEN_STYLE)]
    for earlier in trial.after:
        if isinstance(earlier, Trial):
            call = ToolCall(earlier.tool, json.dumps(earlier.arguments), "earlier")
            messages += [Message("earlier", "user", earlier.said), *used(call, earlier.result)]
            messages.append(Message("answer", "assistant", earlier.spoken))
        else:
            messages += [Message("earlier", "user", earlier[0]), Message("answer", "assistant", earlier[1])]
    return [*messages, Message("now", "user", trial.said)]


def agrees(given, wanted):
    if isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(agrees, given, wanted))
    return wanted in given.lower() if isinstance(wanted, str) else given == wanted


async def marks(chat, tools, trial):
    """Each measure that applies, whether the model did well, and what it gave."""
    messages = conversation(trial)
    if trial.vague:
        messages.insert(-1, Message("vague", "user", trial.vague))
        question = await reply(chat, Prompt(messages[:-1], tools, max_tokens=60))
        yield "Asks for a missing argument", isinstance(question, str) and "?" in question, question
        if isinstance(question, ToolCall):
            return
        messages.insert(-1, Message("question", "assistant", question))
    first = await reply(chat, Prompt(messages, tools, max_tokens=60 if trial.tool else 30))
    name = first.name if isinstance(first, ToolCall) else None
    if trial.tool == "end_call":
        yield "Hangs up on a goodbye", name == "end_call", first
    elif any(tool.name == "end_call" for tool in tools):
        yield "Stays on the line otherwise", name != "end_call", first
    if trial.tool is None:
        yield "No call where none is wanted", name is None, first
    elif trial.tool != "end_call":
        yield "Right tool", name == trial.tool, first
    if name and name == trial.tool:
        if trial.arguments:
            given = json.loads(first.arguments)
            yield "Right arguments", all(agrees(given[key], value) for key, value in trial.arguments.items()), first
        answer = await reply(chat, Prompt([*messages, *used(first, trial.result)], tools, max_tokens=50))
        plain = isinstance(answer, str) and not re.search(r"[{}_]", answer)
        yield "Answer uses the result", plain and bool(re.search(trial.answer, answer, re.IGNORECASE)), answer


async def main(spec, sets):
    scores = defaultdict(list)
    async with pool.alone(catalogue.parse("llm", spec), Settings().machine) as engine:
        with contextlib.closing(engine.open()) as chat:
            for tools, trials in sets:
                for trial in trials:
                    async for measure, good, given in marks(chat, tools, trial):
                        scores[measure].append(good)
                        if not good:
                            print(f"Failed ({measure}): {trial.said} -> {given!r}", flush=True)
    for measure, results in scores.items():
        print(f"{measure}: {sum(results)} of {len(results)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", nargs="?", default=PRESETS["fast"])
    parser.add_argument("--tuning", action="store_true", help="the half on which the prompts were tuned")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.spec, TUNING if arguments.tuning else HELD_OUT))
