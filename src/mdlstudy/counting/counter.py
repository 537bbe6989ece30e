"""Counts of one family at a time, in memory proportional to the number of rows.

A small table is counted by intersecting bitmaps, a larger one row by row, and one with many more
cells than there are rows by hashing the configurations that occur.
"""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, CountArray, IntArray, WordArray
from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy._runtime.jit.intrinsics import popcount
from mdlstudy.counting.bitmaps import (
    MAX_BITMAP_PARENTS,
    NOT_INDEXED,
    BitmapIndex,
    count_by_intersection,
    create_bitmap_index,
)
from mdlstudy.counting.rows import check_complete, count_dense_table, count_indices, get_row_weights
from mdlstudy.data.dataset import Dataset

_FIBONACCI_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_KEY_RANGE = 2.0**62


class FamilyCounter(NamedTuple):
    """A dataset with buffers for counting. Write a family to `family`, then call `count_family`."""

    codes: CodeArray
    weights: CountArray  # of the rows; empty if each row counts once
    arities: IntArray
    bitmap_index: BitmapIndex
    family: IntArray  # input: the parents, followed by the child

    cell_counts: CountArray  # output: c(u,x)
    configuration_totals: CountArray  # output: c(u)
    cell_by_row: CountArray  # output of `count_family_by_row`: an index in `cell_counts`

    # Further outputs for a sparse table.
    configuration_by_cell: CountArray  # an index in `configuration_totals`
    child_state_by_cell: CountArray
    first_row_by_cell: CountArray

    row_keys: WordArray  # scratch for hashing
    hash_slots: CountArray


class TableLayout(NamedTuple):
    """The part of a counter's output buffers that holds a family's counts."""

    cell_count: int
    configuration_count: int
    is_dense: bool  # every cell, in table order; otherwise the observed cells, in no order


def create_counter(dataset: Dataset) -> FamilyCounter:
    """Create a counter for the families of `dataset`, which must be complete."""
    check_complete(dataset)
    row_count = dataset.row_count
    arities = np.array(dataset.arities)
    max_dense_cells = 4 * row_count + 1024
    return FamilyCounter(
        codes=dataset.codes,
        weights=get_row_weights(dataset),
        arities=arities,
        bitmap_index=create_bitmap_index(dataset, arities),
        family=np.empty(dataset.variable_count, dtype=np.int64),
        cell_counts=np.empty(max_dense_cells, dtype=np.uint32),
        configuration_totals=np.empty(max_dense_cells, dtype=np.uint32),
        cell_by_row=np.empty(row_count, dtype=np.uint32),
        configuration_by_cell=np.empty(row_count, dtype=np.uint32),
        child_state_by_cell=np.empty(row_count, dtype=np.uint32),
        first_row_by_cell=np.empty(row_count, dtype=np.uint32),
        row_keys=np.empty(row_count, dtype=np.uint64),
        hash_slots=np.empty(2 << row_count.bit_length(), dtype=np.uint32),
    )


@kernel
def count_configurations(arities: IntArray, variables: IntArray) -> float:
    """Count the joint configurations of `variables`, as a float since an integer could overflow."""
    configuration_count = 1.0
    for variable in variables:
        configuration_count *= arities[variable]
    return configuration_count


@inlined_kernel
def count_family(counter: FamilyCounter, parent_count: int) -> TableLayout:
    """Fill the `cell_counts` and `configuration_totals` of `counter` by the fastest method."""
    family = counter.family[: parent_count + 1]
    cell_count = count_configurations(counter.arities, family)
    row_count = counter.codes.shape[1]
    # Rough costs of the two methods. They give the same cells, so the choice affects only speed.
    bitmap_cost = cell_count * (row_count / 600 + 12)
    use_bitmaps = parent_count <= MAX_BITMAP_PARENTS and bitmap_cost < row_count
    for variable in family:
        use_bitmaps &= counter.bitmap_index.offsets[variable] != NOT_INDEXED
    if not use_bitmaps:
        return count_family_by_row(counter, parent_count)
    cell_counts = counter.cell_counts[: int(cell_count)]
    count_by_intersection(counter.bitmap_index, counter.arities, family, cell_counts)
    arity = counter.arities[family[parent_count]]
    return _sum_over_child(cell_counts, arity, counter.configuration_totals)


