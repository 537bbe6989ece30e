"""A bitmap index of a dataset, which counts a small table by intersecting bit sets of rows."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, CountArray, IntArray, WordArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.intrinsics import popcount
from mdlstudy._runtime.progress import record_work
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.bit_sets import count_words

MAX_BITMAP_PARENTS = 10
NOT_INDEXED = -1

_STATE_BITS = 4  # of one parent in a packed configuration
_MAX_INDEXED_ARITY = 1 << _STATE_BITS  # above this, a column is smaller than its bitmaps
_STATE_MASK = _MAX_INDEXED_ARITY - 1
_CACHE_LINE_WORDS = 8


class BitmapIndex(NamedTuple):
    """A bit set of rows for each state of each indexed variable."""

    state_bitmaps: WordArray  # shape (total state count, word_count)
    offsets: IntArray  # of each variable's first state in `state_bitmaps`, or NOT_INDEXED
    # Scratch. Entry j has the rows that match the first j parents, so entry 0 has every row.
    prefix_bitmaps: WordArray


def create_bitmap_index(dataset: Dataset, arities: IntArray) -> BitmapIndex:
    """Index the variables of `dataset` that have few states. Weighted rows cannot be indexed."""
    max_arity = _MAX_INDEXED_ARITY if dataset.weights is None else 0
    bitmap_counts = np.where(arities <= max_arity, arities, 0)
    state_count = bitmap_counts.sum()
    bitmaps = _allocate_aligned_bitmaps(
        state_count + MAX_BITMAP_PARENTS + 1, count_words(dataset.row_count)
    )
    index = BitmapIndex(
        state_bitmaps=bitmaps[:state_count],
        offsets=np.where(bitmap_counts, bitmap_counts.cumsum() - bitmap_counts, NOT_INDEXED),
        prefix_bitmaps=bitmaps[state_count:],
    )
    _fill_bitmaps(dataset.codes, index)
    return index


def _allocate_aligned_bitmaps(bitmap_count: int, word_count: int) -> WordArray:
    """Allocate zeroed bitmaps that fill whole cache lines, so that no vector load straddles two."""
    padded_word_count = word_count + -word_count % _CACHE_LINE_WORDS
    total_word_count = bitmap_count * padded_word_count
    buffer = np.zeros(total_word_count + _CACHE_LINE_WORDS, dtype=np.uint64)
    start = -buffer.ctypes.data // buffer.itemsize % _CACHE_LINE_WORDS
    return buffer[start : start + total_word_count].reshape(bitmap_count, padded_word_count)


@kernel
def _fill_bitmaps(codes: CodeArray, index: BitmapIndex) -> None:
    variable_count, row_count = codes.shape
    pending_steps = 0
    for variable in range(variable_count):
        pending_steps = record_work(pending_steps, row_count)
        if index.offsets[variable] != NOT_INDEXED:
            column = codes[variable]
            bitmaps = index.state_bitmaps[index.offsets[variable] :]
            for row in range(row_count):
                bitmaps[column[row], row >> 6] |= np.uint64(1) << np.uint64(row & 63)
    for row in range(row_count):
        index.prefix_bitmaps[0, row >> 6] |= np.uint64(1) << np.uint64(row & 63)


@kernel
def count_by_intersection(
    index: BitmapIndex, arities: IntArray, family: IntArray, cell_counts: CountArray
) -> None:
    """Fill `cell_counts` with the dense table of `family`, whose variables are all in `index`."""
    state_bitmaps, offsets, prefix_bitmaps = index
    word_count = prefix_bitmaps.shape[1]
    parent_count = len(family) - 1
    child = family[-1]
    arity = arities[child]
    configuration = 0  # the parents' states, packed with the first parent in the lowest bits
    first_changed = 0  # the first parent whose state differs from the previous configuration's
    for first_cell in range(0, len(cell_counts), arity):
        for position in range(first_changed, parent_count):
            state = _get_packed_state(configuration, position)
            state_rows = state_bitmaps[offsets[family[position]] + state]
            prefix_rows = prefix_bitmaps[position]
            intersection = prefix_bitmaps[position + 1]
            for word in range(word_count):
                intersection[word] = prefix_rows[word] & state_rows[word]

        configuration_rows = prefix_bitmaps[parent_count]
        remaining_count = 0
        for word in range(word_count):
            remaining_count += popcount(configuration_rows[word])
        for state in range(1, arity):
            count = 0
            if remaining_count:  # most configurations of a large table are empty
                state_rows = state_bitmaps[offsets[child] + state]
                for word in range(word_count):
                    count += popcount(configuration_rows[word] & state_rows[word])
            cell_counts[first_cell + state] = count
            remaining_count -= count
        cell_counts[first_cell] = remaining_count

        # Advance to the next configuration, with the last parent changing fastest.
        first_changed = parent_count - 1
        while first_changed >= 0:
            last_state = arities[family[first_changed]] - 1
            if _get_packed_state(configuration, first_changed) != last_state:
                configuration += 1 << (_STATE_BITS * first_changed)
                break
            configuration &= ~(_STATE_MASK << (_STATE_BITS * first_changed))
            first_changed -= 1


@kernel
def _get_packed_state(configuration: int, position: int) -> int:
    return (configuration >> (_STATE_BITS * position)) & _STATE_MASK
