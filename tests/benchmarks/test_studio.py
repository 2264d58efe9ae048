import asyncio
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import signal

from antiphon.audio import decibels
from antiphon.benchmarks.synth import CannotMake, Cue, Interferer, Noise, Studio, Unintelligible, compose, noises
from antiphon.benchmarks.synth.cue import RATE
from antiphon.benchmarks.synth.wording import error_rate, phrases
from antiphon.engines.kind import Machine
from antiphon.errors import InputError
from tests.studio import scripted_studio

CUE = Cue("what is the time in Paris")


@pytest.fixture
def studio(tmp_path):
    return scripted_studio(tmp_path)[0]


def during(audio, start, end):
    return audio.samples[round(start * audio.rate) : round(end * audio.rate)]


def unfetchable(spec):
    async def start(site):
        raise OSError("no network")

    start.__module__ = spec.kind.start.__module__
    return replace(spec, kind=replace(spec.kind, start=start))


async def test_a_misheard_take_is_made_again_and_one_that_never_passes_is_reported(tmp_path):
    studio, voice = scripted_studio(tmp_path, attempts=3)
    voice.slips = 6
    with pytest.raises(Unintelligible, match=r"3 attempts.*'wrong is the time in Paris' \(WER 17%\)"):
        await studio.make(CUE)
    assert not list(tmp_path.rglob("*.flac"))
    voice.slips = 4
    clip = await studio.make(replace(CUE, voice=0))
    assert (clip.wer, clip.voice, len(voice.said)) == (0, "male", 11)


async def test_a_take_is_made_once_and_then_needs_no_engine(tmp_path):
    studio, voice = scripted_studio(tmp_path)
    first, _ = await asyncio.gather(studio.make(CUE), studio.make(replace(CUE, phone=True)))
    assert len(voice.said) == 1
    offline = Studio(list(map(unfetchable, studio.voices)), unfetchable(studio.recogniser), Machine(tmp_path))
    assert np.array_equal((await offline.make(CUE)).audio.samples, first.audio.samples)
    with pytest.raises(CannotMake, match=r"male is not available: .*no network"):
        await offline.make(Cue("something new"))
    next(tmp_path.rglob("*.flac")).write_bytes(b"damaged")
    assert (await studio.make(CUE)).wer == 0


def test_voices_take_turns_and_the_studio_says_what_they_cannot_do(studio):
    assert [studio.voice_for(replace(CUE, voice=place)).name for place in range(3)] == ["female", "male", "female"]
    assert studio.voice_for(replace(CUE, voice=0, gender="male")).name == "male"
    assert studio.cannot(CUE) is None
    for change, reason in [({"emotion": "sad"}, "sad"), ({"age": "child"}, "adults"), ({"language": "zh"}, "zh")]:
        assert reason in studio.cannot(replace(CUE, **change))
    assert "known to be male" in studio.cannot(replace(CUE, voice="female", gender="male"))


@pytest.mark.parametrize("source", [*noises.KINDS, "own"])
async def test_the_snr_holds_over_the_speech_without_its_pause(studio, tmp_path, source):
    if source == "own":
        soundfile.write(source := tmp_path / "own.wav", np.random.default_rng(0).normal(0, 0.1, 5000), 8000)
    cue = replace(CUE, pauses=((3, 2.0),))
    clean, noisy = await studio.make(cue), await studio.make(replace(cue, noise=Noise(source, 7)))
    [(stop, resume)] = clean.pauses
    assert resume - stop == pytest.approx(2) and not during(clean.audio, stop, resume).any()
    speech, mixed = (
        np.concatenate([during(clip.audio, clip.start, stop), during(clip.audio, resume, clip.end)])
        for clip in (clean, noisy)
    )
    assert decibels(speech) - decibels(mixed - speech) == pytest.approx(7, abs=0.05)


