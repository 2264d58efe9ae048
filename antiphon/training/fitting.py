"""Fits the head, and judges it on each recorded source with that source left out."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from antiphon.engines.turn.head import SLOTS, Weights, features
from antiphon.errors import InputError
from antiphon.training.examples import Example
from antiphon.training.speech import SYNTHETIC

# How large each kind of feature is made before the fit, which sets how hard its weights are held down.
SOUND_SCALE, TEXT_SCALE = 0.05, 0.3
PASSING_SHARE = 0.7


def fit_and_report(examples: Sequence[Example], out: Path) -> None:
    table = np.array([features(example.transcript) for example in examples])
    kinds, sources = np.array([[example.kind, example.source] for example in examples]).T
    ends = kinds == "end"
    # A pause after a whole sentence sounds like an end because it could be one; the words must decide those.
    usable = np.array([example.kind != "natural" or not example.whole_sentence for example in examples])
    _fit(table[usable], ends[usable]).save(out / "head.npz")
    print(f"Wrote {out / 'head.npz'} from {usable.sum()} examples.")
    print(f"Each source under a head that never saw it. Pauses taken for an end when {PASSING_SHARE:.0%} of ends pass:")
    for source in sorted(set(sources) - {SYNTHETIC}):
        held_out = sources == source
        if not (usable & ~held_out).any():
            continue
        weights = _fit(table[usable & ~held_out], ends[usable & ~held_out])
        weights.save(out / "without-{}.npz".format(re.sub(r"\W+", "-", source)))
        print(f"  {source:<40}{_describe(weights.probability(table[held_out]), kinds[held_out])}")


def _fit(table: NDArray[np.float32], ends: NDArray[np.bool_]) -> Weights:
    if ends.all() or not ends.any():
        raise InputError("training needs both finished turns and pauses inside turns")
    centre = np.concatenate([table[:, :-SLOTS].mean(0), np.zeros(SLOTS)], dtype=np.float32)
    scale = np.concatenate(
        [SOUND_SCALE / (table[:, :-SLOTS].std(0) + 1e-6), np.full(SLOTS, TEXT_SCALE)], dtype=np.float32
    )
    model = LogisticRegression(max_iter=500).fit((table - centre) * scale, ends)
    slopes = model.coef_[0] * scale
    return Weights(slopes, float(model.intercept_[0] - slopes @ centre))


def _describe(scores: NDArray[np.float64], kinds: NDArray[np.str_]) -> str:
    ends = kinds == "end"
    if not ends.any():
        return "no ends"
    threshold = np.quantile(scores[ends], 1 - PASSING_SHARE)
    parts = []
    for kind in ("cut", "natural"):
        if (pauses := kinds == kind).any():
            area = roc_auc_score(ends[ends | pauses], scores[ends | pauses])
            parts.append(f"{kind}: {np.mean(scores[pauses] > threshold):4.0%} of {pauses.sum():3}, AUC {area:.2f}")
    return "   ".join(parts)
