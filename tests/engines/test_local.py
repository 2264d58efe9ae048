"""What the local engines do beyond their stages' contracts."""

import asyncio
import importlib.util
import shutil

import numpy as np
import pytest

from antiphon.audio import Audio
from antiphon.engines import catalogue, pool
from antiphon.engines.asr.transformers.casing import ordinary
from antiphon.engines.kind import Machine, Spec
from antiphon.engines.menu import language_of
from antiphon.engines.models.as_published import transformers_recipe
from antiphon.engines.models.device import choose_device
from antiphon.engines.models.store import prepare
from antiphon.engines.tts.kokoro.phonemes import Phonemiser
from antiphon.engines.vad.webrtc import WebRtc
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError, InputError, ModelError
from antiphon.recital import recite_all
from antiphon.settings import Settings

needs_coqui = pytest.mark.skipif(not importlib.util.find_spec("TTS"), reason="needs the coqui extra")


async def complaint(stage, text, cache):
    with pytest.raises(ModelError) as raised:
        async with pool.alone(catalogue.parse(stage, text), Machine(cache)):
            pass
    return str(raised.value)


@pytest.mark.parametrize(
    ("wanted", "has_cuda", "chosen"),
    [("auto", True, "cuda"), ("auto", False, "cpu"), ("cpu", True, "cpu"), ("cuda", True, "cuda")],
)
def test_a_gpu_is_used_unless_the_cpu_is_asked_for(wanted, has_cuda, chosen):
    assert choose_device(wanted, has_cuda=has_cuda, library="torch") == chosen


def test_asking_for_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(InputError, match="torch finds no CUDA GPU"):
        choose_device("cuda", has_cuda=False, library="torch")


@pytest.mark.parametrize(
    ("heard", "read"),
    [("WELL I THINK I'M IN", "Well I think I'm in"), ("Ask NASA.", "Ask NASA."), ("你好", "你好"), ("", "")],
)
def test_capitals_become_ordinary_text(heard, read):
    assert ordinary(heard) == read


@pytest.mark.parametrize(
    ("kind", "source", "options", "language"),
    [
        ("kokoro", "", {}, "en"),
        ("kokoro", "", {"voice": "pf_dora"}, "pt"),
        ("coqui", "tts_models/zh-CN/baker/tacotron2-DDC-GST", {}, "zh"),
        ("coqui", "tts_models/multilingual/multi-dataset/xtts_v2", {}, None),
        ("transformers", "facebook/mms-tts-deu", {}, "de"),
        ("transformers", "kakao-enterprise/vits-ljs", {}, None),
    ],
)
def test_a_voice_declares_the_language_that_its_spec_tells(kind, source, options, language):
    assert language_of(Spec("tts", catalogue.load_kind(catalogue.kinds("tts")[kind]), "", source, options)) == language


def test_webrtc_hears_the_same_however_the_stream_is_cut():
    samples = np.pad(np.random.default_rng(0).uniform(-0.5, 0.5, 480).astype(np.float32), (3200, 0))
    whole, pieces = WebRtc(2).open(), WebRtc(2).open()
    assert 0 < whole(samples) == [pieces(piece) for piece in np.array_split(samples, 37)][-1] < 1


async def test_webrtc_names_its_modes(tmp_path):
    assert "0, 1, 2, 3" in await complaint("vad", "webrtc,mode=loud", tmp_path)


def test_a_published_model_outlasts_its_originals(tmp_path):
    (source := tmp_path / "mine").mkdir()
    for name in ("config.json", "model.safetensors", "spiece.model"):
        (source / name).write_text(name)
    entry = prepare(transformers_recipe(str(source)), tmp_path / "cache")
    shutil.rmtree(source)
    assert (entry / "spiece.model").read_text() == "spiece.model"


def test_kokoro_gets_its_own_symbols_for_each_accent():
    assert Phonemiser("en-us")("Go, child!") == "ɡˈO, ʧˈIld!"
    assert Phonemiser("en")("Go, child!") == "ɡˈQ, ʧˈIld!"


async def test_kokoro_names_the_voices_that_it_can_use(tmp_path):
    for name in ("tokenizer.json", "onnx/model.onnx", "voices/bf_emma.bin", "voices/zf_xiaoni.bin"):
        (path := tmp_path / "mine" / name).parent.mkdir(exist_ok=True)
        path.touch()
    message = await complaint("tts", f"kokoro:{tmp_path / 'mine'},voice=zf_xiaoni", tmp_path / "cache")
    assert message.endswith("its voices are bf_emma")


@needs_coqui
async def test_coqui_leaves_a_licence_to_the_user(tmp_path, monkeypatch):
    monkeypatch.delenv("COQUI_TOS_AGREED", raising=False)
    monkeypatch.setenv("TTS_HOME", str(tmp_path))
    assert "your consent" in await complaint("tts", "coqui:tts_models/multilingual/multi-dataset/xtts_v2", tmp_path)


@pytest.mark.models
@pytest.mark.timeout(1800)
async def test_faster_whisper_finds_the_language_and_no_words_in_noise():
    settings = Settings()
    texts = ["What is the capital of France?"]
    (question,) = await asyncio.to_thread(recite_all, texts, settings.menu.voices[0], settings.machine)
    question, noise = question.resampled(16000), np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    async with pool.alone(catalogue.parse("asr", "faster-whisper:openai/whisper-tiny"), settings.machine) as asr:
        heard = await asr.transcribe(question, "", Urgency.NOW, None)
        assert heard.language == "en" and heard.confidence > 0.5
        assert not (await asr.transcribe(Audio(noise, 16000), "", Urgency.NOW, "en")).text
        with pytest.raises(EngineError, match="does not know the language 'xx'"):
            await asr.transcribe(question, "", Urgency.NOW, "xx")
