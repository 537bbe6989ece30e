"""A complete code, in which each table chooses how near to deterministic its rows are."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, CountArray, FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.counting.logarithms import LOG2_E, compute_max_tabulated_count
from mdlstudy.counting.rows import compute_total_count, get_row_weights
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.bound import BOUNDED_CELL_COUNTS, FamilyBound
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import (
    SPARSE_STRIDE,
    FamilyCounts,
)
from mdlstudy.criteria.regret import compute_regret
from mdlstudy.data.dataset import Dataset

# The Dirichlet priors that a table chooses from, all equally likely. Each has a concentration, and
# a mean in proportion to a power of the child's marginal counts. The first few have uniform means.
PRIOR_COUNT = 8
UNIFORM_PRIOR_COUNT = 5
CONCENTRATIONS = np.array([2.0**exponent for exponent in (-3.5, -1.5, 0, 1.5, 3.5, 0, 3, 6)])
MARGINAL_POWERS = np.array([0, 0, 0, 0, 0, 0.5, 0.75, 1])
MIN_BITS_PER_PARENT = 0.5

_MAX_TABLE_LENGTH = 256  # the rising factorials of smaller counts are looked up
_NEGLIGIBLE_NATS = 40  # a prior this far below the best one cannot change a double
_HALF_LOG_TAU = math.log(math.tau) / 2


class _RisingFactorials(NamedTuple):
    """Tables of ln(Γ(a + count) / Γ(a)), with the prior as the last axis.

    A child has one entry for each of its states and then one for its totals. Each entry has a block
    on the first axis. States with equal counts share one, so most pages are never touched.
    """

    block_by_entry: CountArray
    pseudocounts: FloatArray  # a
    log_gammas: FloatArray  # ln Γ(a)
    logs_by_count: FloatArray  # shape (block_count, table_length, PRIOR_COUNT)
    count_unit: float


class _AdaptiveState(NamedTuple):
    parent_set_bits: FloatArray  # by the number of parents
    first_entry_by_child: IntArray
    regret_nats_by_child: FloatArray  # the cost of a mean that follows the marginal counts
    log_baseline_by_child: FloatArray  # ln of the column's mean probability under NML and uniform
    rising_factorials: _RisingFactorials
    log_likelihoods: FloatArray  # scratch: ln P(data | prior)


@kernel
def compute_adaptive_bits(counts: FamilyCounts, context: ScoringContext[_AdaptiveState]) -> float:
    """Compute the bits of the parent set, minus log2 of the mean of P(data | prior)."""
    adaptive = dereference(context.state)
    _compute_log_likelihoods(counts, adaptive)
    log_evidence = _compute_log_mean_exp(adaptive.log_likelihoods)
    if not counts.parent_count:
        # Parents that leave one observation in each configuration come near to the uniform code or
        # to NML. So a family without parents has those too, or noise would pay for edges.
        log_baseline = adaptive.log_baseline_by_child[counts.child]
        log_evidence = np.logaddexp(log_evidence, log_baseline) - math.log(2)
    return adaptive.parent_set_bits[counts.parent_count] - log_evidence * LOG2_E


@inlined_kernel
def _compute_log_likelihoods(counts: FamilyCounts, adaptive: _AdaptiveState) -> None:
    """Fill `adaptive.log_likelihoods` for the family with these `counts`."""
    log_likelihoods = adaptive.log_likelihoods
    tables = adaptive.rising_factorials
    regret_nats = adaptive.regret_nats_by_child[counts.child]
    for prior in range(PRIOR_COUNT):
        log_likelihoods[prior] = 0.0 if prior < UNIFORM_PRIOR_COUNT else -regret_nats

    blocks = tables.block_by_entry[adaptive.first_entry_by_child[counts.child] :]
    child_state = 0
    run_length = 0  # of the consecutive cells with `child_state`, in a dense table
    for cell in range(len(counts.cell_counts)):
        if counts.child_stride == SPARSE_STRIDE:
            child_state = as_int64(counts.child_state_by_cell[cell])
        count = counts.cell_counts[cell]
        if count:
            block = np.uint64(blocks[np.uint64(child_state)])
            _add_log_rising_factorials(log_likelihoods, tables, block, count, 1.0)
        run_length += 1
        if run_length == counts.child_stride:
            child_state = child_state + 1 if child_state + 1 < counts.arity else 0
            run_length = 0

    totals_block = np.uint64(blocks[counts.arity])
    for total in counts.configuration_totals:
        if total:
            _add_log_rising_factorials(log_likelihoods, tables, totals_block, total, -1.0)


@inlined_kernel
def _add_log_rising_factorials(
    sums: FloatArray, tables: _RisingFactorials, block: np.uint64, count: int, sign: float
) -> None:
    """Add `sign`·ln(Γ(a + c) / Γ(a)) to `sums`, for `count`'s weight c and each a in `block`."""
    if count < tables.logs_by_count.shape[1]:
        logs = tables.logs_by_count[block, count]
        for prior in range(PRIOR_COUNT):
            sums[prior] += sign * logs[prior]
        return
    weight = count * tables.count_unit
    pseudocounts = tables.pseudocounts[block]
    log_gammas = tables.log_gammas[block]
    if weight < _MAX_TABLE_LENGTH:  # a fractional count
        for prior in range(PRIOR_COUNT):
            sums[prior] += sign * (math.lgamma(weight + pseudocounts[prior]) - log_gammas[prior])
        return
    # Stirling's series for ln Γ(x). Logarithms are slow, so all priors share that of `weight`:
    # ln x = ln weight + 2·artanh z.
    log_weight = math.log(weight)
    for prior in range(PRIOR_COUNT):
        x = weight + pseudocounts[prior]
        z = pseudocounts[prior] / (x + weight)  # at most 1/9
        z2 = z * z
        higher_terms = z2 * (1 / 7 + z2 * (1 / 9 + z2 * (1 / 11 + z2 * (1 / 13 + z2 / 15))))
        log_x = log_weight + 2 * z * (1 + z2 * (1 / 3 + z2 * (1 / 5 + higher_terms)))
        reciprocal = 1 / x
        series = (x - 0.5) * log_x - x + (1 / 12 - reciprocal * reciprocal / 360) * reciprocal
        sums[prior] += sign * (series + _HALF_LOG_TAU - log_gammas[prior])


