"""Conditional probability tables that are stored in less memory than their cells would take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy.data.sparse_counts import SparseCounts, sum_sparse_cells

type StoredTable = FloatArray | SparseTable | TreeTable


class TreeTable(NamedTuple):
    """A decision tree.

    A node is an offset into `nodes`, or `~leaf_index` for a leaf. `nodes[0]` is the root. At an
    inner node's offset is the position of its parent variable, followed by the node of each branch.
    """

    nodes: IntArray
    leaf_probabilities: FloatArray


def find_leaves(nodes: IntArray, parent_codes: CodeArray) -> IntArray:
    """Return the leaf of each observation in `parent_codes`, which has a row for each parent."""
    observation_shape = parent_codes.shape[1:]
    parent_codes = parent_codes.reshape(len(parent_codes), -1)
    current_nodes = np.full(parent_codes.shape[1], nodes[0])
    rows = np.flatnonzero(current_nodes >= 0)
    while len(rows):
        offsets = current_nodes[rows]
        current_nodes[rows] = nodes[offsets + 1 + parent_codes[nodes[offsets], rows]]
        rows = rows[current_nodes[rows] >= 0]
    return ~current_nodes.reshape(observation_shape)


class LineIndex(NamedTuple):
    """Values at some cells of an array, sorted so that each line along one axis is contiguous."""

    keys: IntArray  # the flat index of each cell, if that axis were the last
    values: FloatArray


@dataclass(frozen=True, eq=False)
class SparseTable:
    """P(x|u) = (c(u,x) + a(x)) / (c(u) + Σa), for `counts` c and positive `pseudocounts` a."""

    counts: SparseCounts
    pseudocounts: FloatArray

    @cached_property
    def row_totals(self) -> SparseCounts:
        """c(u)."""
        return self.counts.sum_rows()

    @cached_property
    def concentration(self) -> float:
        """Σa."""
        return float(self.pseudocounts.sum())

    @property
    def default_probabilities(self) -> FloatArray:
        """The probabilities of a row without counts."""
        return self.pseudocounts / self.concentration

    @cached_property
    def line_indices(self) -> list[LineIndex]:
        """The terms that turn log₂ of `default_probabilities` into log₂ P(x|u).

        Entry 2·axis has those of the cells, and entry 2·axis + 1 those of the rows. The rows have
        no axis for the child, so the last entry has them in their own order.
        """
        counts = self.counts
        totals = self.row_totals
        pseudocounts = self.pseudocounts[counts.cells % counts.shape[-1]]
        cell_terms = np.log2(counts.values + pseudocounts) - np.log2(pseudocounts)
        row_terms = np.log2(self.concentration) - np.log2(totals.values + self.concentration)
        line_indices = []
        for axis in range(len(totals.shape)):
            line_indices.append(_create_line_index(counts, axis, cell_terms))
            line_indices.append(_create_line_index(totals, axis, row_terms))
        line_indices.append(LineIndex(counts.cells, cell_terms))
        line_indices.append(LineIndex(totals.cells, row_terms))
        return line_indices

    def take(self, cells: IntArray) -> FloatArray:
        """Return the probability in each of the flat `cells`."""
        rows, states = np.divmod(cells, len(self.pseudocounts))
        numerators = self.counts.take(cells) + self.pseudocounts[states]
        return numerators / (self.row_totals.take(rows) + self.concentration)

    def permute_states(self, source_states: Sequence[Sequence[int]]) -> SparseTable:
        """Return the table whose state s on each axis is this table's `source_states[axis][s]`."""
        shape = self.counts.shape
        coordinates = zip(source_states, np.unravel_index(self.counts.cells, shape), strict=True)
        new_coordinates = [np.argsort(permutation)[states] for permutation, states in coordinates]
        cells = np.ravel_multi_index(new_coordinates, shape)
        counts = sum_sparse_cells(shape, cells, self.counts.values)
        return SparseTable(counts, self.pseudocounts.take(source_states[-1]))

    def to_dense(self) -> FloatArray:
        """Return a row of probabilities for each parent configuration."""
        table = self.counts.to_dense().reshape(-1, len(self.pseudocounts))
        table += self.pseudocounts
        table /= self.row_totals.to_dense().reshape(-1, 1) + self.concentration
        return table


def _create_line_index(counts: SparseCounts, axis: int, values: FloatArray) -> LineIndex:
    """Sort the `values` at the cells of `counts` by their lines along `axis`."""
    arity = counts.shape[axis]
    stride = prod(counts.shape[axis + 1 :])
    leading_indices, trailing_indices = np.divmod(counts.cells, stride)
    keys = (leading_indices // arity * stride + trailing_indices) * arity + leading_indices % arity
    order = keys.argsort()
    return LineIndex(keys[order], values[order])
