"""The converted network, and each call's cache in it."""

import functools
import json
import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from antiphon.engines.llm.stepwise.chat import Model
from antiphon.engines.llm.stepwise.prompt import Template
from antiphon.engines.llm.stepwise.steps import Cache, Logits
from antiphon.engines.models.runtime import Session, brake


def load(folder: Path, history_tokens: int) -> Model:
    config = json.loads((folder / "config.json").read_text())
    cache = functools.partial(InPlaceCache, Session(folder / "model.onnx"))
    return Model(Template(folder, config.get("eos_token_id")), cache, config["max_position_embeddings"], history_tokens)


class InPlaceCache(Cache):
    def __init__(self, session: Session, context: int) -> None:
        super().__init__()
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

    def run(self, new: Sequence[int]) -> Logits:
        total = len(self.tokens) + len(new)
        self._binding.bind_cpu_input("tokens", np.array([new]))
        self._binding.bind_cpu_input("last", np.array([total - 1], np.int32))
        self._binding.bind_cpu_input("total", np.array(total, np.int32))
        self._session.run_with_iobinding(self._binding, brake.get())
        logits: Logits = self._binding.get_outputs()[0].numpy()[0, 0].copy()
        return logits
