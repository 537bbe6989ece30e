"""The levelwise generation of one child's families, with pruning of those that cannot be optimal.

Level k holds the families with k optional parents. By the criterion's `FamilyBound`, neither a
family nor any of its supersets is scored

- if a lower bound on their cost reaches the cost of a subset, or
- if some parent's entropy, given the other parents, cannot offset the cost of the parameters that
  it adds (de Campos, Scanagatta, Corani and Zaffalon, 2018).
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CountArray, FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy._runtime.jit.intrinsics import call_address, count_trailing_zeros, popcount
from mdlstudy._runtime.progress import checkpoint, record_work
from mdlstudy.counting.counter import count_family
from mdlstudy.counting.logarithms import LogTable, compute_log_term
from mdlstudy.criteria.bound import FamilyBound
from mdlstudy.criteria.workspace import ScoreWorkspace
from mdlstudy.graph.bit_sets import unpack_bits

# Columns of `Level.statistics`.
_BEST_COST = 0  # the lowest among the family and its subsets
_MIN_DATA_BITS = 1  # a lower bound for every superset
_PARAMETER_LIMIT = 2  # a superset with this many parameters or more cannot be optimal
_PARENT_ENTROPY = 3  # times the sample size, minus a constant that cancels in differences
_STATISTIC_COUNT = 4


class Level(NamedTuple):
    """One child's scored families with equally many parents."""

    optional_masks: IntArray  # each family's optional parents; in ascending order
    statistics: FloatArray
    is_kept: BoolArray  # the family costs less than each of its subsets

    @classmethod
    def allocate(cls, capacity: int) -> Level:
        """Allocate uninitialized arrays for `capacity` families."""
        return cls(
            optional_masks=np.empty(capacity, np.int64),
            statistics=np.empty((capacity, _STATISTIC_COUNT)),
            is_kept=np.empty(capacity, np.bool_),
        )

    @property
    def family_count(self) -> int:
        """The number of families."""
        return len(self.optional_masks)

    @property
    def kept_costs(self) -> FloatArray:
        """The costs of the families that are kept."""
        return self.statistics[self.is_kept, _BEST_COST]


class ChildContext(NamedTuple):
    """The parameters and buffers that all the families of one child share."""

    child: int
    required_mask: int
    optional_mask: int
    max_parents: int
    max_cells: int
    tie_penalties: FloatArray  # by parent
    bound: FamilyBound
    likelihood_weight: float
    min_data_bits: float  # of any family
    score_family_address: int
    word_buffer: WordArray  # holds one parent set
    subset_indices: IntArray  # a buffer for the indices of a family's subsets in the previous level


def generate_levels(
    workspace: ScoreWorkspace, context: ChildContext, max_level_size: int
) -> Iterator[Level]:
    """Score and yield each level. A level is truncated once it exceeds `max_level_size`."""
    level = Level.allocate(1)
    level.statistics[0, _BEST_COST] = inf
    level.statistics[0, _MIN_DATA_BITS] = context.min_data_bits
    level.statistics[0, _PARAMETER_LIMIT] = inf
    level.statistics[0, _PARENT_ENTROPY] = 0
    _score_level_entry(workspace, context, level, 0, 0)
    yield level
    for _ in range(context.max_parents - context.required_mask.bit_count()):
        lowest_masks = level.optional_masks & -level.optional_masks
        extension_count = int(np.bitwise_count(context.optional_mask & (lowest_masks - 1)).sum())
        next_level = Level.allocate(min(extension_count, max_level_size + 1))
        scored_count = _score_next_level(workspace, context, level, next_level)
        if scored_count == 0:
            return
        level = Level._make(array[:scored_count] for array in next_level)
        yield level


