import json
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from pytest import approx

from antiphon.audio import Audio
from antiphon.benchmarks import runner
from antiphon.benchmarks.suites.modules import Modules, trials
from antiphon.benchmarks.suites.modules.corpus import Facts
from antiphon.errors import InputError
from antiphon.metrics.quality import assessment
from antiphon.metrics.quality.clips import clips
from antiphon.metrics.quality.running import Skip
from antiphon.settings import Settings
from tests.scripted import RATE, Ears, Hiss, Mind, spec

# The agent's file begins 2 s late. On the files' own clocks, the first two would overlap.
CALL = [
    ("caller", 0, 0, 500, "lost card"),
    ("agent", 250, 2250, 1000, "which one was it"),
    ("caller", 2500, 2500, 250, "okay"),
    ("caller", 4000, 4000, 500, "debit [noise] card"),
    ("caller", 5000, 5000, 250, "[noise]"),
]


def harper_valley(folder, ears):
    sides = {role: Audio.silence(6, RATE).samples for role in ("agent", "caller")}
    for role, start, _, _, text in CALL:
        sound = ears.speech(text.replace("[noise]", ""))
        sides[role][start * RATE // 1000 :][: len(sound)] = sound
    for role, samples in sides.items():
        (folder / "data/audio" / role).mkdir(parents=True)
        soundfile.write(folder / "data/audio" / role / "c.wav", samples, RATE)
    names = ("speaker_role", "start_ms", "offset_ms", "duration_ms", "human_transcript")
    (folder / "data/transcript").mkdir()
    (folder / "data/transcript/c.json").write_text(json.dumps([dict(zip(names, row, strict=True)) for row in CALL]))
    return folder


def manifest(folder, *rows):
    usual = {"file": "a.wav", "text": "so", "call": "c", "speaker": "A"}
    (folder / "manifest.jsonl").write_text("\n".join(json.dumps(usual | row) for row in rows))
    return folder


@pytest.fixture(autouse=True)
def measures(monkeypatch):
    """No extra is installed, and the recogniser that checks a voice hears "a b" in each clip that has sound."""

    def require(*packages):
        raise Skip(f"needs {packages[0]}")

    monkeypatch.setattr(assessment, "require", require)
    monkeypatch.setattr(assessment, "apart", lambda _, recording, turns, *__: ["a b" for _ in clips(recording, turns)])


async def run(data, out, monkeypatch, *specs):
    monkeypatch.setattr(Settings, "wanted", list(specs))
    suite = Modules(Settings(), {"heard_by": ["judge"]})
    done = await runner.play(await runner.load("modules", suite, data), None, out)
    scores = await suite.score(done, [])
    return done, scores, {figure.name: figure.estimate.value for table in scores.tables for figure in table.figures}


async def test_every_engine_is_scored_on_harper_valley(tmp_path, monkeypatch):
    ears, deaf, mind, voice, replies = Ears(), Ears(), Mind(), Hiss(), iter(["a b a b", "a b c", ""])
    mind.answer = lambda _: next(replies)
    specs = [
        spec("asr", "ears", ears),
        spec("asr", "deaf", deaf),
        spec("llm", "mind", mind),
        spec("llm", "echo", Mind()),
    ]
    data = harper_valley(tmp_path, ears)
    _, scores, value = await run(data, tmp_path / "out", monkeypatch, *specs, spec("tts", "hiss", voice))
    assert (value["WER, ears"], value["WER pooled, deaf"]) == (0, 100)
    assert mind.prompts[1][1:] == [("assistant", "lost card"), ("user", "which one was it")]
    assert mind.prompts[2][1:] == [("user", "lost card"), ("assistant", "which one was it"), ("user", "debit card")]
    variety = [value[f"{name}, mind"] for name in ("Self-BLEU-2", "Auto-BLEU-2", "VERT")]
    assert variety == approx([49.28, 40.82, 44.85], abs=0.01) and value["VERT, echo"] == 0
    assert value["No words in the reply, mind"] == value["Nothing to say, hiss"] == approx(100 / 3)
    assert value["WER, hiss, heard by judge"] == approx((50 + 100 / 3) / 2)
    assert value["WER pooled, hiss, heard by judge"] == approx(300 / 7)
    assert (scores.not_run["Perplexity, mind"], scores.not_run["PLCMOS, hiss"]) == ("needs torch", "needs speechmos")
    assert {"Transcript, ears, p50", "Start of the reply, mind, p95", "Real-time factor, hiss"} <= value.keys()
    assert scores.worst[0].texts["deaf"] == "" and all(path.is_file() for path in scores.worst[0].audio)

    ipu, pause, gap, overlap = (value[f"{kind} time"] for kind in ("IPU", "Pause", "Gap", "Overlap"))
    assert [ipu, pause, gap, overlap] == approx([100 * seconds / 4.5 for seconds in (2.25, 0, 2.5, 0.25)])
    assert ipu + pause + gap - overlap == approx(100)
    assert (value["Speaking rate"], value["Backchannel rate"]) == approx((60 * 9 / 2.25, 60 / 4.5))


async def test_a_model_that_speaks_hears_audio_and_a_bad_clip_fails_alone(tmp_path, monkeypatch):
    ears, omni, duplex = Ears(), Mind(), SimpleNamespace(steerable=False, connect=print)
    omni.hears = omni.speaks = True
    omni.answer = lambda _: [Audio(ears.speech("a b"), RATE)]
    soundfile.write(tmp_path / "a.wav", ears.speech("so"), RATE)
    data = manifest(tmp_path, {}, {"file": "gone.wav", "speaker": "B"})
    specs = [spec("asr", "ears", ears), spec("e2e", "omni", omni), spec("e2e", "moshi", duplex)]
    done, scores, value = await run(data, tmp_path / "out", monkeypatch, *specs)
    assert len(done.finished) == 1 and "gone.wav" in done.outcomes[1].error
    assert (omni.asked[0].messages[-1].text, omni.asked[0].messages[-1].audio.seconds) == ("", 0.25)
    assert value["No words in the reply, omni"] == 0
    assert {"moshi", "Turn-taking of the corpus", "WER and CER, omni, heard by judge"} <= scores.not_run.keys()


async def test_a_manifest_cuts_one_channel_of_one_recording(tmp_path):
    ramp = np.arange(48000, dtype=np.float32) / 48000
    soundfile.write(tmp_path / "a.wav", np.column_stack([ramp, -ramp]), 16000, "FLOAT")
    data = manifest(tmp_path, {"start": 2, "end": 2.5, "channel": 2, "speaker": "B"}, {"end": 1, "text": "first"})
    _, second = (await Modules(Settings()).load(data)).items
    facts = Facts.model_validate(second.facts)
    assert facts.history == [("assistant", "first")] and facts.rhythm.times["gap"] == 1
    assert np.array_equal(trials.cut(second.files["audio"], facts).samples, -ramp[32000:40000])
    with pytest.raises(InputError, match="has no channel 3"):
        trials.cut(second.files["audio"], facts.model_copy(update={"channel": 3}))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], r"expected Harper Valley's data/transcript/\*.json, or manifest.jsonl"),
        ([{"file": name, "speaker": name} for name in "ABC"], "line 3: 'C' is a third speaker"),
        ([{"onset": 0, "end": 1}, {"end": 2}], "line 2: expected onset"),
        ([{"end": 1}, {}], "line 2: expected end"),
        ([{"start": 2, "end": 1}], "end must be after start"),
        ([{}, {"call": ""}], "line 2: call is empty"),
    ],
)
async def test_wrong_data_says_what_was_expected(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        await Modules(Settings()).load(manifest(tmp_path, *rows) if rows else tmp_path)


async def test_a_transcript_without_its_offsets_is_refused(tmp_path):
    path = harper_valley(tmp_path, Ears()) / "data/transcript/c.json"
    path.write_text(path.read_text().replace("offset_ms", "other"))
    with pytest.raises(InputError, match=r"c\.json: \[0\]\.offset_ms"):
        await Modules(Settings()).load(tmp_path)
