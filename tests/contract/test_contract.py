"""What every engine of a stage must do. An engine whose extra is not installed is skipped."""

import asyncio
import contextlib
import functools
import json

import numpy as np
import pytest
import pytest_asyncio

from antiphon.audio import Audio, decibels, join
from antiphon.engines import catalogue, e2e, pool
from antiphon.engines.asr import MAX_SECONDS, Transcript
from antiphon.engines.llm import Message, Prompt, Tool, ToolCall
from antiphon.engines.worker import Urgency
from antiphon.errors import InputError
from antiphon.recital import recite_all
from antiphon.settings import Settings
from tests.contract import embedded, end_to_end, local, local_chat, remote
from tests.takes import clear_take

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.models, pytest.mark.timeout(1800)]

CASES = [case for module in (embedded, local, local_chat, remote, end_to_end) for case in module.CASES]
NOW = Urgency.NOW
SYSTEM = Message("", "system", "You are a voice assistant. Answer in one short sentence.")
QUESTION = "What is the capital of France?"
WEATHER = Tool(
    "get_weather",
    "Get the current weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


def engine_fixture(stage):
    params = [pytest.param(case, id=case.name, marks=case.marks) for case in CASES if case.stage == stage]

    @pytest_asyncio.fixture(scope="module", loop_scope="module", params=params)
    async def started(request, tmp_path_factory):
        async with request.param.serving(tmp_path_factory.mktemp("engine")) as text:
            try:
                spec = catalogue.parse(stage, text)
            except InputError as error:
                if "is not installed" not in str(error):
                    raise
                pytest.skip(str(error))
            async with pool.alone(spec, Settings().machine) as engine:
                yield engine, request.param.trained

    return started


vad, turn, asr, llm, tts, model = map(engine_fixture, ("vad", "turn", "asr", "llm", "tts", "e2e"))


@functools.cache
def _spoken():
    settings = Settings()
    (half,) = recite_all(["I would like to book a table for"], settings.menu.voices[0], settings.machine)
    return [audio.resampled(16000) for audio in (clear_take(QUESTION), half)]


@pytest.fixture(scope="module")
def question():
    return _spoken()[0]


@pytest.fixture(scope="module")
def half_a_request():
    return _spoken()[1]


def hops(samples):
    return samples[: len(samples) // 160 * 160].reshape(-1, 160)


async def test_a_detector_tells_speech_from_silence_and_keeps_its_streams_apart(vad, question):
    loud, quiet = vad[0].open(), vad[0].open()
    heard = np.array([(loud(hop), quiet(np.zeros_like(hop))) for hop in hops(question.samples)])
    assert ((heard >= 0) & (heard <= 1)).all()
    assert (heard[:, 0] > 0.5).mean() > 0.6 and heard[:, 1].max() < 0.5


async def test_a_turn_detector_prefers_a_whole_question_to_half_a_request(turn, question, half_a_request):
    def to_last_sound(audio):
        return Audio(audio.samples[: np.flatnonzero(np.abs(audio.samples) > 0.01)[-1] + 1000], audio.rate)

    whole = await turn[0].judge(to_last_sound(question), Transcript(QUESTION))
    half = await turn[0].judge(to_last_sound(half_a_request), Transcript("I would like to book a table for"))
    assert 0 <= half < whole <= 1


async def test_a_recogniser_hears_the_words_whatever_its_draft(asr, question):
    recogniser, trained = asr
    texts = [(await recogniser.transcribe(question, draft, NOW, "en")) for draft in ("", "Wet ink on a cap")]
    assert texts[0].text == texts[1].text == texts[0].text.strip() and 0 <= texts[0].confidence <= 1
    assert "capital of france" in texts[0].text.lower() or not trained


@pytest.mark.parametrize("seconds", [0.03, MAX_SECONDS])
async def test_a_recogniser_takes_the_shortest_and_the_longest_clip(asr, question, seconds):
    clip = Audio(np.resize(question.samples, round(seconds * 16000)), 16000)
    assert isinstance((await asr[0].transcribe(clip, "", NOW, None)).text, str)


async def test_a_recogniser_works_after_a_pass_is_cancelled(asr, question):
    abandoned = asyncio.create_task(asr[0].transcribe(question, "", Urgency.SPARE, "en"))
    await asyncio.sleep(0.005)
    abandoned.cancel()
    assert (await asr[0].transcribe(question, "", NOW, "en")).text or not asr[1]


async def parts_of(chat, prompt):
    with contextlib.closing(chat.generate(prompt)) as generation:
        parts = []
        while (part := await generation.next(NOW)) is not None:
            parts.append(part)
        return parts, generation.usage


def text_of(parts):
    return "".join(part for part in parts if isinstance(part, str))


def asking(engine, text=QUESTION, audio=None, **how):
    return Prompt(
        [SYSTEM, Message("q", "user", text, audio=audio if engine.hears else None)], **{"max_tokens": 40} | how
    )


async def test_a_chat_model_answers_after_reading_ahead_and_after_an_abandoned_reply(llm, question):
    engine, trained = llm
    with contextlib.closing(engine.open()) as chat:
        await chat.read_ahead(Prompt([SYSTEM]))
        await chat.read_ahead(asking(engine, "What is the cat"))
        with contextlib.closing(chat.generate(asking(engine, "Tell me a story."))) as abandoned:
            await abandoned.next(NOW)
        parts, _ = await parts_of(chat, asking(engine, audio=question))
    assert "Paris" in text_of(parts) if trained else text_of(parts)


async def test_a_chat_model_keeps_to_its_limit_and_says_so(llm):
    with contextlib.closing(llm[0].open()) as chat:
        _, usage = await parts_of(chat, asking(llm[0], "Tell me a long story.", max_tokens=2))
    assert usage.cut_short and usage.output_tokens <= 2


async def test_a_chat_model_keeps_calls_apart(llm):
    engine, trained = llm
    with contextlib.closing(engine.open()) as one, contextlib.closing(engine.open()) as other:
        (first, _), (second, _) = await asyncio.gather(
            parts_of(one, asking(engine)), parts_of(other, asking(engine, "What is the capital of Italy?"))
        )
    assert "Rome" not in text_of(first) and "Paris" not in text_of(second)
    assert ("Paris" in text_of(first) and "Rome" in text_of(second)) or not trained


async def test_a_chat_model_calls_a_tool_and_uses_its_result(llm):
    engine, trained = llm
    prompt = asking(engine, "What is the weather in Oslo?", tools=[WEATHER], tool_choice="required", max_tokens=80)
    with contextlib.closing(engine.open()) as chat:
        (call,) = [part for part in (await parts_of(chat, prompt))[0] if isinstance(part, ToolCall)]
        assert call.name == WEATHER.name and (json.loads(call.arguments) == {"city": "Oslo"} or not trained)
        call = ToolCall(call.name, call.arguments, "call_1")
        sequel = [*prompt.messages, Message("c", "assistant", "", call), Message("r", "tool", "17 degrees", call)]
        parts, _ = await parts_of(chat, Prompt(sequel, [WEATHER], "none", 40))
    assert not any(isinstance(part, ToolCall) for part in parts)
    assert "17" in text_of(parts) if trained else text_of(parts)


async def speech_of(voice, pieces, speed=1.0):
    with contextlib.closing(voice.open(speed, "en")) as speaker:
        said = [speech for words, ahead in pieces async for speech in speaker.say(words.split(), ahead, lambda: NOW)]
    (rate,) = {speech.audio.rate for speech in said if speech.audio.seconds}
    starts = np.cumsum([0, *(speech.audio.seconds for speech in said)])
    marks = [start + mark for start, speech in zip(starts, said, strict=False) for mark in speech.marks]
    return Audio(join(speech.audio.samples for speech in said), rate), marks


async def test_a_voice_starts_at_once_and_marks_every_word_in_order(tts):
    audio, marks = await speech_of(tts[0], [("Well, you know,", "Paris"), ("Paris is the capital.", None)])
    assert len(marks) == 7 and marks == sorted(marks) and 0 <= marks[0] <= marks[-1] <= audio.seconds
    assert np.abs(audio.samples).max() <= 1 and decibels(audio.samples[: audio.rate // 10]) > -60
    assert (1 < audio.seconds < 5 and decibels(audio.samples) > -35) or not tts[1]


async def test_a_voice_follows_the_speed(tts):
    pieces = [("The quick brown fox jumps over the lazy dog.", None)]
    (slow, _), (fast, _) = await speech_of(tts[0], pieces, 0.6), await speech_of(tts[0], pieces, 1.5)
    assert slow.seconds > 1.3 * fast.seconds


async def test_a_voice_passes_over_a_bare_mark(tts):
    _, marks = await speech_of(tts[0], [("Yes,", ""), (".", None), ("Fine.", None)])
    assert len(marks) == 3


async def test_an_end_to_end_model_answers_speech_with_speech(model, question):
    engine, _ = model
    if not isinstance(engine, e2e.DuplexModel):
        with contextlib.closing(engine.open()) as chat:
            parts, _ = await parts_of(chat, asking(engine, audio=question, max_tokens=None))
        assert engine.hears and engine.speaks and sum(p.seconds for p in parts if isinstance(p, Audio)) > 0.1
        return

    async def talk(link):
        for hop in hops(np.pad(question.samples, (8000, 16000 * 60))):
            link.hear(Audio(hop, 16000))
            await asyncio.sleep(0.01)

    async with engine.connect() as link, asyncio.timeout(60):
        link.configure(Prompt([SYSTEM]), detects_turns=True)
        talking, seen = asyncio.create_task(talk(link)), []
        try:
            async for happening in link.happenings():
                seen.append(type(happening))
                if isinstance(happening, Audio):
                    break
        finally:
            talking.cancel()
    assert e2e.ReplyBegan in seen and seen[-1] is Audio
