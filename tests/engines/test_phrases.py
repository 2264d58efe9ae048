import asyncio
import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.audio import Audio, join
from antiphon.engines.tts import phrases
from antiphon.engines.tts.phrases import PhraseVoice
from antiphon.engines.tts.tempo import at_speed
from antiphon.engines.worker import Urgency

RATE = 1000
MARGIN = round(phrases.ONSET_S * RATE)


def sound(*lengths):
    """Quiet and loud by turns."""
    return join(np.full(length, 0.5 * (i % 2)) for i, length in enumerate(lengths))


def voice_of(chunks, *, streams=False, log=None):
    log = [] if log is None else log

    async def synthesise(*request):
        log.append(request)
        try:
            for chunk in chunks:
                yield Audio(chunk, RATE)
        finally:
            log.append("closed")

    return PhraseVoice(synthesise, streams=streams)


async def said(voice, words, ahead=None, speed=1.0):
    samples, marks = join([]), []
    async for speech in voice.open(speed, "de").say(words, ahead, lambda: Urgency.SOON):
        assert all(0 <= mark <= speech.audio.seconds for mark in speech.marks)
        marks += [len(samples) / RATE + mark for mark in speech.marks]
        samples = join([samples, speech.audio.samples])
    return samples, marks


@settings(deadline=None)
@given(
    words=st.lists(st.text("ab語,", max_size=12), max_size=12),
    lengths=st.lists(st.integers(0, 600), max_size=7),
    cuts=st.none() | st.lists(st.integers(0, 2000), max_size=6),
    speed=st.floats(0.25, 1.5),
)
def test_every_word_gets_one_mark_and_only_the_outer_silence_goes(words, lengths, cuts, speed):
    made = sound(*lengths)
    voice = voice_of(np.split(made, sorted(cuts or [])), streams=cuts is not None)
    samples, marks = asyncio.run(said(voice, words, speed=speed))
    assert len(marks) == len(words) and (np.diff(marks) > -1e-9).all()
    if made.any() and any(map(str.isalnum, "".join(words))):
        assert np.array_equal(np.trim_zeros(samples), np.trim_zeros(made))
        assert samples[: MARGIN + 1].any()
        assert 0 <= len(samples) - len(np.trim_zeros(samples, "b")) - phrases.SENTENCE_PAUSE_S * RATE <= MARGIN
    else:
        assert not len(samples)


async def test_the_words_of_a_whole_phrase_are_placed_by_their_letters():
    _, marks = await said(voice_of([sound(0, 1000)]), ["a", "abcdefg"])
    assert marks == pytest.approx([0.1, 0.6])


async def test_a_clause_ends_in_a_shorter_pause_than_a_sentence():
    voice = voice_of([sound(0, 500)])
    (clause, _), (sentence, _) = await said(voice, ["Yes,"], "and"), await said(voice, ["Yes."])
    assert 500 < len(clause) < len(sentence)


async def test_the_synthesiser_gets_the_phrase_but_never_a_bare_mark():
    voice = voice_of([sound(0, 500)], log=(log := []))
    await said(voice, ["?!"])
    await said(voice, ["Guten", "Tag."], speed=1.2)
    assert log == [("Guten Tag.", 1.2, "de", Urgency.SOON), "closed"]


async def test_an_abandoned_phrase_closes_its_synthesiser():
    speaker = voice_of([sound(0, 500)] * 3, streams=True, log=(log := [])).open(1, "en")
    async with contextlib.aclosing(speaker.say(["Hello."], None, lambda: Urgency.NOW)) as speeches:
        await anext(speeches)
        assert "closed" not in log
    assert log[-1] == "closed"


@pytest.mark.parametrize("speed", [0.25, 0.6, 1, 1.5])
def test_a_change_of_speed_keeps_the_pitch(speed):
    tone = Audio(0.5 * np.sin(2 * np.pi * 220 * np.arange(32000) / 16000, dtype=np.float32), 16000)
    stretched = at_speed(tone, speed)
    assert stretched.seconds == pytest.approx(2 / speed, rel=0.05)
    assert np.abs(np.fft.rfft(stretched.samples)).argmax() / stretched.seconds == pytest.approx(220, abs=3)
