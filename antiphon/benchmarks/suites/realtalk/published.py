"""The paper's figures for speech input."""

from antiphon.benchmarks.suites.realtalk.marking import ACCURACY, CHAT, JGA, SLOT_F1
from antiphon.benchmarks.suites.realtalk.utterances import SUBSETS

SOURCE = "Wang et al., RealTalk-CN (arXiv 2508.10015), tables 4 and 5; chat was judged by GPT-4o mini"

# In the order of the subsets. Chat ends with the average.
_BY_SYSTEM = {
    "Whisper-large-v3 + GPT-4o": {
        ACCURACY: (53.56, 54.83, 59.75, 62.44),
        SLOT_F1: (45.90, 48.81, 38.55, 45.17),
        JGA: (26.09, 31.99, 20.68, 28.52),
        CHAT: (8.92, 9.12, 8.84, 9.12, 9.00),
    },
    "GPT-4o-Audio-mini": {
        ACCURACY: (46.31, 45.04, 48.21, 49.10),
        SLOT_F1: (51.53, 53.65, 43.16, 48.45),
        JGA: (31.93, 38.39, 24.27, 33.10),
        CHAT: (8.66, 8.79, 8.71, 8.77, 8.73),
    },
    "Qwen2-Audio": {
        ACCURACY: (24.76, 18.14, 27.47, 23.09),
        SLOT_F1: (47.67, 52.76, 38.58, 45.69),
        JGA: (30.67, 25.48, 23.78, 32.92),
        CHAT: (7.82, 8.11, 7.85, 8.06, 7.96),
    },
}


def published(measure: str, subset: str | None) -> dict[str, float]:
    """With no subset, the average."""
    place = SUBSETS.index(subset) if subset else len(SUBSETS)
    return {system: row[measure][place] for system, row in _BY_SYSTEM.items() if place < len(row.get(measure, ()))}
