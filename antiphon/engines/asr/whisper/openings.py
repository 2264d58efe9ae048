"""What the encoder made of the turns in progress, so that the next pass over one need not start from its beginning."""

import threading
import time
from dataclasses import dataclass, field, replace

import numpy as np

from antiphon.audio import Samples
from antiphon.engines.models.runtime import Arrays

STALE_S = 3.0  # longer than any pause inside a turn


@dataclass(frozen=True, eq=False)
class Opening:
    samples: Samples  # all that the encoder had heard
    places: int  # that are kept: the last ones had heard too little of what follows them
    arrays: Arrays
    made: float = field(default_factory=time.monotonic)

    @property
    def bytes(self) -> int:
        return self.samples.nbytes + sum(array.nbytes for array in self.arrays.values())

    def opens(self, samples: Samples) -> bool:
        """Every sample must match, so nothing of one caller's speech can reach another's transcript."""
        return np.array_equal(self.samples, samples[: len(self.samples)])


class Openings:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._kept: list[Opening] = []
        self._changing = threading.Lock()

    def find(self, samples: Samples, most_new: float) -> Opening | None:
        """One that these samples continue, by no more than this many."""
        near = (opening for opening in self._kept if len(samples) - len(opening.samples) <= most_new)
        return next((opening for opening in near if opening.opens(samples)), None)

    def add(self, new: Opening) -> None:
        """It takes the place of the one that it continues, and of the oldest if there is no room."""
        if new.bytes > self._max_bytes:
            return
        new = replace(new, arrays={name: view.copy() for name, view in new.arrays.items()})
        with self._changing:
            kept = [*(old for old in self._kept if new.made - old.made < STALE_S and not old.opens(new.samples)), new]
            while sum(opening.bytes for opening in kept) > self._max_bytes:
                del kept[0]
            self._kept = kept
