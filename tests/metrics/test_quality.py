"""The quality measures. Those on PyTorch run tiny stand-in models, and are skipped without `quality-torch`."""

import json
import math
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from antiphon.audio import join
from antiphon.audio.hops import RATE
from antiphon.engines.asr import MAX_SECONDS
from antiphon.engines.vad.silero import Silero
from antiphon.errors import ModelError
from antiphon.metrics.quality import QualityOptions, Turn, assess, assessment, repetition
from antiphon.metrics.quality.clips import MARGIN_S, clips, mean_over_turns
from antiphon.metrics.quality.edits import error_rates
from antiphon.metrics.quality.running import Skip, apart
from antiphon.metrics.quality.turns import Exchange, exchanges
from antiphon.recital import recite_all
from antiphon.settings import Settings

OPTIONS = QualityOptions(("judge",), None, None, None, Settings().machine.cache)


def noise(seconds, level=0.1, rate=RATE):
    return np.random.default_rng(0).normal(0, level, round(seconds * rate)).astype(np.float32)


def record(folder, user, agent, rate=RATE):
    soundfile.write(path := folder / "call.flac", np.column_stack([user, agent]), rate)
    return path


def talk(*texts):
    """Turns of a second each, the user's first."""
    return [Turn("agent" if at % 2 else "user", at, at + 1, text) for at, text in enumerate(texts)]


@pytest.fixture
def recording(tmp_path):
    return record(tmp_path, noise(4), noise(4))


@pytest.fixture
def without_torch(monkeypatch):
    """Keeps `assess` from downloading the default models where PyTorch is installed."""
    monkeypatch.setitem(sys.modules, "torch", None)


@pytest.fixture
def heard(monkeypatch, without_torch):
    """What a scripted judge hears in each turn. No other model runs."""
    texts = []

    def scripted(function, *_):
        if function != "judge:transcribe":
            raise Skip("not run\nin this test")
        return texts

    monkeypatch.setattr(assessment, "apart", scripted)
    return texts


def test_importing_loads_no_model_library():
    code = "import sys, antiphon.metrics.quality; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "antiphon.metrics.quality" in loaded
    assert not loaded & {"torch", "transformers", "onnxruntime", "librosa", "jiwer", "speechmos"}


def test_repetition_matches_the_worked_example():
    replies = ["a b a b", "a b c"]
    scores = [measure(replies) for measure in (repetition.self_bleu2, repetition.auto_bleu2, repetition.vert)]
    assert [round(score, 2) for score in scores] == [49.28, 40.82, 44.85]


@pytest.mark.parametrize("reply, score", [("no no no", 0), ("no", 0), ("no no no no", 81.65), ("a b A B", 0)])
def test_auto_bleu_counts_only_exact_repeats_that_do_not_overlap(reply, score):
    assert round(repetition.auto_bleu2([reply]), 2) == score


@pytest.mark.parametrize(
    "replies, score",
    [(["a b", "a b"], 100), (["a b", "b a"], 0), (["a", "a"], 0), (["a b a b", "a b", "a b"], 80.27)],
)
def test_self_bleu_clips_to_the_best_single_other_reply(replies, score):
    assert round(repetition.self_bleu2(replies), 2) == score


def test_error_rates_ignore_spelling_and_pool_their_edits():
    assert error_rates(["Mr. Grey's colour is twenty-one."], ["mister grey's color is 21"]) == (0, 0)
    assert error_rates(["red cat sat", "dog"], ["red cat sat", "dig"]) == pytest.approx((25, 100 / 14))
    assert error_rates(["cat", ""], ["red dog", "sat"])[0] == 300


def test_each_reply_gets_what_it_answers():
    turns = [Turn(side, 0, 1, text) for side, text in [("agent", "Hi"), ("user", "a"), ("user", "b\nc"), ("agent", "")]]
    assert exchanges([*turns, Turn("agent", 0, 1, " Yes")]) == [
        Exchange((), "", "Hi"),
        Exchange(("Hi", "a", "b c"), "a b c", "Yes"),
    ]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_clips_come_from_the_turns_own_side_and_time(tmp_path, rate):
    ramp = np.linspace(0, 0.5, 5 * rate)
    turns = [Turn("user", 1, 2, ""), Turn("agent", 1.5, 3, "")]
    found = dict(clips(record(tmp_path, ramp, -ramp, rate), turns))
    assert [found[index].rate for index in (0, 1)] == [RATE, RATE]
    assert [found[index].seconds - 2 * MARGIN_S for index in (0, 1)] == pytest.approx([1, 1.5], abs=0.01)
    assert [found[index].samples.mean() for index in (0, 1)] == pytest.approx([0.15, -0.225], abs=0.002)


