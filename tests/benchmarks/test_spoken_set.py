import json

import pytest

from antiphon.audio.manifest import list_clips, read_manifest
from antiphon.benchmarks.synth.spoken_set import make_set, read_texts
from antiphon.errors import InputError
from tests.studio import scripted_studio


async def synth(folder, texts, conditions=("plain",), name="texts.txt", slips=0):
    (folder / name).write_text(texts)
    studio, voice = scripted_studio(folder / "cache", attempts=1)
    voice.slips = slips
    return await make_set(studio, read_texts(folder / name), conditions, folder / "out", None, 0)


async def test_a_set_carries_its_columns_and_is_read_as_clips(tmp_path):
    table = "ID;Text;Answer;Voice;Aside\n../a;is it raining today;no;Ann;feed the cat"
    await synth(tmp_path, table, ["pause:0.5", "aside+hum:20+phone"], "texts.csv")
    paused, aside = map(json.loads, (tmp_path / "out/manifest.jsonl").read_text().splitlines())
    assert (aside["text_id"], aside["answer"], aside["original_voice"]) == ("../a", "no", "Ann")
    assert (aside["ignore"], aside["snr_db"], aside["wer"], aside["voice"]) == ("feed the cat", 20, 0, "female")
    clips = read_manifest(tmp_path / "out")
    assert [(clip.kind, clip.audio.rate) for clip in clips] == [("hesitation", 24000), ("question", 8000)]
    assert {clip.path.parent for clip in clips} == {tmp_path / "out/audio"}
    (tmp_path / "out" / paused["file"]).unlink()
    assert list_clips(tmp_path / "out")[1].load().text == "is it raining today"


async def test_a_second_run_makes_only_what_failed(tmp_path):
    first = await synth(tmp_path, "good morning\n\ngood night", slips=2)
    assert first.made == 1 and "texts.txt, line 1, plain: female did not say" in first.failures[0]
    manifest = tmp_path / "out/manifest.jsonl"
    manifest.write_text(manifest.read_text().strip())
    second = await synth(tmp_path, "good morning\n\ngood night")
    assert (second.made, second.kept, second.failures) == (1, 1, [])
    assert [clip.text for clip in read_manifest(manifest)] == ["good night", "good morning"]


async def test_nothing_that_is_there_is_overwritten(tmp_path):
    await synth(tmp_path, "good morning")
    manifest = tmp_path / "out/manifest.jsonl"
    before = manifest.read_text()
    assert "from another text" in (await synth(tmp_path, "good night")).failures[0]
    assert manifest.read_text() == before
    manifest.write_text('{"file": "mine.wav"}')
    with pytest.raises(InputError, match="choose another --out"):
        await synth(tmp_path, "good morning")
    assert manifest.read_text() == '{"file": "mine.wav"}'


@pytest.mark.parametrize(
    ("condition", "message"),
    [("angry", "choose from"), ("rain:loud", "a number"), ("speed:9", "from 0.5 to 2"), ("noise", "needs --noise")],
)
async def test_a_wrong_condition_fails_before_any_work(tmp_path, condition, message):
    with pytest.raises(InputError, match=message):
        await synth(tmp_path, "good morning", [condition])
    assert not (tmp_path / "out").exists()
