"""Writes ONNX graphs straight from a publisher's safetensors, so that converting a model needs no torch."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that most checkpoints are stored in)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors import safe_open

from antiphon.engines.models.quantise import Blocks

FLOAT, INT32, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT32, onnx.TensorProto.INT64
RUNTIME_OPS = {
    "GatherBlockQuantized",
    "GroupQueryAttention",
    "MatMulNBits",
    "MultiHeadAttention",
    "DynamicQuantizeMatMul",
    "QuickGelu",
}
PAGE = 1 << 16  # ONNX Runtime maps a weight into memory, instead of copying it, when it is aligned

Operand = str | NDArray[Any]


class Checkpoint(ExitStack):
    """The tensors of a model folder, read one at a time."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        shards = [self.enter_context(safe_open(path, "numpy")) for path in sorted(folder.glob("*.safetensors"))]
        self._shards = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._shards

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._shards[name].get_tensor(name), np.float32)


class Graph:
    """One ONNX file and its weights, which go to disk as they are added."""

    def __init__(self, path: Path) -> None:
        self._path, self._weights_path = path, path.with_suffix(".weights")
        self._graph = onnx.GraphProto(name=path.stem)

    def __enter__(self) -> Self:
        self._weights = self._weights_path.open("wb")
        return self

    def __exit__(self, *_: object) -> None:
        self._weights.close()
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(self._graph, opset_imports=opsets, ir_version=10), self._path)

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, kind: int = FLOAT) -> None:
        if value != name:
            self.node("Identity", [value], [name])
        self._graph.output.append(helper.make_tensor_value_info(name, kind, None))

    def constant(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, f"weight{len(self._graph.initializer)}")
        if array.nbytes >= PAGE:
            offset = self._weights.seek(-self._weights.tell() % PAGE, 1)
            length = self._weights.write(tensor.raw_data)
            onnx.external_data_helper.set_external_data(tensor, self._weights_path.name, offset, length)
            tensor.ClearField("raw_data")
        self._graph.initializer.append(tensor)
        return tensor.name

    def node(self, op: str, operands: Sequence[Operand], outputs: Sequence[str], **attributes: Any) -> None:
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        domain = "com.microsoft" if op in RUNTIME_OPS else ""
        self._graph.node.append(helper.make_node(op, inputs, outputs, outputs[0], domain=domain, **attributes))

    def __call__(self, op: str, *operands: Operand, **attributes: Any) -> str:
        name = f"{op}{len(self._graph.node)}"
        self.node(op, operands, [name], **attributes)
        return name

    def embed(self, tokens: str, table: Blocks) -> str:
        rows = table.packed.reshape(table.rows, -1)
        return self("GatherBlockQuantized", rows, tokens, table.scales, bits=table.bits, block_size=table.block)

    def linear(self, x: str, weight: Blocks, bias: Operand = "") -> str:
        # Accuracy level 4 quantises the activations too, block by block, and multiplies in int8.
        shape: Mapping[str, int] = {"N": weight.rows, "K": weight.columns, "block_size": weight.block}
        return self(
            "MatMulNBits", x, weight.packed, weight.scales, "", "", bias, bits=weight.bits, accuracy_level=4, **shape
        )

    def wide_linear(self, x: str, weight: NDArray[np.float32], bias: Operand = "") -> str:
        """Twice as fast as `linear` on hundreds of rows, but with one scale for all the activations."""
        # Seven bits: without VNNI, a product of eight-bit values saturates the processor's 16-bit sums.
        scales = np.abs(weight).max(1).clip(1e-12) / 63
        return self("DynamicQuantizeMatMul", x, np.rint(weight.T / scales).astype(np.int8), scales, "", bias)