def test_a_long_turn_is_cut_in_a_pause_and_loses_nothing(tmp_path):
    speech = join([noise(21), noise(0.4, 0.001), noise(38.6)])
    pieces = [clip for _, clip in clips(record(tmp_path, speech, speech), [Turn("user", 0, 60, "")])]
    assert 21 < pieces[0].seconds < 21.4
    assert max(piece.seconds for piece in pieces) <= MAX_SECONDS
    np.testing.assert_allclose(join(piece.samples for piece in pieces), speech, atol=1e-4)


def test_close_turns_do_not_share_audio(recording):
    found = clips(recording, [Turn("user", 0, 2, ""), Turn("user", 2.05, 4, "")])
    assert sum(clip.seconds for _, clip in found) == pytest.approx(4)


@pytest.mark.parametrize("start, end", [(0, 1), (3, 3), (9, 10)], ids=["silent", "empty", "past the end"])
def test_a_turn_without_sound_is_not_rated(tmp_path, start, end):
    sound = join([np.zeros(2 * RATE), noise(2)])
    with pytest.raises(Skip, match="no sound"):
        mean_over_turns(record(tmp_path, sound, sound), [Turn("agent", start, end, "")], lambda _: [1])


def test_the_judge_is_the_truth_for_the_user_and_the_text_for_the_agent(recording, heard):
    heard += ["red cat sat down", "red cat sat down"]
    scores = assess(recording, talk("red cat", "red cat"), reference="Red cat, sat!", options=OPTIONS).scores
    assert [scores[name] for name in ("asr_wer[judge]", "tts_wer[judge]")] == [50, 100]
    assert scores["asr_wer"] == pytest.approx(100 / 3)


def test_unknown_replies_take_the_judges_words_but_get_no_error_rate(recording, heard):
    heard += ["one", "a b a b", "two", "a b c"]
    quality = assess(recording, talk("", "", "", ""), reference="one two", options=OPTIONS)
    assert round(quality.scores["vert"], 2) == 44.85
    assert all("no transcript" in quality.skipped[name] for name in ("asr_wer", "asr_cer[judge]", "tts_wer[judge]"))


def test_what_is_missing_is_skipped_with_its_reason(recording, heard, monkeypatch):
    monkeypatch.setitem(sys.modules, "speechmos", None)
    heard += ["Hello", "a b a b"]
    quality = assess(recording, talk("Hello", "a b a b"), reference="Hello", options=OPTIONS)
    assert quality.scores["asr_wer"] == quality.scores["tts_cer[judge]"] == 0
    assert quality.skipped["plcmos"] == "needs speechmos: pip install -e '.[quality]'"
    assert "pip install -e '.[quality-torch]'" in quality.skipped["perplexity"]
    assert "two replies" in quality.skipped["vert"]


def test_a_call_without_turns_has_reasons_for_every_score(recording, heard):
    empty = assess(recording, [], reference="", options=OPTIONS)
    heard += ["Hello", "Hi"]
    spoken = assess(recording, talk("Hello", "Hi"), reference="...", options=OPTIONS)
    assert not empty.scores and set(empty.skipped) == {*spoken.scores, *spoken.skipped}
    assert "no words" in spoken.skipped["asr_wer"]


def test_a_judge_that_cannot_load_is_named(recording, tmp_path):
    with pytest.raises(Skip, match=r"cannot prepare the model .*the folder has no"):
        apart("judge:transcribe", recording, talk("Hello"), str(tmp_path), tmp_path / "cache")


def test_a_process_that_dies_costs_one_measure():
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    with pytest.raises(Skip, match="died"):
        apart("judge:transcribe", Fatal())


def test_plcmos_gives_the_same_score_twice(recording):
    first, second = (apart("onnx_opinions:rate_plcmos", recording, talk("", "")) for _ in range(2))
    assert first == second and 1 <= first[0] <= 5


