"""Puts one item to the system. The history is always the recorded one."""

from collections.abc import Sequence

from antiphon.audio import Audio, join
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.runs import Result
from antiphon.benchmarks.suites.realtalk import starter
from antiphon.benchmarks.suites.realtalk.answers import read_intent
from antiphon.benchmarks.suites.realtalk.prompts import PROMPTS, transcript
from antiphon.benchmarks.suites.realtalk.utterances import Role, Trial, Turn
from antiphon.benchmarks.synth import Studio
from antiphon.clients.connection import RATE
from antiphon.errors import InputError

BETWEEN_TURNS_S = 0.4


class Clips:
    """The audio of one item's turns. A recording is read once."""

    def __init__(self, rig: Rig, studio: Studio) -> None:
        self._rig, self._studio = rig, studio
        self._recordings: dict[str, Audio] = {}

    async def of(self, turn: Turn) -> Audio:
        if not turn.file:
            return (await self._studio.make(starter.cue(turn))).audio.resampled(RATE)
        if turn.file not in self._recordings:
            self._recordings[turn.file] = await self._rig.audio(turn.file)
        whole = self._recordings[turn.file]
        end = whole.seconds if turn.end is None else turn.end
        if not 0 <= turn.start < min(end, whole.seconds):
            raise InputError(f"{turn.file} lasts {whole.seconds:.2f} s, and has nothing from {turn.start} to {end} s")
        return Audio(whole.samples[round(turn.start * RATE) : round(end * RATE)], RATE)

    async def as_one(self, turns: Sequence[Turn], *, from_zero: bool) -> Audio:
        """Turns of one recording keep the time between them."""
        if turns[0].file and len({turn.file for turn in turns}) == 1:
            span = {"start": 0.0 if from_zero else turns[0].start, "end": turns[-1].end}
            return await self.of(turns[0].model_copy(update=span))
        gap = Audio.silence(BETWEEN_TURNS_S, RATE).samples
        return Audio(join([part for turn in turns for part in ((await self.of(turn)).samples, gap)]), RATE)


class Interview:
    def __init__(self, trial: Trial, rig: Rig, studio: Studio, max_tokens: int) -> None:
        self._trial, self._utterance, self._rig, self._max_tokens = trial, trial.utterance, rig, max_tokens
        self._clips, self._prompts = Clips(rig, studio), PROMPTS[trial.utterance.language]

    async def chat(self) -> Result:
        """The Realtime protocol takes no audio from the assistant, so its turns are text in every input."""
        way = self._trial.input
        history: list[tuple[Role, str | Audio]] = []
        for turn in self._trial.history:
            spoken = turn.role == "user" and (way == "speech" or (way == "cross-modal" and bool(turn.disfluencies)))
            history.append((turn.role, await self._clips.of(turn) if spoken else turn.text))
        return await self._ask(self._prompts.assistant, history, await self._current())

    async def intent(self) -> Result:
        utterance, prompts, turns = self._utterance, self._prompts, self._trial.history
        history: list[tuple[Role, str | Audio]] = []
        if turns and self._trial.input == "text":
            history.append(("user", transcript(turns, utterance.language)))
        elif turns:
            history.append(("user", await self._clips.as_one(turns, from_zero=turns == utterance.history)))
        current, question = await self._current(), prompts.intent.format(choices=prompts.comma.join(utterance.choices))
        answer = await self._ask(prompts.analyst, history, current, question)
        intent, slots = read_intent(answer["text"], utterance.choices) or prompts.unknown, {}
        for slot in utterance.slots:
            question = prompts.slot.format(intent=intent, slot=slot)
            slots[slot] = (await self._ask(prompts.analyst, history, current, question))["text"]
        return answer | {"slots": slots}

    async def _current(self) -> str | Audio:
        turn = self._utterance.turn
        return turn.text if self._trial.input == "text" else await self._clips.of(turn)

    async def _ask(
        self, instructions: str, history: Sequence[tuple[Role, str | Audio]], current: str | Audio, question: str = ""
    ) -> Result:
        """In a call of its own, so that no answer is seen by the next question."""
        language = self._utterance.language
        async with self._rig.talk(instructions, spoken=False, max_tokens=self._max_tokens, language=language) as talk:
            for role, content in history:
                if content != "":
                    await talk.remember(role, content)
            if isinstance(current, Audio):
                return (await talk.ask(current, question)).as_result()
            if question:
                await talk.remember("user", current)
            return (await talk.ask(text=question or current)).as_result()
