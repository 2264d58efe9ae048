"""The encoded start of a turn, which Whisper's next pass builds on."""

from dataclasses import replace

import numpy as np
import pytest

from antiphon.audio import Audio, join
from antiphon.engines.asr.whisper.openings import STALE_S, Opening, Openings
from tests.takes import clear_take, recogniser

SOUND = np.random.default_rng(0).normal(0, 0.1, 1000).astype(np.float32)


def opening(samples):
    return Opening(samples, 1, {"states": np.zeros(1000, np.uint8)})


def test_one_is_found_only_by_a_clip_that_continues_all_of_it_and_not_by_much():
    openings = Openings(1 << 20)
    openings.add(opening(SOUND[:500]))
    other = SOUND.copy()
    other[499] = 0
    assert len(openings.find(SOUND[:600], 100).samples) == 500
    assert [openings.find(clip, 100) for clip in (SOUND[:601], SOUND[:499], other[:600])] == [None] * 3


def test_the_oldest_leave_when_there_is_no_room_and_the_stale_at_once():
    clips = np.split(SOUND, 4)
    openings = Openings(2 * opening(clips[0]).bytes)
    for clip in clips[:3]:
        openings.add(latest := opening(clip))
    openings.add(opening(SOUND[1:]))  # too large to keep, so it evicts none
    assert [bool(openings.find(clip, 0)) for clip in clips] == [False, True, True, False]
    openings.add(replace(opening(clips[3]), made=latest.made + STALE_S + 1))
    assert [bool(openings.find(clip, 0)) for clip in clips] == [False, False, False, True]


@pytest.mark.models
@pytest.mark.timeout(1800)
def test_the_last_pass_encodes_only_the_end_and_hears_it_all(monkeypatch):
    sentences = ["We went to the market in the morning.", "After that we walked along the river.", "Is it open today?"]
    samples = join(np.pad(clear_take(sentence).resampled(16000).samples, (4000, 1000)) for sentence in sentences)
    model, places = recogniser(), []
    session = model._encoder._session
    run = session.run
    monkeypatch.setattr(session, "run", lambda inputs: places.append(len(inputs["positions"])) or run(inputs))
    model.transcribe(Audio(samples[:-9000], 16000), "")
    heard = model.transcribe(Audio(samples, 16000), "", hurried=True).text
    assert places[1] < 210 < places[0]
    assert all(word in heard for word in ("market", "river", "today"))