@pytest.mark.models
@pytest.mark.timeout(1800)  # the first run downloads and converts
def test_real_models_score_speech_in_a_process_that_has_run_silero(tmp_path, without_torch):
    Silero()
    sentence, judge = "The train leaves in the morning.", "openai/whisper-base"
    (spoken,) = recite_all([sentence], Settings().menu.voices[0], Settings().machine)
    path = record(tmp_path, spoken.samples, spoken.samples, spoken.rate)
    turns = [Turn("user", 0, spoken.seconds, "The train leaves."), Turn("agent", 0, spoken.seconds, sentence)]
    scores = assess(path, turns, reference=None, options=replace(OPTIONS, judges=(judge,))).scores
    assert scores[f"tts_wer[{judge}]"] < 20 and 50 <= scores[f"asr_wer[{judge}]"] < 70
    assert all(1.8 < scores[name] <= 5 for name in ("dnsmos_overall", "dnsmos_p808", "plcmos"))


@pytest.fixture
def torch():
    pytest.importorskip("transformers")
    return pytest.importorskip("torch")


def test_utmos_loads_from_a_hub_folder_despite_the_installed_speechmos(torch, recording, tmp_path):
    (package := tmp_path / "speechmos" / "utmos22").mkdir(parents=True)
    (package / "model.py").write_text("def predict(wave, sr):\n    return wave.new_tensor([wave.shape[1] / sr])")
    (tmp_path / "hubconf.py").write_text(
        "from speechmos.utmos22.model import predict\ndef utmos22_strong():\n    return predict"
    )
    scores = apart("hub_opinions:rate_utmos", recording, [Turn("agent", 1, 3, "")], str(tmp_path))
    assert scores == pytest.approx([2 + 2 * MARGIN_S])


def test_ssqa_loads_from_a_hub_folder(torch, recording, tmp_path):
    from antiphon.metrics.quality.hub_opinions import rate_ssqa

    replies = [Turn("agent", 1, 3, "")]
    with pytest.raises(ModelError, match=r"cannot load .*hubconf"):
        rate_ssqa(recording, replies, str(tmp_path))
    with pytest.raises(ModelError, match="neither a folder"):
        rate_ssqa(recording, replies, "models/absent")
    (tmp_path / "hubconf.py").write_text(
        "class default:\n    def predict(self, wav_path=None, wav=None):\n        return len(wav) / 16000"
    )
    assert rate_ssqa(recording, replies, str(tmp_path)) == pytest.approx([2 + 2 * MARGIN_S])


def tiny_model(folder, kind, config):
    """A model with random weights, in which the letters a to e are the tokens 1 to 5, and 0 begins and ends a text."""
    import tokenizers
    import transformers

    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate("#abcde")}, "#"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "#", "eos_token": "#"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    transformers.set_seed(0)
    sizes = {"vocab_size": 6, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = kind(config(**sizes, max_position_embeddings=8, initializer_range=0.5)).eval()
    model.save_pretrained(folder)
    return model


def test_perplexities_cover_the_reply_alone(torch, tmp_path):
    from transformers import GPT2Config, GPT2LMHeadModel

    from antiphon.metrics.quality.language import dialogue_perplexity, perplexity

    model, name = tiny_model(tmp_path, GPT2LMHeadModel, GPT2Config), str(tmp_path)

    def expected(given, scored):
        loss = model(torch.tensor([given + scored]), labels=torch.tensor([[-100] * len(given) + scored])).loss
        return pytest.approx(math.exp(loss.item()), rel=1e-4)

    exchange = Exchange((), "a b", "c d")
    assert perplexity(name, [exchange]) == expected([0], [3, 4])
    assert perplexity(name, [replace(exchange, reply="e " * 20)]) == expected([0], [5] * 7)
    assert dialogue_perplexity(name, [exchange]) == expected([1, 2, 0], [3, 4, 0])
    long_turn = replace(exchange, prompt="e " * 20 + "a b")
    assert dialogue_perplexity(name, [long_turn]) == expected([5, 5, 1, 2, 0], [3, 4, 0])


def test_similarity_keeps_the_most_recent_turns(torch, tmp_path):
    from transformers import BertConfig, BertModel

    from antiphon.metrics.quality.language import bert_similarity

    tiny_model(tmp_path, BertModel, BertConfig)
    recent, old = "a b c d a b c d", "e " * 8
    assert bert_similarity(str(tmp_path), [Exchange((old, recent), "", recent)]) == pytest.approx(100)
    assert bert_similarity(str(tmp_path), [Exchange((recent, old), "", recent)]) < 99
