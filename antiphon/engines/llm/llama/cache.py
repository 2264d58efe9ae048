"""One call's view of the shared network: the tokens that it has read, and their keys and values."""

import mmap
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from antiphon.engines.models.runtime import Session, run_options


class Cache:
    def __init__(self, session: Session, context: int) -> None:
        self.tokens: list[int] = []
        self._session = session.native
        self._binding = self._session.io_binding()
        slots = [slot for slot in self._session.get_inputs() if slot.name.startswith("past")]
        _, heads, _, size = slots[0].shape
        # Fresh pages, unlike NumPy's huge ones, take memory only as far as the call has filled them.
        pages = mmap.mmap(-1, len(slots) * heads * context * size * 4, access=mmap.ACCESS_COPY)
        self._buffers = np.frombuffer(pages, np.float32).reshape(len(slots), 1, heads, context, size)
        self._binding.bind_output("logits")
        for slot, buffer in zip(slots, self._buffers, strict=True):
            place = ("cpu", 0, np.float32, buffer.shape, buffer.ctypes.data)
            self._binding.bind_input(slot.name, *place)
            self._binding.bind_output(slot.name.replace("past", "present"), *place)

    def rewind_to_prefix_of(self, tokens: Sequence[int]) -> None:
        shared = next((i for i, (a, b) in enumerate(zip(self.tokens, tokens, strict=False)) if a != b), len(tokens))
        del self.tokens[shared:]

    def extend(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """Read more tokens, and return the logits of the next one. A run that is stopped changes nothing."""
        total = len(self.tokens) + len(tokens)
        self._binding.bind_cpu_input("tokens", np.array([tokens]))
        self._binding.bind_cpu_input("last", np.array([total - 1], np.int32))
        self._binding.bind_cpu_input("total", np.array(total, np.int32))
        self._session.run_with_iobinding(self._binding, run_options)
        self.tokens += tokens
        logits: NDArray[np.float32] = self._binding.get_outputs()[0].numpy()[0, 0].copy()
        return logits