@inlined_kernel
def _compute_log_mean_exp(log_likelihoods: FloatArray) -> float:
    """Compute ln of the mean over the priors of exp(`log_likelihoods`)."""
    maximum = log_likelihoods[0]
    for prior in range(PRIOR_COUNT):
        maximum = max(maximum, log_likelihoods[prior])
    scaled_sum = 0.0
    for prior in range(PRIOR_COUNT):
        if log_likelihoods[prior] > maximum - _NEGLIGIBLE_NATS:
            scaled_sum += math.exp(log_likelihoods[prior] - maximum)
    return maximum + math.log(scaled_sum / PRIOR_COUNT)


@kernel
def _fill_state(
    adaptive: _AdaptiveState,
    codes: CodeArray,
    weights: CountArray,
    total_count: int,
    arities: IntArray,
    count_buffer: IntArray,
) -> None:
    """Fill the fields of `adaptive` that depend on the marginal counts of each child."""
    unit = adaptive.rising_factorials.count_unit
    sample_size = total_count * unit
    first_entry = 0
    block_count = as_int64(0)
    for child in range(len(arities)):
        arity = arities[child]
        column = codes[child]
        marginal_counts = count_buffer[:arity]
        marginal_counts[:] = 0
        for row in range(len(column)):
            marginal_counts[column[row]] += weights[row] if len(weights) else 1

        # A mean that follows the counts is paid for as in NML, which keeps the whole a code.
        regret_nats = compute_regret(round(sample_size), float(arity)) / LOG2_E
        log_nml = -regret_nats
        for count in marginal_counts:
            log_nml += count * unit * math.log(max(count, 1) / total_count)
        log_uniform = -sample_size * math.log(arity)
        adaptive.regret_nats_by_child[child] = regret_nats
        adaptive.log_baseline_by_child[child] = np.logaddexp(log_nml, log_uniform) - math.log(2)

        adaptive.first_entry_by_child[child] = first_entry
        blocks = adaptive.rising_factorials.block_by_entry[first_entry:]
        block_count = _assign_blocks(blocks, marginal_counts, block_count)
        _fill_child_blocks(adaptive.rising_factorials, blocks, marginal_counts, total_count)
        first_entry += arity + 1


@kernel
def _assign_blocks(blocks: CountArray, marginal_counts: IntArray, block_count: int) -> int:
    """Fill one child's `blocks` with indices from `block_count` on, and return the new count."""
    for state in range(len(marginal_counts)):
        first_equal_state = 0
        while marginal_counts[first_equal_state] != marginal_counts[state]:
            first_equal_state += 1
        if first_equal_state < state:
            blocks[state] = blocks[first_equal_state]
        else:
            blocks[state] = block_count
            block_count += 1
    blocks[len(marginal_counts)] = block_count
    return block_count + 1


