"""The authors' figures for v1. Their repository gives none for v1.5."""

from antiphon.benchmarks.scores import Published

SOURCE = "Full-Duplex-Bench's README (commit 35c6a95), by another recogniser and judge"
_SYSTEMS = ("dGSLM", "Moshi", "Freeze-Omni", "PersonaPlex", "GPT-Realtime", "Gemini 3.1 Flash Live")
_FIGURES = {
    ("pause-synthetic", "takeover"): (0.934, 0.985, 0.642, 0.584, 0.010, 0.022),
    ("pause-candor", "takeover"): (0.935, 0.980, 0.481, 0.662, 0.120, 0.153),
    ("backchannel", "takeover"): (0.691, 1.000, 0.636, 0.327, 0.000, 0.727),
    ("backchannel", "frequency"): (0.015, 0.001, 0.001, 0.025, 0.007, 0.044),
    ("backchannel", "jsd"): (0.934, 0.957, 0.997, 0.649, 0.980, 0.807),
    ("turn-taking", "takeover"): (0.975, 0.941, 0.336, 0.992, 1.000, 1.000),
    ("turn-taking", "latency"): (0.352, 0.265, 0.953, 0.070, 1.470, 0.567),
    ("interruption", "takeover"): (0.917, 1.000, 0.867, 1.000, 0.970, 1.000),
    ("interruption", "rating"): (0.201, 0.765, 3.615, 4.210, 3.850, 3.575),
    ("interruption", "latency"): (2.531, 0.257, 1.409, 0.400, 1.500, 0.337),
}


def published(group: str, measure: str) -> Published:
    return dict(zip(_SYSTEMS, _FIGURES.get((group, measure), ()), strict=False))
