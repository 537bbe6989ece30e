"""A batch of samples, as bit planes, so that a value of a binary variable takes one bit."""

from collections.abc import Sequence
from math import prod
from typing import IO

import numpy as np

from mdlstudy._runtime.arrays import CodeArray


def write_sample(file: IO[bytes], arities: Sequence[int], codes: CodeArray) -> None:
    """Append `codes`, of shape (variable_count, sample_size), to `file`."""
    for bit_index in range(_count_bit_planes(arities)):
        bit_plane = (codes & (1 << bit_index)) != 0
        file.write(np.packbits(bit_plane, axis=-1).tobytes())


def read_sample(file: IO[bytes], arities: Sequence[int], sample_size: int) -> CodeArray:
    """Read the codes of the next sample in `file`."""
    packed_shape = (_count_bit_planes(arities), len(arities), (sample_size + 7) // 8)
    packed = np.frombuffer(file.read(prod(packed_shape)), dtype=np.uint8).reshape(packed_shape)
    bit_planes = np.unpackbits(packed, axis=-1, count=sample_size)
    codes = bit_planes[0].astype(np.uint16)
    for bit_index in range(1, len(bit_planes)):
        codes |= bit_planes[bit_index].astype(np.uint16) << bit_index
    return codes


def _count_bit_planes(arities: Sequence[int]) -> int:
    return max(1, (max(arities) - 1).bit_length())
