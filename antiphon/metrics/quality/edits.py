"""Word and character error rates, after Whisper's normalisers."""

from collections.abc import Sequence

from antiphon.languages import ENGLISH, joined, spaced
from antiphon.metrics.quality.running import Skip


def error_rates(truths: Sequence[str], attempts: Sequence[str], language: str = ENGLISH) -> tuple[float, float]:
    """WER and CER in percent: the edits of all pairs over the length of all truths, so either can pass 100."""
    import jiwer
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    normaliser = EnglishTextNormalizer() if language == ENGLISH else BasicTextNormalizer(preserve_marks=True)

    def words(text: str) -> list[str]:
        # It leaves one dot of an ellipsis, which would count as a word.
        return [word for word in spaced(normaliser(text)).split() if word.strip(".")]

    expected, got = list(map(words, truths)), list(map(words, attempts))
    if not any(expected):
        raise Skip("the text to compare against has no words")
    wer = jiwer.wer(list(map(" ".join, expected)), list(map(" ".join, got)))
    return 100 * wer, 100 * jiwer.cer(list(map(joined, expected)), list(map(joined, got)))