@kernel
def _fill_child_blocks(
    tables: _RisingFactorials, blocks: CountArray, marginal_counts: IntArray, total_count: int
) -> None:
    """Fill one child's blocks of `tables`, up to the largest counts that its families can have."""
    arity = len(marginal_counts)
    table_length = tables.logs_by_count.shape[1]
    for prior in range(PRIOR_COUNT):
        normaliser = 0.0
        for count in marginal_counts:
            normaliser += (count * tables.count_unit + 0.5) ** MARGINAL_POWERS[prior]
        next_block = as_int64(blocks[0])
        for offset in range(arity + 1):
            block = as_int64(blocks[offset])
            if block < next_block:  # an earlier state has filled it
                continue
            next_block += 1
            if offset < arity:
                max_count = marginal_counts[offset]
                mean = (max_count * tables.count_unit + 0.5) ** MARGINAL_POWERS[prior] / normaliser
            else:  # the block for totals
                max_count = total_count
                mean = 1.0
            pseudocount = CONCENTRATIONS[prior] * mean
            tables.pseudocounts[block, prior] = pseudocount
            tables.log_gammas[block, prior] = math.lgamma(pseudocount)
            logs = tables.logs_by_count[block, :, prior]
            logs[0] = 0.0
            for count in range(min(max_count, table_length - 1)):
                logs[count + 1] = logs[count] + math.log(pseudocount + count)


@lru_cache(maxsize=4)
def get_parent_set_bits(variable_count: int) -> FloatArray:
    """Return the bits of a parent set of each size: its size, and then its members.

    The cost of the members stops rising at half of all candidates, where it would fall again.
    """
    candidate_count = variable_count - 1
    empty_set_bits = -math.log2(1 - 2**-MIN_BITS_PER_PARENT)
    bits_by_size = []
    for parent_count in range(variable_count):
        size_bits = empty_set_bits + MIN_BITS_PER_PARENT * parent_count
        set_count = math.comb(candidate_count, min(parent_count, candidate_count // 2))
        bits_by_size.append(size_bits + math.log2(set_count))
    return np.array(bits_by_size)


@dataclass(frozen=True)
class Adaptive(Criterion):
    """The mixture of Dirichlet priors that docs/adaptive.md defines."""

    formula = compute_adaptive_bits
    default_estimator = "adaptive"
    nanoseconds_per_cell = 5

    def create_state(self, dataset: Dataset) -> _AdaptiveState:
        variable_count = dataset.variable_count
        block_count = sum(dataset.arities) + variable_count
        table_length = min(_MAX_TABLE_LENGTH, compute_max_tabulated_count(dataset) + 1)
        adaptive = _AdaptiveState(
            parent_set_bits=get_parent_set_bits(variable_count),
            first_entry_by_child=np.empty(variable_count, dtype=np.int64),
            regret_nats_by_child=np.empty(variable_count),
            log_baseline_by_child=np.empty(variable_count),
            rising_factorials=_RisingFactorials(
                block_by_entry=np.empty(block_count, dtype=np.uint32),
                pseudocounts=np.empty((block_count, PRIOR_COUNT)),
                log_gammas=np.empty((block_count, PRIOR_COUNT)),
                logs_by_count=np.zeros((block_count, table_length, PRIOR_COUNT)),
                count_unit=dataset.count_unit,
            ),
            log_likelihoods=np.empty(PRIOR_COUNT),
        )
        weights = get_row_weights(dataset)
        arities = np.array(dataset.arities)
        count_buffer = np.empty(max(dataset.arities), dtype=np.int64)
        total_count = compute_total_count(dataset)
        _fill_state(adaptive, dataset.codes, weights, total_count, arities, count_buffer)
        return adaptive

    def compute_bound(self, dataset: Dataset, child: int) -> FamilyBound:
        """Bound each cell by its cost in the most favourable case.

        That is the commonest state, alone in its configuration, under the prior that suits it best.
        """
        state_weights = (dataset.counts(child, ())[:, np.newaxis] + 0.5) ** MARGINAL_POWERS
        max_pseudocounts = CONCENTRATIONS * state_weights.max(axis=0) / state_weights.sum(axis=0)
        previous_counts = BOUNDED_CELL_COUNTS[: dataset.size, np.newaxis]
        observation_bits = np.log2(
            (previous_counts + CONCENTRATIONS) / (previous_counts + max_pseudocounts)
        )
        return FamilyBound(
            parent_set_bits=get_parent_set_bits(dataset.variable_count),
            cell_bits=np.append(0, observation_bits.cumsum(axis=0).min(axis=1)),
        )
