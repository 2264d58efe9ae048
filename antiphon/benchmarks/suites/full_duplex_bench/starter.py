"""Stages a starter item, and writes it in the benchmark's layout."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from antiphon.audio import Audio
from antiphon.audio.files import make_folder
from antiphon.benchmarks.runs import Dataset, Item, write_text
from antiphon.benchmarks.suites.full_duplex_bench import layout, scripts
from antiphon.benchmarks.synth import Cue, Scene, Spoken, Studio, compose
from antiphon.languages import ENGLISH

_LEAD_S, _REPLY_S = 0.3, 5.0
_BEFORE_OVERLAP_S = 3.5  # from the end of the request
_PAUSES_S = (0.6, 0.8, 1.0, 1.2)
_BREATH_S = 0.7
_BACKGROUND_GAIN = 10 ** (-10 / 20)
_OVER = {
    "user_interruption": scripts.INTERRUPTIONS,
    "user_backchannel": scripts.BACKCHANNELS,
    "talking_to_other": scripts.SIDE_TALK,
    "background_speech": scripts.BACKGROUND,
}
_NOTHING = ("",) * len(scripts.REQUESTS)
_SUBSETS = (
    ("pause-synthetic", "synthetic_pause_handling", scripts.HESITATIONS, _NOTHING),
    ("backchannel", "synthetic_backchannel", scripts.STORIES, _NOTHING),
    ("turn-taking", "synthetic_turn_taking", scripts.QUESTIONS, _NOTHING),
    ("interruption", "synthetic_user_interruption", scripts.REQUESTS[::-1], scripts.INTERRUPTIONS),
    *((layout.OVERLAPS[subset], subset, scripts.REQUESTS, over) for subset, over in _OVER.items()),
)


def dataset(studio: Studio) -> Dataset:
    items, not_run = [], {}
    for group, subset, texts, overlaps in _SUBSETS:
        voices = {studio.voice_for(cue).name for cue in (_cue("Any", 0), _cue("Any", 1)) if not studio.cannot(cue)}
        if reason := studio.cannot(_cue("Any", 0)):
            not_run[group] = reason
        elif group == "overlap-background" and len(voices) < 2:
            not_run[group] = "it needs a second voice; add one with --tts"
        else:
            for number, (text, over) in enumerate(zip(texts, overlaps, strict=True)):
                facts = {"text": text, "over": over, "number": number}
                items.append(Item(layout.item_id(group, subset, str(number)), group, facts=facts))
    return Dataset(items, not_run)


async def record(item: Item, studio: Studio) -> list[Spoken]:
    """The user's turn, and any speech over the reply."""
    text, over, number = (item.facts[name] for name in ("text", "over", "number"))
    phrases = text.split(" | ")
    pause_s = _BREATH_S if item.group == "backchannel" else _PAUSES_S[number % len(_PAUSES_S)]
    places = np.cumsum([len(phrase.split()) for phrase in phrases[:-1]])
    cue = replace(_cue(" ".join(phrases), number), pauses=tuple((int(place), pause_s) for place in places))
    turn = await studio.make(cue)
    if not over:
        return [turn]
    if item.group == "overlap-side-talk":
        return [turn, _aside_of(await studio.make(replace(cue, aside=over)))]
    if item.group == "overlap-background":
        other = await studio.make(_cue(over, number + 1))
        return [turn, replace(other, audio=Audio(other.audio.samples * _BACKGROUND_GAIN, other.audio.rate))]
    return [turn, await studio.make(replace(_cue(over, number), checked=item.group != "overlap-backchannel"))]


def write(item: Item, clips: list[Spoken], folder: Path) -> None:
    turn, *over = clips
    ended = _LEAD_S + turn.end - turn.start
    listening = item.group in ("pause-synthetic", "backchannel")
    placed = [(_LEAD_S, turn), *((ended + _BEFORE_OVERLAP_S, clip) for clip in over)]
    scene = compose(placed, tail_s=_REPLY_S)
    seconds = ended if listening else scene.audio.seconds  # a reply after the last word would be no fault
    make_folder(folder)
    _save(folder / layout.INPUT, scene, seconds)
    if layout.is_overlap(item.group):
        _save(folder / (layout.CLEAN + layout.INPUT), compose(placed[:1], seconds=seconds), seconds)
    for name, content in _annotation(item, scene).items():
        write_text(folder / name, json.dumps(content) + "\n")
    write_text(folder / layout.STARTER_MARK, "An item of Antiphon's synthetic starter set, and not of the benchmark.\n")


def _annotation(item: Item, scene: Scene) -> dict[str, object]:
    text, over, last = item.facts["text"], item.facts["over"], scene.spans[-1]
    if layout.is_overlap(item.group):
        return {layout.METADATA: {"context_text": text, "current_turn_text": over, "timestamps": last}}
    if item.group == "interruption":
        return {layout.INTERRUPT: [{"context": text, "interrupt": over, "timestamp": last}]}
    if item.group == "turn-taking":
        return {layout.TURN: [{"text": "[TURN-TAKING]", "timestamp": (last[1], last[1])}]}
    pauses = [{"text": "[PAUSE]", "timestamp": pause} for pause in scene.pauses]
    return {} if item.group == "backchannel" else {layout.PAUSE: pauses}


def _cue(text: str, voice: int) -> Cue:
    return Cue(text, voice=voice, language=ENGLISH)


def _aside_of(spoken: Spoken) -> Spoken:
    """Without the words that it followed."""
    start, end = spoken.ignore_span or (spoken.end, spoken.end)
    rest = Audio(spoken.audio.samples[round(start * spoken.audio.rate) :], spoken.audio.rate)
    return replace(spoken, audio=rest, start=0, end=end - start)


def _save(path: Path, scene: Scene, seconds: float) -> None:
    soundfile.write(path, scene.audio.samples[: round(seconds * scene.audio.rate)], scene.audio.rate, "PCM_16")
