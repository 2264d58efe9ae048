import numpy as np
import pytest
import soundfile
from websockets.exceptions import ConnectionClosedOK
from websockets.frames import Close

from antiphon.clients.replay import replay
from antiphon.errors import CallError, InputError
from antiphon.metrics.report import measure
from antiphon.metrics.sources import from_timeline
from tests.clients.peer import URL, answer_calls, speech

pytestmark = pytest.mark.looptime
TURNS = [("one.wav", speech(0.5)), ("two.wav", speech(0.8, rate=44_100))]


async def test_turns_are_printed_and_recorded_on_one_clock(monkeypatch, capsys, tmp_path):
    answer_calls(monkeypatch, gap_s=0.4, reply_text="Hello\x1b[2J\r\nthere\x9b.")
    await replay(TURNS, URL, key=None, out=tmp_path)
    assert capsys.readouterr().out.splitlines() == [
        "[1/2] one.wav",
        "  user:  Question 1?",
        "  agent: Hello [2J there .",
        "  gap:   420 ms",
        "[2/2] two.wav",
        "  user:  Question 2?",
        "  agent: Hello [2J there .",
        "  gap:   420 ms",
        f"recording: {tmp_path / 'replay-001.flac'}",
    ]
    stereo, rate = soundfile.read(tmp_path / "replay-001.flac")
    user, agent = (np.flatnonzero(abs(track) > 0.05) / rate for track in stereo.T)
    assert agent[0] - user[user < agent[0]][-1] == pytest.approx(0.42, abs=0.002)


@pytest.mark.parametrize(
    ("gap_s", "note"), [(None, "there was no reply"), (0.2, "began 880 ms before the speech in the clip ended")]
)
async def test_a_turn_without_a_gap_says_why(monkeypatch, capsys, gap_s, note):
    answer_calls(monkeypatch, gap_s=gap_s)
    await replay([("pause.wav", speech(0.5, 0.6, 0.5))], URL, key=None, out=None)
    assert note in capsys.readouterr().out


async def test_the_report_is_measured_from_what_the_caller_heard(monkeypatch):
    answer_calls(monkeypatch, gap_s=0.4)
    call = await replay([*TURNS, ("pause.wav", speech(0.5, 0.3, 0.5))], URL, key=None, out=None)
    recording = from_timeline("replay", call.timeline, None)
    report = measure(recording)
    assert [reply.gap for reply in report.replies] == pytest.approx([0.42] * 3)
    assert {kind: share.count for kind, share in report.turn_taking.items()} == {
        "ipu": 7,
        "pause": 1,
        "gap": 5,
        "overlap": 0,
    }
    assert [turn.text for turn in recording.turns][2:4] == ["Question 2?", "Hello there."]
    assert report.speakers["agent"].words_per_minute == pytest.approx(120)
    assert report.interruptions is report.replies[0].parts is None


async def test_a_dropped_call_keeps_its_recording_and_its_words(monkeypatch, capsys, tmp_path):
    answer_calls(monkeypatch, gap_s=0.4, drops_at_s=2.5)
    with pytest.raises(CallError, match="dropped"):
        await replay(TURNS, URL, key=None, out=tmp_path)
    assert "Hello there." in capsys.readouterr().out
    assert soundfile.info(tmp_path / "replay-001.flac").duration == pytest.approx(2.5, abs=0.05)


async def test_an_agent_that_hangs_up_after_the_last_turn_is_no_failure(monkeypatch, capsys):
    answer_calls(monkeypatch, gap_s=0.4, drops_at_s=3.5, ending=ConnectionClosedOK(Close(1000, ""), None))
    await replay(TURNS[:1], URL, key=None, out=None)
    assert "the far end hung up" in capsys.readouterr().out
    with pytest.raises(CallError, match="hung up"):
        await replay(TURNS, URL, key=None, out=None)


async def test_an_unusable_folder_fails_before_the_call(monkeypatch, tmp_path):
    peers = answer_calls(monkeypatch)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot create the folder"):
        await replay(TURNS, URL, key=None, out=tmp_path / "file")
    assert not peers
