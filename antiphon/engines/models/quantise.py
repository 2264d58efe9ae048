"""Block-wise integer weights, in the layout of ONNX Runtime's MatMulNBits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Blocks:
    packed: NDArray[np.uint8]  # rows, blocks, bytes
    scales: NDArray[np.float32]  # rows, blocks
    bits: int
    block: int

    @property
    def rows(self) -> int:
        return len(self.packed)

    @property
    def columns(self) -> int:
        return self.block * int(self.packed.shape[1])


def quantise(weight: NDArray[np.float32], bits: int, block: int) -> Blocks:
    blocks = weight.reshape(len(weight), -1, block)
    half = 1 << (bits - 1)
    # Each block's largest weight gets the one level that has no mirror image.
    peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
    scales = np.where(peaks == 0, np.float32(1), peaks / -half)
    levels = (np.rint(blocks / scales).clip(-half, half - 1) + half).astype(np.uint8)
    packed = levels[..., 0::2] | levels[..., 1::2] << 4 if bits == 4 else levels
    return Blocks(packed, scales[..., 0], bits, block)
