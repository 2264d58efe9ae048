import numpy as np
import pytest

from antiphon.audio import Audio, join
from antiphon.benchmarks.listener import (
    DEFAULT_LISTENER,
    Heard,
    Listener,
    Span,
    Word,
    on_speech,
    passages,
    speech_segments,
)
from antiphon.errors import InputError
from antiphon.recital import recite_all
from antiphon.settings import Settings


def test_passages_end_at_a_long_silence_or_a_full_window():
    spans = [Span(0, 1), Span(2, 3), Span(10, 30), Span(31, 37), Span(37.5, 40)]
    assert list(passages(spans)) == [spans[:2], spans[2:4], spans[4:]]


def test_no_word_is_timed_in_a_pause():
    words = [Word("one", 0.3, 0.6), Word("two", 0.6, 1.2), Word("three", 1.2, 2.7)]
    placed = [Word("one", 0.2, 0.6), Word("two", 0.6, 1), Word("three", 2, 2.5)]
    assert list(on_speech(words, [Span(0.2, 1), Span(2, 2.5)])) == placed


@pytest.mark.parametrize(("seconds", "level"), [(0, 0), (3, 0), (3, 0.05)])
def test_without_speech_there_are_no_words_and_no_model_is_fetched(tmp_path, seconds, level):
    noise = np.random.default_rng(0).normal(0, level, seconds * 8000).astype(np.float32)
    assert Listener("no/such-model", tmp_path).hear(Audio(noise, 8000)) == Heard("", [])


def test_only_whisper_can_listen(tmp_path):
    with pytest.raises(InputError, match="cannot time words"):
        Listener("http://127.0.0.1/v1", tmp_path)


@pytest.mark.models
@pytest.mark.timeout(1800)  # the first run downloads and converts
def test_words_after_long_silences_are_heard_at_their_times():
    settings = Settings()
    (said,) = recite_all(["The weather is fine today."], settings.menu.voices[0], settings.machine)
    quiet = Audio.silence(20, said.rate).samples
    clip = Audio(join([quiet, said.samples, quiet, said.samples, quiet]), said.rate)
    starts = pytest.approx([20, 40 + said.seconds], abs=0.2)
    heard = Listener(DEFAULT_LISTENER, settings.machine.cache).hear(clip, "en-GB")
    assert [word.text.lower().strip(".") for word in heard.words] == ["the", "weather", "is", "fine", "today"] * 2
    assert [word.start for word in heard.words[::5]] == starts
    assert [segment.start for segment in speech_segments(clip)] == starts
