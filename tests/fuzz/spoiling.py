"""Good input, spoilt a little. FUZZ=50 runs fifty times the examples, and new ones each time."""

import copy
import json
import os
import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

MARKS = [*"\0\r\n\t \"'\\,;:=/<>[]{}@%-.~", "\r\n", "é", "²", "٣", "\u2028", "\ufeff", "\\ud800"]
NUMBERS = ["0", "-1", "65536", "4294967296", "1e999", "1e-320", "nan", "9" * 400, "9" * 5000]
ODD_VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 10**400, "", "\ud800", "root"]) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "id"]), inner),
    max_leaves=3,
)
_PIECES = [b"", b"\xff", b"[" * 2000, b"a" * 300, *(text.encode() for text in MARKS + NUMBERS)]


def fuzz(examples, *strategies):
    times = int(os.environ.get("FUZZ", "1"))
    chosen = settings(
        max_examples=examples * times,
        derandomize=times == 1,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    return lambda test: chosen(given(*strategies)(test))


@st.composite
def garbled(draw, *originals):
    """One of them as bytes, with a few of its words, numbers or marks dropped, replaced, repeated or added to."""
    original, rng = draw(st.sampled_from(originals)), draw(st.randoms(use_true_random=True))
    parts = re.findall(rb"(?s)[A-Za-z]+|\d+|.", original if isinstance(original, bytes) else original.encode())
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(parts))
        piece = rng.choice(NUMBERS).encode() if parts[at].isdigit() else rng.choice(_PIECES)
        parts[at] = rng.choice([piece, piece, parts[at] + piece, rng.choice(parts), rng.randbytes(1), b""])
    return b"".join(parts)


def garbled_text(*originals):
    return garbled(*originals).map(lambda data: data.decode(errors="replace"))


@st.composite
def mutated(draw, value):
    """With something odd in the place of one of its parts."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 9)) == 9:
        return draw(ODD_VALUES)
    value = copy.copy(value)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[key] = draw(mutated(value[key]))
    return value


def spoilt_json(*values):
    return st.sampled_from(values).flatmap(mutated).map(json.dumps) | garbled_text(*map(json.dumps, values))


@st.composite
def one_spoilt(draw, values):
    """All of them as JSON, in order."""
    texts, at = list(map(json.dumps, values)), draw(st.integers(0, len(values) - 1))
    texts[at] = draw(spoilt_json(values[at]))
    return texts
