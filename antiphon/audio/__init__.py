"""Samples that carry their rate, and the signal processing around them."""

from antiphon.audio.samples import Audio, Resampler, Samples, decibels, join

__all__ = ["Audio", "Resampler", "Samples", "decibels", "join"]