@kernel
def _score_next_level(
    workspace: ScoreWorkspace, context: ChildContext, level: Level, next_level: Level
) -> int:
    """Fill `next_level` with the extensions of `level` that are not pruned. Return their count.

    Each is generated once, by adding its lowest optional parent, which also keeps them sorted.
    """
    arities = workspace.counter.arities
    bound = context.bound
    child_arity = arities[context.child]
    optional_count = popcount(level.optional_masks[0])
    parent_count = popcount(context.required_mask) + optional_count + 1
    parent_set_bits = bound.parent_set_bits[min(parent_count, len(bound.parent_set_bits) - 1)]
    subset_indices = context.subset_indices[:optional_count]
    scored_count = 0
    pending_steps = 0
    for base_index in range(len(level.optional_masks)):
        pending_steps = record_work(pending_steps, 64)
        base_mask = level.optional_masks[base_index]
        base_configuration_count = _count_configurations(arities, base_mask | context.required_mask)
        has_subset_indices = False
        addable_mask = context.optional_mask & ((base_mask & -base_mask) - 1)
        while addable_mask and scored_count < len(next_level.optional_masks):
            new_parent = count_trailing_zeros(addable_mask)
            addable_mask &= addable_mask - 1
            configuration_count = base_configuration_count * arities[new_parent]
            if configuration_count * child_arity > context.max_cells:
                continue
            parameter_count = configuration_count * (child_arity - 1)
            penalty = parent_set_bits + bound.bits_per_parameter * parameter_count
            if not _may_be_optimal(level.statistics[base_index], penalty, parameter_count):
                continue

            if not has_subset_indices:  # those of later extensions are found by scanning forward
                _search_subset_indices(level.optional_masks, base_mask, subset_indices)
                has_subset_indices = True
            mask = base_mask | (1 << new_parent)
            statistics = next_level.statistics[scored_count]
            if not _inherit_bounds(
                level, base_index, mask, subset_indices, penalty, parameter_count, statistics
            ):
                continue

            _score_level_entry(workspace, context, next_level, as_int64(scored_count), mask)
            if bound.max_excess_per_parameter < inf:
                _apply_entropy_rule(context, arities, level, base_index, mask, statistics)
            scored_count += 1
            if scored_count % workspace.checkpoint_interval == 0:
                checkpoint(0.0)
    return scored_count


@inlined_kernel
def _count_configurations(arities: IntArray, mask: int) -> float:
    """Count the configurations of the variables in `mask`, as a float, which cannot overflow."""
    configuration_count = 1.0
    while mask:
        configuration_count *= arities[count_trailing_zeros(mask)]
        mask &= mask - 1
    return configuration_count


@inlined_kernel
def _may_be_optimal(statistics: FloatArray, penalty: float, parameter_count: float) -> bool:
    """Test a family with `penalty` and `parameter_count` against the `statistics` of subsets."""
    return (
        statistics[_MIN_DATA_BITS] + penalty < statistics[_BEST_COST]
        and parameter_count < statistics[_PARAMETER_LIMIT]
    )


@kernel
def _search_subset_indices(sorted_masks: IntArray, mask: int, subset_indices: IntArray) -> None:
    """Bisect `sorted_masks` for `mask` without each of its members in turn."""
    remaining_mask = mask
    for member_index in range(len(subset_indices)):
        subset = mask ^ (remaining_mask & -remaining_mask)
        remaining_mask &= remaining_mask - 1
        low = 0
        high = len(sorted_masks)
        while low < high:
            middle = (low + high) // 2
            if sorted_masks[middle] < subset:
                low = middle + 1
            else:
                high = middle
        subset_indices[member_index] = low


@inlined_kernel
def _inherit_bounds(
    level: Level,
    base_index: int,
    mask: int,
    subset_indices: IntArray,
    penalty: float,
    parameter_count: float,
    statistics: FloatArray,
) -> bool:
    """Set `statistics` to the tightest bounds of the subsets of `mask`, which are in `level`.

    Return False if they prune the family, or if one of them was itself pruned. `subset_indices` is
    advanced to each subset other than the one at `base_index`.
    """
    best_cost = level.statistics[base_index, _BEST_COST]
    min_data_bits = level.statistics[base_index, _MIN_DATA_BITS]
    parameter_limit = level.statistics[base_index, _PARAMETER_LIMIT]
    remaining_mask = level.optional_masks[base_index]
    for member_index in range(len(subset_indices)):
        subset = mask ^ (remaining_mask & -remaining_mask)
        remaining_mask &= remaining_mask - 1
        index = subset_indices[member_index]
        while level.optional_masks[index] < subset:  # this stops at `base_index` at the latest
            index += 1
        subset_indices[member_index] = index
        if level.optional_masks[index] != subset:
            return False
        best_cost = min(best_cost, level.statistics[index, _BEST_COST])
        min_data_bits = max(min_data_bits, level.statistics[index, _MIN_DATA_BITS])
        parameter_limit = min(parameter_limit, level.statistics[index, _PARAMETER_LIMIT])
        if not (min_data_bits + penalty < best_cost and parameter_count < parameter_limit):
            return False
    statistics[_BEST_COST] = best_cost
    statistics[_MIN_DATA_BITS] = min_data_bits
    statistics[_PARAMETER_LIMIT] = parameter_limit
    return True


