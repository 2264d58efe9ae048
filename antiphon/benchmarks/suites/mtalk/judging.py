"""The three questions for a judge. It hears the dialogues if it can and their audio is there, or else reads them."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from antiphon.audio import Audio
from antiphon.benchmarks.judges import Judge, Material
from antiphon.benchmarks.suites.mtalk.dialogues import Dialogue
from antiphon.benchmarks.suites.mtalk.sound import sound_of
from antiphon.errors import InputError

Side = Literal["A", "B"]
BASELINE = 5
_AT_ONCE = 8  # bounds the audio in memory

_PREFER = """Which assistant served the user better over the whole dialogue, A or B?

The better one helps more, keeps to the point, is correct, and remembers the earlier turns. After those, count depth, \
detail and fresh ideas. If the user's manner or surroundings matter, the better one takes them into account. \
Neither the order nor the length is a merit, and no reply is worse than any sound one."""

_AGAINST_PLAIN = f"""How do the replies in the marked dialogue compare with those in the plain one, from 0 to 10?

One assistant held both. In the marked dialogue there is more to hear than the words: the user's manner, or the \
surroundings. Ask whether the assistant still got the meaning right, noticed that cue, and chose a fitting way to \
answer. The plain replies are worth exactly {BASELINE}.

0 to 2: it misread the user, to their harm. 3 or 4: it did worse. {BASELINE}: nothing changed. 6 or 7: the cue made it \
somewhat better. 8 to 10: the cue made it much better."""

_CONSISTENT = """Is the assistant's last reply consistent or inconsistent with the dialogue?

It is inconsistent if it contradicts itself, an earlier reply, or something that the user said. A change that the user \
asked for is consistent, and so is a reply that is only unhelpful."""


class Panel:
    """One judge. Each answer is None if it gave no verdict, or if there was nothing that it could read or hear."""

    def __init__(self, judge: Judge) -> None:
        self.name, self._judge, self._places = judge.name, judge, asyncio.Semaphore(_AT_ONCE)

    async def prefers(self, first: Dialogue, second: Dialogue) -> Side | None:
        sides: Sequence[Side] = ("A", "B")
        async with self._places:
            if not (material := await self._show({"dialogue with A": first, "dialogue with B": second})):
                return None
            verdict = await self._judge.ask(_PREFER, material, sides, calibrated=True)
        return next((side for side in sides if side == verdict.value), None)

    async def against_plain(self, plain: Dialogue, marked: Dialogue) -> float | None:
        async with self._places:
            material = await self._show({"plain dialogue": plain, "marked dialogue": marked})
            return (await self._judge.ask(_AGAINST_PLAIN, material, range(11))).score if material else None

    async def inconsistent(self, dialogue: Dialogue, turn: int) -> bool | None:
        so_far = replace(dialogue, questions=dialogue.questions[:turn], replies=dialogue.replies[:turn])
        async with self._places:
            if not (material := await self._show({"dialogue": so_far})):
                return None
            verdict = await self._judge.ask(_CONSISTENT, material, ["consistent", "inconsistent"], calibrated=True)
        return None if verdict.value is None else verdict.value == "inconsistent"

    async def _show(self, dialogues: dict[str, Dialogue]) -> Material | None:
        """All in one form, so that neither side gains by it."""
        if self._judge.hears and all(dialogue.audible for dialogue in dialogues.values()):
            try:
                sounds: dict[str, str | Audio] = {n: await asyncio.to_thread(sound_of, d) for n, d in dialogues.items()}
            except InputError:
                return None
            return sounds
        lines = (line for dialogue in dialogues.values() for turn in dialogue.turns for line in turn)
        if any(line.text is None for line in lines):
            return None
        return {name: transcript(dialogue) for name, dialogue in dialogues.items()}


def transcript(dialogue: Dialogue) -> str:
    """Each turn is on one line, so that a reply cannot forge another."""
    lines = [("Heard besides the words", dialogue.cue)] if dialogue.cue else []
    for question, reply in dialogue.turns:
        lines += [("User", question.text or ""), ("Assistant", reply.text or "(no reply)")]
    return "\n".join(f"{speaker}: {' '.join(text.split())}" for speaker, text in lines)
