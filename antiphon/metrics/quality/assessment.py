"""Which measures a call gets, and from which of its turns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from antiphon.errors import describe
from antiphon.languages import ENGLISH
from antiphon.metrics.quality import repetition
from antiphon.metrics.quality.edits import error_rates
from antiphon.metrics.quality.running import Skip, apart, require
from antiphon.metrics.quality.turns import Exchange, Turn, exchanges, main_language
from antiphon.timeline import Side

JUDGE = "openai/whisper-small"
FLUENCY_MODEL = "openai-community/gpt2"
SIMILARITY_MODEL = "google-bert/bert-base-uncased"
DIALOGUE_MODEL = "microsoft/DialoGPT-medium"
UTMOS, UTMOS_NEEDS = "tarepan/SpeechMOS:v1.2.0", ("torchaudio",)
SSQA, SSQA_NEEDS = "unilight/sheet:v0.1.0", ("torchaudio", "s3prl", "h5py")

_STAGES: dict[Side, str] = {"user": "asr", "agent": "tts"}


@dataclass(frozen=True)
class QualityOptions:
    """An empty or `None` choice means the default."""

    judges: tuple[str, ...]
    utmos: str | None
    ssqa: str | None
    dialogue_model: str | None
    cache: Path


@dataclass(frozen=True)
class Quality:
    scores: dict[str, float]
    skipped: dict[str, str]  # the reason, in one line, for each score that is absent


def assess(recording: Path, turns: Sequence[Turn], *, reference: str | None, options: QualityOptions) -> Quality:
    """Score a stereo recording, user left and agent right. `reference` is all that the user really said."""
    quality, turns = Quality({}, {}), sorted(turns, key=lambda turn: turn.start)
    if reference is not None:
        _attempt(quality, ["asr_wer", "asr_cer"], partial(_against_reference, reference, turns))
    sound, transcripts = assess_sound(recording, turns, options)
    worded = turns
    for heard in transcripts.values():
        worded = [replace(turn, text=turn.text or text) for turn, text in zip(worded, heard, strict=True)]
    for part in (sound, assess_replies(exchanges(worded), options.dialogue_model, main_language(turns))):
        quality.scores.update(part.scores)
        quality.skipped.update(part.skipped)
    return quality


def assess_sound(
    recording: Path, turns: Sequence[Turn], options: QualityOptions
) -> tuple[Quality, dict[str, list[str]]]:
    """The scores that need audio, and what each judge heard in each turn. The turns must be in order of their start."""
    quality, transcripts = Quality({}, {}), {}
    for judge in dict.fromkeys(options.judges or [JUDGE]):
        if heard := _judge(quality, judge, recording, turns, options.cache):
            transcripts[judge] = heard
    _rate_voice(quality, recording, [turn for turn in turns if turn.side == "agent"], options)
    return quality, transcripts


def _attempt(quality: Quality, names: Sequence[str], measure: Callable[[], Sequence[float]]) -> None:
    try:
        values = measure()
        if not all(map(math.isfinite, values)):
            raise Skip("the model's score is not a finite number")
        quality.scores.update(zip(names, values, strict=True))
    except Exception as error:
        _skip(quality, names, error)


def _skip(quality: Quality, names: Sequence[str], error: Exception) -> None:
    quality.skipped.update(dict.fromkeys(names, describe(error).strip().partition("\n")[0]))


def _against_reference(reference: str, turns: Sequence[Turn]) -> Sequence[float]:
    transcripts = [turn.text for turn in turns if turn.side == "user" and turn.text]
    if not transcripts:
        raise Skip("the user's turns have no transcript to check")
    return error_rates([reference], [" ".join(transcripts)], main_language(turns))


def _judge(quality: Quality, judge: str, recording: Path, turns: Sequence[Turn], cache: Path) -> list[str]:
    """Score both sides against one recogniser. Returns what it heard in each turn, or nothing if it failed."""
    names = {side: [f"{stage}_wer[{judge}]", f"{stage}_cer[{judge}]"] for side, stage in _STAGES.items()}
    try:
        if not turns:
            raise Skip("the call has no turns")
        heard: list[str] = apart("judge:transcribe", recording, turns, judge, cache)
    except Exception as error:
        _skip(quality, names["user"] + names["agent"], error)
        return []
    for side in names:
        _attempt(quality, names[side], partial(_against_judge, side, turns, heard))
    return heard


def _against_judge(side: Side, turns: Sequence[Turn], heard: Sequence[str]) -> Sequence[float]:
    known = [index for index, turn in enumerate(turns) if turn.side == side and turn.text]
    if not known:
        raise Skip(f"the {side}'s turns have no transcript to check")
    live, judged = [turns[index].text for index in known], [heard[index] for index in known]
    # The judge is the truth about what the user said; the reply's text is the truth about what the agent should say.
    truths, attempts = (judged, live) if side == "user" else (live, judged)
    return error_rates(truths, attempts, main_language(turns))


def _rate_voice(quality: Quality, recording: Path, replies: Sequence[Turn], options: QualityOptions) -> None:
    def rate(function: str, needs: Sequence[str], *source: str) -> Sequence[float]:
        if not replies:
            raise Skip("the agent never spoke")
        require(*needs)
        scores: Sequence[float] = apart(function, recording, replies, *source)
        return scores

    speechmos = ["speechmos", "librosa", "requests"]
    utmos = ["torch", *(() if options.utmos else UTMOS_NEEDS)]
    ssqa = ["torch", *(() if options.ssqa else SSQA_NEEDS)]
    _attempt(quality, ["dnsmos_overall", "dnsmos_p808"], partial(rate, "onnx_opinions:rate_dnsmos", speechmos))
    _attempt(quality, ["plcmos"], partial(rate, "onnx_opinions:rate_plcmos", speechmos))
    _attempt(quality, ["utmos"], partial(rate, "hub_opinions:rate_utmos", utmos, options.utmos or UTMOS))
    _attempt(quality, ["ssqa"], partial(rate, "hub_opinions:rate_ssqa", ssqa, options.ssqa or SSQA))


def assess_replies(spoken: Sequence[Exchange], dialogue_model: str | None, language: str) -> Quality:
    """The scores that need only text."""
    quality = Quality({}, {})

    def rate(function: str, model: str, chosen: Sequence[Exchange], lack: str) -> Sequence[float]:
        if not chosen:
            raise Skip(lack if spoken else repetition.NO_REPLY)
        if language != ENGLISH and model != dialogue_model:
            raise Skip(f"the model knows English alone, and the call's language is {language}")
        require("torch", "transformers")
        return [apart(f"language:{function}", model, chosen)]

    replies = [exchange.reply for exchange in spoken]
    _attempt(quality, ["self_bleu2"], lambda: [repetition.self_bleu2(replies)])
    _attempt(quality, ["auto_bleu2"], lambda: [repetition.auto_bleu2(replies)])
    _attempt(quality, ["vert"], lambda: [repetition.vert(replies)])
    following = [exchange for exchange in spoken if exchange.history]
    answers = [exchange for exchange in spoken if exchange.prompt]
    for name, model, chosen, lack in [
        ("perplexity", FLUENCY_MODEL, spoken, repetition.NO_REPLY),
        ("bert_similarity", SIMILARITY_MODEL, following, "no reply follows a turn with words"),
        ("dialogue_perplexity", dialogue_model or DIALOGUE_MODEL, answers, "no reply follows a user's turn with words"),
    ]:
        _attempt(quality, [name], partial(rate, name, model, chosen, lack))
    return quality