@pytest.mark.parametrize(("ear", "pan"), [(None, 1), ("left", 0.2 / 0.95), ("right", 0.95 / 0.2)])
async def test_an_interferer_follows_the_published_recipe(studio, ear, pan):
    other = Interferer("trains leave at noon", gain=0.3, shift=-0.25, sides=("left", "right"), ear=ear)
    clean, alone = await studio.make(CUE), await studio.make(Cue(other.text))
    mixed = await studio.make(replace(CUE, interferer=other))
    assert mixed.ignore == other.text
    assert mixed.start - mixed.ignore_span[0] == pytest.approx(0.25 * (clean.end - clean.start), abs=1e-3)
    during(mixed.audio, mixed.start, mixed.end)[:] -= during(clean.audio, clean.start, clean.end)
    expected = signal.lfilter(*signal.butter(4, 2500, fs=RATE), during(alone.audio, alone.start, alone.end))
    np.testing.assert_allclose(during(mixed.audio, *mixed.ignore_span), 0.3 * pan * expected, atol=1e-4)


async def test_an_aside_comes_after_the_question_and_is_quieter(studio):
    clip = await studio.make(replace(CUE, aside="close the door"))
    assert (clip.ignore, clip.ignore_span[0] - clip.end) == ("close the door", pytest.approx(0.4))
    drop = decibels(during(clip.audio, clip.start, clip.end)) - decibels(during(clip.audio, *clip.ignore_span))
    assert 8 < drop < 11


async def test_the_phone_keeps_only_its_band(studio):
    clip = await studio.make(replace(CUE, phone=True, noise=Noise("white", -5)))
    hertz, power = signal.welch(clip.audio.at(8000), 8000)
    assert power[hertz < 130].mean() < power[(hertz > 1000) & (hertz < 3000)].mean() / 100


async def test_a_scene_puts_each_clip_at_its_time(studio):
    clip = await studio.make(replace(CUE, pauses=((2, 0.5),)))
    scene, length = compose([(0.1, clip), (5, clip)], tail_s=2), clip.end - clip.start
    assert scene.spans == ((0.1, pytest.approx(0.1 + length)), (5, pytest.approx(5 + length)))
    assert scene.audio.seconds == pytest.approx(7 + length)
    for span in scene.spans:
        assert np.array_equal(during(scene.audio, *span), during(clip.audio, clip.start, clip.end))
    assert len(scene.pauses) == 2 and not any(during(scene.audio, *pause).any() for pause in scene.pauses)


async def test_a_text_longer_than_the_recognisers_window_is_checked_whole(tmp_path):
    studio, voice = scripted_studio(tmp_path)
    clip = await studio.make(Cue("red green blue, " * 40))
    assert (clip.wer, clip.pauses) == (0, ())
    assert len(voice.ears.heard) == 2 and all(audio.seconds <= 24 for audio in voice.ears.heard)


def test_a_spelled_word_passes_only_as_letters():
    cue = Cue("Define aid.", spell="aid")
    [phrase] = phrases(cue, "en")
    assert phrase.text == "Define A, I, D."
    assert [error_rate(cue, phrase.text, heard, "en") for heard in ("Define A-I-D", "Define AID")] == [0, 0]
    assert error_rate(cue, phrase.text, "Define aid", "en") > 5


async def test_fillers_are_spoken_and_not_held_against_a_take(tmp_path):
    studio, voice = scripted_studio(tmp_path, attempts=1)
    voice.slips = 1  # the opening filler
    clip = await studio.make(Cue("how long should I boil an egg", fillers=True))
    assert clip.text.startswith(("um, how", "uh, how")) and clip.text.split() == " ".join(voice.said).split()
    assert len(clip.text.split()) >= 9 and clip.wer == 0


def test_chinese_is_checked_by_character():
    assert error_rate(CUE, "今天天气好。", "今天天汽好", "zh") == pytest.approx(20)


async def test_a_pause_must_lie_inside_the_text(studio):
    with pytest.raises(InputError, match="after word 6 is not inside"):
        await studio.make(replace(CUE, pauses=((6, 1),)))
