"""The tables of the engines. A figure's name ends with its engine's, so that a plot sets them side by side."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from antiphon.benchmarks.grouping import grouped
from antiphon.benchmarks.scores import Figure, Published, Table, exact, mean, share, times
from antiphon.benchmarks.statistics import Estimate
from antiphon.benchmarks.suites.modules import published
from antiphon.benchmarks.suites.modules.corpus import Facts
from antiphon.benchmarks.suites.modules.listening import listen
from antiphon.benchmarks.suites.modules.results import Tried, Voiced
from antiphon.metrics.quality import Quality, QualityOptions
from antiphon.metrics.quality.assessment import JUDGE, assess_replies
from antiphon.metrics.quality.edits import error_rates
from antiphon.metrics.quality.running import Skip
from antiphon.metrics.quality.turns import Exchange

_OF_TEXT = {
    "self_bleu2": ("Self-BLEU-2", "%"),
    "auto_bleu2": ("Auto-BLEU-2", "%"),
    "vert": ("VERT", "%"),
    "bert_similarity": ("Similarity", "%"),
    "perplexity": ("Perplexity", "per token"),
    "dialogue_perplexity": ("DialoGPT perplexity", "per token"),
}
_OF_SOUND = {
    "dnsmos_overall": ("DNSMOS overall", "of 5"),
    "dnsmos_p808": ("DNSMOS P.808", "of 5"),
    "plcmos": ("PLCMOS", "of 5"),
    "utmos": ("UTMOS", "of 5"),
    "ssqa": ("SSQA", "of 5"),
}


def rates(truth: str, attempt: str, language: str) -> tuple[float, float] | None:
    """None for a truth such as "um", of which the normaliser leaves nothing."""
    with contextlib.suppress(Skip):
        return error_rates([truth], [attempt], language)
    return None


@dataclass
class Scorer:
    folder: Path
    facts: Sequence[Facts]
    tried: Sequence[Tried]
    options: QualityOptions
    seed: int
    not_run: dict[str, str] = field(default_factory=dict)
    _heard: dict[str, list[str]] = field(default_factory=dict)  # of each model that speaks, by the first recogniser

    def tables(self) -> list[Table]:
        voices, seed = self._voices(), self.seed
        tables = [
            Table("Recognisers", self._recognisers(), "Against the corpus's transcripts.", published.SOURCE),
            Table("Language models", self._models(), "A lower VERT is more varied.", published.SOURCE),
            Table("Voices", voices, "Each voice says the first language model's replies.", published.SOURCE),
            Table("Latency", list(_latency(self.tried, seed)), "Wall time for one utterance, with the engine warm."),
        ]
        return [table for table in tables if table.figures]

    def _recognisers(self) -> list[Figure]:
        truths, figures = [facts.text for facts in self.facts], []
        for name in self.tried[0].transcripts:
            heard = [tried.transcripts[name].text for tried in self.tried]
            figures.append(self._errors(name, truths, heard, published.RECOGNISERS))
        return _by_measure(figures)

    def _models(self) -> list[Figure]:
        figures = []
        for name in self.tried[0].replies:
            texts, heard = [], iter(self._heard.get(name, ()))
            for tried in self.tried:
                transcript = next(heard, "") if tried.spoken_replies.get(name) else ""
                texts.append(tried.replies[name].text or transcript)
            exchanges = [
                Exchange([*(said for _, said in facts.history), facts.text], facts.text, text)
                for facts, text in zip(self.facts, texts, strict=True)
                if text
            ]
            quality = assess_replies(exchanges, self.options.dialogue_model, self.tried[0].language)
            own = self._opinions(name, quality, _OF_TEXT, len(exchanges), published.MODELS)
            figures.append([*own, share(f"No words in the reply, {name}", (not text for text in texts))])
        return _by_measure(figures)

    def _voices(self) -> list[Figure]:
        figures = [self._voice(name, [tried.voices[name] for tried in self.tried]) for name in self.tried[0].voices]
        for name in self.tried[0].spoken_replies:
            figures.append(self._voice(name, [tried.spoken_replies[name] for tried in self.tried], own_words=True))
        return _by_measure(figures)

    def _voice(self, name: str, made: Sequence[Voiced | None], *, own_words: bool = False) -> list[Figure]:
        clips, figures = [clip for clip in made if clip], []
        quality, transcripts = listen(self.folder, clips, self.tried[0].language, self.options)
        for judge in dict.fromkeys(self.options.judges or [JUDGE]):
            who = f"{name}, heard by {judge.rpartition('/')[2]}"
            if f"tts_wer[{judge}]" in quality.scores:
                figures += self._errors(who, [clip.text for clip in clips], transcripts[judge], published.VOICES)
            else:
                self.not_run[f"WER and CER, {who}"] = quality.skipped[f"tts_wer[{judge}]"]
        if own_words:
            self._heard[name] = next(iter(transcripts.values()), [])
        figures += self._opinions(name, quality, _OF_SOUND, len(clips), published.VOICES)
        return [*figures, share(f"Nothing to say, {name}", (clip is None for clip in made))]

    def _errors(
        self, name: str, truths: Sequence[str], attempts: Sequence[str], beside: dict[str, Published]
    ) -> list[Figure]:
        language, figures = self.tried[0].language, []
        each = [pair for texts in zip(truths, attempts, strict=True) if (pair := rates(*texts, language))]
        if not each:
            self.not_run[f"WER and CER, {name}"] = "the text to compare against has no words"
            return []
        for place, (measure, pooled) in enumerate(
            zip(("WER", "CER"), error_rates(truths, attempts, language), strict=True)
        ):
            values = (pair[place] for pair in each)
            figures.append(mean(f"{measure}, {name}", values, self.seed, "%", 1, beside.get(measure)))
            figures.append(exact(f"{measure} pooled, {name}", pooled, len(truths), "%", 1))
        return figures

    def _opinions(
        self, name: str, quality: Quality, labels: dict[str, tuple[str, str]], n: int, beside: dict[str, Published]
    ) -> list[Figure]:
        figures = []
        for key, (label, unit) in labels.items():
            if key in quality.scores:
                estimate = Estimate(quality.scores[key], None, None, n)
                figures.append(Figure(f"{label}, {name}", estimate, unit, 2, beside.get(label, {})))
            else:
                self.not_run[f"{label}, {name}"] = quality.skipped[key]
        return figures


def _latency(tried: Sequence[Tried], seed: int) -> Iterator[Figure]:
    for name in tried[0].transcripts:
        yield from times(f"Transcript, {name},", (1000 * each.transcripts[name].took_s for each in tried), seed)
    for name in tried[0].replies:
        replies = [each.replies[name] for each in tried]
        firsts = (1000 * reply.first_s for reply in replies if reply.first_s is not None)
        yield from times(f"Start of the reply, {name},", firsts, seed)
        yield from times(f"Whole reply, {name},", (1000 * reply.took_s for reply in replies), seed)
    for name in tried[0].voices:
        clips = [clip for each in tried if (clip := each.voices[name])]
        yield from times(f"Whole speech, {name},", (1000 * clip.took_s for clip in clips), seed)
        yield mean(f"Real-time factor, {name}", (clip.took_s / clip.seconds for clip in clips), seed, "s/s", 3)


def _by_measure(by_engine: Sequence[Sequence[Figure]]) -> list[Figure]:
    measures = grouped((figure for own in by_engine for figure in own), lambda figure: figure.name.partition(",")[0])
    return [figure for same in measures.values() for figure in same]