@inlined_kernel
def _apply_entropy_rule(
    context: ChildContext,
    arities: IntArray,
    level: Level,
    base_index: int,
    mask: int,
    statistics: FloatArray,
) -> None:
    """Tighten the parameter limit in `statistics` by the entropy of each parent in `mask`."""
    bound = context.bound
    for member_index in range(popcount(mask)):
        arity = arities[count_trailing_zeros(mask)]
        mask &= mask - 1
        subset_index = context.subset_indices[member_index - 1] if member_index else base_index
        subset_entropy = level.statistics[subset_index, _PARENT_ENTROPY]
        conditional_entropy = max(statistics[_PARENT_ENTROPY] - subset_entropy, 0.0)
        # A lower bound on the cost that this parent adds, per parameter of the family.
        added_bits = bound.bits_per_parameter * (arity - 1) - bound.max_excess_per_parameter
        added_bits /= arity
        if added_bits > 0:
            parameter_limit = context.likelihood_weight * conditional_entropy / added_bits
            statistics[_PARAMETER_LIMIT] = min(statistics[_PARAMETER_LIMIT], parameter_limit)


@kernel
def _score_level_entry(
    workspace: ScoreWorkspace, context: ChildContext, level: Level, index: int, optional_mask: int
) -> None:
    """Score the family `optional_mask` into `index` of `level`, which has its subsets' bounds."""
    counter = workspace.counter
    total_count = workspace.context.total_count
    log_table = workspace.context.log_table
    statistics = level.statistics[index]
    context.word_buffer[0] = optional_mask | context.required_mask
    arguments = (workspace, context.child, context.word_buffer, inf)
    cost = call_address(context.score_family_address, arguments)
    parent_count = unpack_bits(context.word_buffer, counter.family)

    needs_entropy = context.bound.max_excess_per_parameter < inf
    has_cell_bound = len(context.bound.cell_bits) > 1
    if workspace.has_custom_counting and (needs_entropy or has_cell_bound):
        counter.family[parent_count] = context.child
        count_family(counter, parent_count)
    # The family's counts start each buffer of `counter`, and end where they sum to `total_count`.
    if needs_entropy:
        statistics[_PARENT_ENTROPY] = _compute_unnormalized_entropy(
            counter.configuration_totals, total_count, log_table
        )
    if has_cell_bound:
        cell_bits = context.bound.cell_bits
        if log_table.count_unit == 1:
            data_bits = _sum_cell_bits(counter.cell_counts, total_count, cell_bits)
        else:
            data_bits = _interpolate_cell_bits(
                counter.cell_counts, total_count, log_table.count_unit, cell_bits
            )
        statistics[_MIN_DATA_BITS] = max(statistics[_MIN_DATA_BITS], data_bits)

    tie_penalty = 0.0
    for parent in counter.family[:parent_count]:
        tie_penalty += context.tie_penalties[parent]
    cost += tie_penalty
    level.optional_masks[index] = optional_mask
    level.is_kept[index] = cost < statistics[_BEST_COST]
    statistics[_BEST_COST] = min(statistics[_BEST_COST], cost)


@inlined_kernel
def _compute_unnormalized_entropy(
    counts: CountArray, total_count: int, log_table: LogTable
) -> float:
    """Compute −Σ c·log c over the prefix of `counts` that sums to `total_count`."""
    entropy = 0.0
    remaining_count = total_count
    for count in counts:
        entropy -= compute_log_term(as_int64(count), as_int64(0), log_table)
        remaining_count -= count
        if not remaining_count:
            break
    return entropy


@inlined_kernel
def _sum_cell_bits(counts: CountArray, total_count: int, cell_bits: FloatArray) -> float:
    """Sum `cell_bits` over the prefix of `counts` that sums to `total_count`."""
    max_count = np.uint32(len(cell_bits) - 1)
    total_bits = 0.0
    remaining_count = total_count
    for count in counts:
        total_bits += cell_bits[min(count, max_count)]
        remaining_count -= count
        if not remaining_count:
            break
    return total_bits


@kernel
def _interpolate_cell_bits(
    counts: CountArray, total_count: int, count_unit: float, cell_bits: FloatArray
) -> float:
    """Compute `_sum_cell_bits` for fractional counts. A chord lies below the concave bound."""
    max_count = len(cell_bits) - 1
    total_bits = 0.0
    remaining_count = total_count
    for count in counts:
        weight = min(count * count_unit, max_count)
        index = min(int(weight), max_count - 1)
        slope = cell_bits[index + 1] - cell_bits[index]
        total_bits += cell_bits[index] + (weight - index) * slope
        remaining_count -= count
        if not remaining_count:
            break
    return total_bits