@kernel
def count_family_by_row(counter: FamilyCounter, parent_count: int) -> TableLayout:
    """Fill the `cell_counts`, `configuration_totals` and `cell_by_row` of `counter`."""
    family = counter.family[: parent_count + 1]
    cell_count = count_configurations(counter.arities, family)
    if cell_count > len(counter.cell_counts):
        return _count_sparse_table(counter, parent_count)
    cell_counts = counter.cell_counts[: int(cell_count)]
    count_dense_table(
        counter.codes, counter.weights, counter.arities, family, counter.cell_by_row, cell_counts
    )
    arity = counter.arities[family[parent_count]]
    return _sum_over_child(cell_counts, arity, counter.configuration_totals)


@kernel
def _sum_over_child(cell_counts: CountArray, arity: int, totals: CountArray) -> TableLayout:
    """Fill `totals` from the dense `cell_counts`, and return the layout of both."""
    configuration_count = len(cell_counts) // arity
    for configuration in range(configuration_count):
        totals[configuration] = cell_counts[np.uint64(configuration * arity)]
    for state in range(1, arity):
        for configuration in range(configuration_count):
            totals[configuration] += cell_counts[np.uint64(configuration * arity + state)]
    return TableLayout(len(cell_counts), configuration_count, is_dense=True)


@kernel
def _count_sparse_table(counter: FamilyCounter, parent_count: int) -> TableLayout:
    """Count the observed cells, by hashing a mixed-radix key of each row's states."""
    keys = counter.row_keys
    key_ids = counter.cell_by_row
    first_rows = counter.first_row_by_cell
    keys[:] = 0
    key_range = 1.0
    configuration_count = 0
    for position in range(parent_count + 1):
        variable = counter.family[position]
        arity = np.uint64(counter.arities[variable])
        column = counter.codes[variable]
        # Replace the keys by their ids before they overflow, and once they cover all parents.
        if position == parent_count or key_range * arity > _MAX_KEY_RANGE:
            configuration_count = _factorize_keys(keys, counter.hash_slots, key_ids, first_rows)
            totals = counter.configuration_totals[:configuration_count]
            count_indices(key_ids, counter.weights, totals)
            key_range = float(configuration_count)
            for row in range(len(keys)):
                keys[row] = key_ids[row]
        key_range *= arity
        for row in range(len(keys)):
            keys[row] = keys[row] * arity + column[row]

    cell_count = _factorize_keys(keys, counter.hash_slots, key_ids, first_rows)
    count_indices(key_ids, counter.weights, counter.cell_counts[:cell_count])
    child = counter.family[parent_count]
    child_arity = np.uint64(counter.arities[child])
    child_column = counter.codes[child]
    for cell in range(cell_count):
        counter.configuration_by_cell[cell] = keys[first_rows[cell]] // child_arity
        counter.child_state_by_cell[cell] = child_column[first_rows[cell]]
    return TableLayout(cell_count, configuration_count, is_dense=False)


@kernel
def _factorize_keys(
    keys: WordArray, slots: CountArray, key_ids: CountArray, first_rows: CountArray
) -> int:
    """Number the distinct `keys` in order of appearance, and return their count.

    Fills `key_ids` for each row and `first_rows` for each id. `slots` is a hash table with linear
    probing, in which 0 is an empty slot and any other value is an id plus 1.
    """
    slots[:] = 0
    slot_mask = np.uint64(len(slots) - 1)
    hash_shift = np.uint64(64 - popcount(slot_mask))
    distinct_count = 0
    for row in range(len(keys)):
        slot = (keys[row] * _FIBONACCI_HASH_MULTIPLIER) >> hash_shift
        while slots[slot] and keys[first_rows[slots[slot] - 1]] != keys[row]:
            slot = (slot + np.uint64(1)) & slot_mask
        if not slots[slot]:
            first_rows[distinct_count] = row
            distinct_count += 1
            slots[slot] = distinct_count
        key_ids[row] = slots[slot] - 1
    return distinct_count
