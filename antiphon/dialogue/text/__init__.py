"""Turns a language model's streamed text into words for a voice. No I/O and no clock."""

from antiphon.dialogue.text.words import Break, Word, WordSplitter, split_words

__all__ = ["Break", "Word", "WordSplitter", "split_words"]
