"""Every marginal of a joint distribution at once: 3^n cells for n binary variables.

The table of the variables in bit set S lies at `offsets[S]:offsets[S + 1]`, with the last
variable changing fastest. Counts and true probabilities share this layout, so the true error of
every family is a difference of two sums over it.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CountArray, FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.jit.intrinsics import count_trailing_zeros
from mdlstudy._runtime.progress import record_work
from mdlstudy.counting.logarithms import get_log_table, sum_weighted_logs
from mdlstudy.counting.rows import check_complete, count_dense_table, get_row_weights
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.bit_sets import count_subset_configurations
from mdlstudy.graph.families import Families


class _LatticeLayout(NamedTuple):
    arities: IntArray
    offsets: IntArray  # of each subset's table, followed by the total length


@lru_cache(maxsize=4)
def _get_layout(arities: tuple[int, ...]) -> _LatticeLayout:
    table_ends = count_subset_configurations(arities).cumsum(dtype=np.int64)
    return _LatticeLayout(np.array(arities), np.concatenate([[0], table_ends]))


class CountLattice:
    """The counts of a complete dataset over every subset of its variables."""

    def __init__(self, dataset: Dataset) -> None:
        check_complete(dataset)
        self.max_smoothed_count = dataset.size + max(dataset.arities)  # under Laplace's rule
        self.arities, self.offsets = _get_layout(dataset.arities)
        self.counts = np.empty(self.offsets[-1], dtype=np.uint32)
        weights = get_row_weights(dataset)
        variables = np.arange(dataset.variable_count)
        cell_by_row = np.empty(dataset.row_count, dtype=np.uint32)
        joint = self.counts[self.offsets[-2] :]
        count_dense_table(dataset.codes, weights, self.arities, variables, cell_by_row, joint)
        _fill_marginals(self.counts, self.arities, self.offsets)


class ProbabilityLattice:
    """The marginals of a `joint` distribution over every subset of its variables."""

    def __init__(self, joint: FloatArray, arities: tuple[int, ...]) -> None:
        arity_array, self.offsets = _get_layout(arities)
        self.probabilities = np.empty(self.offsets[-1])
        self.probabilities[self.offsets[-2] :] = joint
        _fill_marginals(self.probabilities, arity_array, self.offsets)
        # Laplace's rule adds 1 to the count of a cell, and the child's arity to a total.
        self.pseudocounts = np.array(sorted({1, *arities}))
        self.pseudocount_index_by_child = np.searchsorted(self.pseudocounts, arity_array)

    @cached_property
    def entropies(self) -> list[float]:
        """The entropy of each subset of the variables, indexed by its bit set."""
        terms = np.log2(np.where(self.probabilities == 0, 1.0, self.probabilities))
        terms *= self.probabilities
        return (-np.add.reduceat(terms, self.offsets[:-1])).tolist()


class _CrossEntropyArrays(NamedTuple):
    probabilities: FloatArray
    counts: CountArray
    offsets: IntArray
    log_table: FloatArray
    pseudocounts: IntArray  # distinct and ascending, so the first is 1
    pseudocount_index_by_child: IntArray
    # Σ P·log(count + pseudocount) by pseudocount index and subset, or NaN until it is needed.
    cached_sums: FloatArray


class LaplaceCrossEntropies:
    """The cross-entropies of tables that Laplace's rule fits to one dataset, under its truth."""

    def __init__(
        self, probability_lattice: ProbabilityLattice, count_lattice: CountLattice
    ) -> None:
        offsets = probability_lattice.offsets
        pseudocounts = probability_lattice.pseudocounts
        cached_sums = np.empty((len(pseudocounts), len(offsets)))
        cached_sums.fill(np.nan)
        self._arrays = _CrossEntropyArrays(
            probabilities=probability_lattice.probabilities,
            counts=count_lattice.counts,
            offsets=offsets,
            log_table=get_log_table(count_lattice.max_smoothed_count),
            pseudocounts=pseudocounts,
            pseudocount_index_by_child=probability_lattice.pseudocount_index_by_child,
            cached_sums=cached_sums,
        )

    def compute(self, families: Families) -> FloatArray:
        """Compute −Σ P(u,x)·log θ(x|u) for each of `families`."""
        bits = np.empty(len(families))
        _compute_cross_entropies(self._arrays, families.children, families.parent_masks, bits)
        return bits


@kernel
def _fill_marginals(cells: FloatArray | CountArray, arities: IntArray, offsets: IntArray) -> None:
    """Fill each subset's table in `cells` from that of a subset with one more variable."""
    full_set = len(offsets) - 2
    for subset in range(full_set - 1, -1, -1):
        # Summing out the first absent variable leaves the longest runs of adjacent cells.
        summed_variable = count_trailing_zeros(~subset)
        earlier_variables = (1 << summed_variable) - 1
        run_count = offsets[earlier_variables + 1] - offsets[earlier_variables]
        run_length = (offsets[subset + 1] - offsets[subset]) // run_count
        source_start = offsets[subset | (1 << summed_variable)]
        target_start = offsets[subset]
        for _ in range(run_count):
            target = cells[target_start : target_start + run_length]
            source = cells[source_start : source_start + run_length]
            for index in range(run_length):
                target[index] = source[index]
            source_start += run_length
            for _ in range(1, arities[summed_variable]):
                source = cells[source_start : source_start + run_length]
                for index in range(run_length):
                    target[index] += source[index]
                source_start += run_length
            target_start += run_length


@kernel
def _compute_cross_entropies(
    arrays: _CrossEntropyArrays, children: IntArray, parent_masks: IntArray, bits: FloatArray
) -> None:
    """Fill `bits` with each family's Σ P(u)·log(c(u) + r) − Σ P(u,x)·log(c(u,x) + 1)."""
    cached_sums = arrays.cached_sums
    pending_steps = 0
    for index in range(len(children)):
        child = children[index]
        totals_key = (arrays.pseudocount_index_by_child[child], parent_masks[index])
        cells_key = (as_int64(0), parent_masks[index] | (1 << child))
        for pseudocount_index, subset in (totals_key, cells_key):
            if np.isnan(cached_sums[pseudocount_index, subset]):
                start = arrays.offsets[subset]
                stop = arrays.offsets[subset + 1]
                pending_steps = record_work(pending_steps, stop - start)
                cached_sums[pseudocount_index, subset] = sum_weighted_logs(
                    arrays.probabilities[start:stop],
                    arrays.counts[start:stop],
                    arrays.pseudocounts[pseudocount_index],
                    arrays.log_table,
                )
        bits[index] = cached_sums[totals_key] - cached_sums[cells_key]
