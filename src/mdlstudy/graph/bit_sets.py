"""Sets of variable indices as bit sets: Python integers, or arrays of 64-bit words for kernels."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.intrinsics import count_trailing_zeros


@lru_cache(maxsize=1 << 16)
def get_set_bits(bit_set: int) -> tuple[int, ...]:
    """Return the indices of the set bits of `bit_set`, in ascending order."""
    indices = []
    while bit_set:
        indices.append((bit_set & -bit_set).bit_length() - 1)
        bit_set &= bit_set - 1
    return tuple(indices)


def to_bit_set(indices: Iterable[int]) -> int:
    """Return the integer whose set bits are `indices`."""
    bit_set = 0
    for index in indices:
        bit_set |= 1 << int(index)
    return bit_set


def count_words(bit_count: int) -> int:
    """Count the 64-bit words that hold `bit_count` bits."""
    return (bit_count + 63) // 64


def join_words(words: WordArray) -> int:
    """Convert a bit set in `words`, least significant first, to a Python integer."""
    return int.from_bytes(words.tobytes(), "little")


def count_subset_configurations(arities: Iterable[int]) -> FloatArray:
    """Count the configurations of every subset, indexed by its bit set. Floats cannot overflow."""
    counts = np.ones(1)
    for arity in arities:
        counts = np.concatenate([counts, counts * arity])
    return counts


@kernel
def unpack_bits(words: WordArray, indices: IntArray) -> int:
    """Write the set bits of `words` to `indices` in ascending order, and return their count."""
    bit_count = 0
    for word_index in range(len(words)):
        word = words[word_index]
        while word:
            indices[bit_count] = 64 * word_index + count_trailing_zeros(word)
            bit_count += 1
            word &= word - np.uint64(1)
    return bit_count
