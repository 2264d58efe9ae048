"""Word and character error rates, after Whisper's normaliser for English."""

from collections.abc import Sequence

from antiphon.metrics.quality.running import Skip, require


def error_rates(truths: Sequence[str], attempts: Sequence[str]) -> tuple[float, float]:
    """WER and CER in percent: the edits of all pairs over the length of all truths, so either can pass 100."""
    require("jiwer", "whisper_normalizer")
    import jiwer
    from whisper_normalizer.english import EnglishTextNormalizer

    normaliser = EnglishTextNormalizer()

    def normalise(text: str) -> str:
        # It leaves one dot of an ellipsis, which would count as a word.
        return " ".join(word for word in normaliser(text).split() if word.strip("."))

    expected, got = list(map(normalise, truths)), list(map(normalise, attempts))
    if not any(expected):
        raise Skip("the text to compare against has no words")
    return 100 * jiwer.wer(expected, got), 100 * jiwer.cer(expected, got)
