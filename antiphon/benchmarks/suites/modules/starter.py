"""Two English calls, written by a model. The speakers take turns."""

from antiphon.benchmarks.suites.modules.corpus import Segment
from antiphon.benchmarks.suites.modules.sources import Calls

_CALLS = {
    "library": (
        "Good morning, this is the town library. How can I help?",
        "I borrowed a book last month and now I cannot find it.",
        "Do you remember what it was about?",
        "It was a history of the railway, with a green cover.",
        "Somebody brought that one back yesterday, so there is nothing to pay.",
        "That is a relief. When do you close tonight?",
    ),
    "weekend": (
        "Have you made any plans for the weekend?",
        "We might walk along the coast if the weather holds.",
        "Is the path still closed after the storm?",
        "They opened it again last week. Would you like to come?",
        "I would love to. What should I bring?",
        "Just good shoes and something to eat.",
    ),
}


def read() -> Calls:
    return {
        call: [Segment("AB"[place % 2], text) for place, text in enumerate(texts)] for call, texts in _CALLS.items()
    }
