"""Counts of a family that list only the cells that occur."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import CountArray, FloatArray, IntArray

type Counts = FloatArray | SparseCounts
type _Weights = FloatArray | IntArray | CountArray | None


@dataclass(frozen=True, eq=False)
class SparseCounts:
    """The positive cells of an array of counts, with the array's `shape`, `+`, `/` and `sum`."""

    shape: tuple[int, ...]
    cells: IntArray  # ascending indices into the flat array
    values: FloatArray

    def __add__(self, other: Counts) -> SparseCounts:
        assert isinstance(other, SparseCounts)
        cells = np.concatenate([self.cells, other.cells])
        return sum_sparse_cells(self.shape, cells, np.concatenate([self.values, other.values]))

    __radd__ = __add__  # so that the sum of two `Counts` has a type

    def __truediv__(self, divisor: float) -> SparseCounts:
        return SparseCounts(self.shape, self.cells, self.values / divisor)

    def sum(self, axis: int) -> Counts:
        """Sum over `axis`. The result is dense if its shape is small."""
        shape = list(self.shape)
        coordinates = list(np.unravel_index(self.cells, shape))
        del shape[axis]
        del coordinates[axis]
        return count_cells(shape, np.ravel_multi_index(coordinates, shape), self.values)

    def sum_rows(self) -> SparseCounts:
        """Return the total of each parent configuration: the sum over the last axis."""
        return sum_sparse_cells(self.shape[:-1], self.cells // self.shape[-1], self.values)

    def take(self, cells: IntArray) -> FloatArray:
        """Return the count in each of the flat `cells`."""
        if not len(self.cells):
            return np.zeros(cells.shape)
        indices = self.cells.searchsorted(cells)
        is_listed = self.cells.take(indices, mode="clip") == cells
        return self.values.take(indices, mode="clip") * is_listed

    def to_dense(self) -> FloatArray:
        """Return the full array."""
        counts = np.zeros(self.shape)
        counts.put(self.cells, self.values)
        return counts


def are_counts_equal(first: Counts, second: Counts) -> bool:
    """Test whether two counts have the same shape and the same cells."""
    if first is second or first.shape != second.shape:
        return first is second
    if isinstance(first, SparseCounts) and isinstance(second, SparseCounts):
        has_same_cells = np.array_equal(first.cells, second.cells)
        return has_same_cells and np.array_equal(first.values, second.values)
    return bool(np.all(first == second))


def count_cells(shape: Sequence[int], cells: IntArray, weights: _Weights) -> Counts:
    """Sum the `weights` of the flat `cells`, sparsely if `shape` calls for that."""
    if limits.is_sparse_shape(shape):
        return sum_sparse_cells(shape, cells, weights)
    return np.bincount(cells, weights, prod(shape)).astype(np.float64, copy=False).reshape(shape)


def sum_sparse_cells(shape: Sequence[int], cells: IntArray, weights: _Weights) -> SparseCounts:
    """Sum the `weights` of the flat `cells`, which may repeat and be in any order."""
    distinct_cells, indices = np.unique(cells, return_inverse=True)
    sums = np.bincount(indices, weights).astype(np.float64, copy=False)
    is_positive = sums > 0
    return SparseCounts(tuple(shape), distinct_cells[is_positive], sums[is_positive])
