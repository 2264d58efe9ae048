"""Scores for a recorded call's recognition, voice and replies. Offline only; importing this loads no model library."""

from antiphon.metrics.quality.assessment import Quality, QualityOptions, assess
from antiphon.metrics.quality.turns import Turn

__all__ = ["Quality", "QualityOptions", "Turn", "assess"]
