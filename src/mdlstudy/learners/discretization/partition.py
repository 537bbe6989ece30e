"""The cuts of one column that give the shortest code, given its families.

Each family is coded by Laplace's rule, row after row, and then the order of the n observations
within each bin in log n! bits. All of that is a sum over the column's bins, except for one term
that depends only on their number. So dynamic programming finds the best cuts.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.progress import record_work
from mdlstudy.counting.logarithms import LOG2_E, get_log_factorial_table
from mdlstudy.data.weights import WeightArray
from mdlstudy.learners.discretization.ranks import RankCuts, RankedColumn

MAX_CONFIGURATIONS = 1 << 14  # summed over a column's families, each without the column

_COARSE_CUT_COUNT = 48  # evenly spaced candidates, whose best cuts are then refined
_COARSE_QUANTILE_COUNT = 16  # the cuts at these quantiles are candidates too
_TAIL_CELL_COUNT = 3  # and so are the cuts around this many cells at each end
_FACTORIAL_TABLE_SIZE = 1 << 16
_BITS_PER_BIN = 1.0  # to state whether another bin follows


class ColumnFamily(NamedTuple):
    """A family that contains a column, with the column itself left out."""

    configurations: IntArray  # of each row; if the column is a parent, the child changes fastest
    configuration_count: int
    child_arity: int | None  # None if the column is the child


class Partition(NamedTuple):
    """Cuts, and the bits that they save compared with a column that depends on nothing."""

    saved_bits: float
    cuts: RankCuts


class _BinCode(NamedTuple):
    """A bin costs Σ sign·log((count + offset)! / offset!), summed over these terms."""

    cumulative_counts: IntArray  # [state, term]: the total count in all earlier states
    signs: IntArray
    offsets: IntArray
    log_factorials: FloatArray
    count_unit: float  # the weight of one count
    parent_configuration_count: int  # the first terms: the nonempty rows of the column's table


def find_best_partition(
    column: RankedColumn,
    codes: CodeArray,
    weights: WeightArray | None,
    count_unit: float,
    families: Sequence[ColumnFamily],
    current_cuts: RankCuts,
    max_bins: int,
) -> Partition:
    """Find cuts for two to `max_bins` bins that are no worse than `current_cuts`.

    `codes` has the column's cell or label in each row, with no missing value. The first of
    `families` is the one whose child is the column.
    """
    cell_count = column.cell_count
    bin_code = _build_bin_code(
        codes, weights, count_unit, families, cell_count + column.label_count
    )
    overhead_bits = np.empty(min(max_bins, cell_count) + 1)
    _compute_overhead_bits(bin_code, cell_count, overhead_bits)
    radius = cell_count // _COARSE_CUT_COUNT
    if not radius:
        return _select_cuts(set(range(cell_count)), cell_count, bin_code, overhead_bits)
    coarse_candidates = {
        *range(0, cell_count, radius + 1),
        *column.compute_even_cuts(_COARSE_QUANTILE_COUNT),
        *range(1, _TAIL_CELL_COUNT + 1),
        *range(cell_count - _TAIL_CELL_COUNT, cell_count),
        *current_cuts,
    }
    coarse_cuts = _select_cuts(coarse_candidates, cell_count, bin_code, overhead_bits).cuts
    fine_candidates = {cut + shift for cut in coarse_cuts for shift in range(-radius, radius + 1)}
    return _select_cuts(fine_candidates, cell_count, bin_code, overhead_bits)


def _build_bin_code(
    codes: CodeArray,
    weights: WeightArray | None,
    count_unit: float,
    families: Sequence[ColumnFamily],
    state_count: int,
) -> _BinCode:
    """Count, for each state of the column, every term whose factorial is in the code."""
    term_counts = []
    signs = []
    offsets = []
    for configurations, configuration_count, child_arity in families:
        cells = codes * np.int64(configuration_count) + configurations
        flat_counts = np.bincount(cells, weights, state_count * configuration_count)
        if weights is not None:
            flat_counts = flat_counts / count_unit
        counts = flat_counts.astype(np.int64, copy=False).reshape(state_count, configuration_count)
        totals = counts.reshape(state_count, -1, child_arity or configuration_count).sum(axis=2)
        total_offset = child_arity - 1 if child_arity else 0
        for table, sign, offset in ((counts, -1, 0), (totals, 1, total_offset)):
            nonzero_terms = table[:, table.any(axis=0)]
            term_counts.append(nonzero_terms)
            signs.append(np.full(nonzero_terms.shape[1], sign))
            offsets.append(np.full(nonzero_terms.shape[1], offset))
    cumulative_counts = np.zeros((state_count + 1, sum(map(len, signs))), np.int64)
    np.cumsum(np.concatenate(term_counts, axis=1), axis=0, out=cumulative_counts[1:])
    return _BinCode(
        cumulative_counts,
        signs=np.concatenate(signs),
        offsets=np.concatenate(offsets),
        log_factorials=get_log_factorial_table(_FACTORIAL_TABLE_SIZE),
        count_unit=count_unit,
        parent_configuration_count=term_counts[0].shape[1],
    )


def _select_cuts(
    candidates: set[int], cell_count: int, bin_code: _BinCode, overhead_bits: FloatArray
) -> Partition:
    """Select the best subset of `candidates`, ignoring those that are not between two cells."""
    inner_bounds = sorted(cut for cut in candidates if 0 < cut < cell_count)
    bounds = np.array([0, *inner_bounds, cell_count])
    shape = (len(overhead_bits), len(bounds))
    min_bits = np.full(shape, np.inf)
    last_bin_starts = np.zeros(shape, np.int64)
    _minimize_bin_bits(bin_code, bounds, min_bits, last_bin_starts)
    total_bits = min_bits[:, -1] + overhead_bits
    min_bin_count = 2 if inner_bounds else 1
    bin_count = min_bin_count + int(total_bits[min_bin_count:].argmin())
    cuts = []
    bound_index = len(bounds) - 1
    for remaining_bin_count in range(bin_count, 1, -1):
        bound_index = last_bin_starts[remaining_bin_count, bound_index]
        cuts.append(int(bounds[bound_index]))
    return Partition(saved_bits=-float(total_bits[bin_count]), cuts=tuple(reversed(cuts)))


@kernel
def _compute_log_factorial(count: int, offset: int, count_unit: float, table: FloatArray) -> float:
    """Compute log2((c + `offset`)!), where c is the weight of `count`."""
    if (count_unit == 1 or not count) and count + offset < len(table):
        return table[np.uint64(count + offset)]
    return math.lgamma(count * count_unit + offset + 1) * LOG2_E


@kernel
def _compute_bin_bits(bin_code: _BinCode, start: int, stop: int) -> float:
    """Compute the cost of one bin that holds the states from `start` to before `stop`."""
    counts_before = bin_code.cumulative_counts[start]
    counts_after = bin_code.cumulative_counts[stop]
    table = bin_code.log_factorials
    unit = bin_code.count_unit
    bits = 0.0
    for term in range(len(counts_before)):
        offset = bin_code.offsets[term]
        count = counts_after[term] - counts_before[term]
        term_bits = _compute_log_factorial(count, offset, unit, table) - table[np.uint64(offset)]
        bits += bin_code.signs[term] * term_bits
    return bits


@kernel
def _compute_overhead_bits(bin_code: _BinCode, cell_count: int, overhead_bits: FloatArray) -> None:
    """Write, for each number of bins, all bits outside the bins, minus an isolated column's."""
    totals = bin_code.cumulative_counts[-1]
    table = bin_code.log_factorials
    unit = bin_code.count_unit
    state_count = len(bin_code.cumulative_counts) - 1
    label_count = state_count - cell_count
    sample_size = totals[bin_code.parent_configuration_count]
    constant_bits = -_compute_bin_bits(bin_code, as_int64(0), state_count) - _BITS_PER_BIN
    constant_bits -= (
        _compute_log_factorial(sample_size, label_count, unit, table)
        - _compute_log_factorial(sample_size, as_int64(0), unit, table)
        - table[label_count]
    )
    for state in range(cell_count, state_count):
        constant_bits += _compute_bin_bits(bin_code, state, state + 1)
    overhead_bits[0] = np.inf
    for bin_count in range(1, len(overhead_bits)):
        bits = constant_bits + bin_count * _BITS_PER_BIN
        offset = bin_count + label_count - 1
        for total in totals[: bin_code.parent_configuration_count]:
            bits += _compute_log_factorial(total, offset, unit, table) - table[offset]
            bits -= _compute_log_factorial(total, as_int64(0), unit, table)
        overhead_bits[bin_count] = bits


@kernel
def _minimize_bin_bits(
    bin_code: _BinCode, bounds: IntArray, min_bits: FloatArray, last_bin_starts: IntArray
) -> None:
    """Set `min_bits[k, j]` to the least cost of k bins that end at `bounds[j]`.

    `last_bin_starts[k, j]` gets the index of the bound at which the last of those bins starts.
    """
    min_bits[0, 0] = 0.0
    pending_steps = 0
    for stop in range(1, len(bounds)):
        pending_steps = record_work(pending_steps, stop * len(bin_code.signs))
        for start in range(stop):
            bin_bits = _compute_bin_bits(bin_code, bounds[start], bounds[stop])
            for bin_count in range(1, len(min_bits)):
                bits = min_bits[bin_count - 1, start] + bin_bits
                if bits < min_bits[bin_count, stop]:
                    min_bits[bin_count, stop] = bits
                    last_bin_starts[bin_count, stop] = start
