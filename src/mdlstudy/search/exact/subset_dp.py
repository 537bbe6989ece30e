"""The dynamic programme over variable subsets of Silander and Myllymäki (2006).

The best DAG on a subset S has a sink, which takes its best parents from the rest of S. A table of
those best parents has n·2^n entries, 6.7 GB for 25 variables. So they are computed for one block of
subsets at a time, and only the 2^n subset costs are kept.
"""

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.intrinsics import count_trailing_zeros
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families

_BLOCK_VARIABLES = 12  # a block of 2^12 subsets stays in the CPU cache


def find_min_cost_dag(families: Families, costs: FloatArray) -> Dag:
    """Find the DAG of `families` with the lowest sum of `costs`. Some DAG must exist."""
    variable_count = families.variable_count
    block_costs = np.empty(variable_count << min(variable_count, _BLOCK_VARIABLES))
    subset_costs = np.empty(1 << variable_count)
    dag_masks = np.empty(variable_count, dtype=np.int64)
    _solve_subset_dp(
        families.children, families.parent_masks, costs, block_costs, subset_costs, dag_masks
    )
    return Dag(tuple(dag_masks.tolist()))


@kernel
def _solve_subset_dp(
    children: IntArray,
    parent_masks: IntArray,
    costs: FloatArray,
    block_costs: FloatArray,
    subset_costs: FloatArray,
    dag_masks: IntArray,
) -> None:
    """Fill `subset_costs` with the cost of the best DAG on each subset, and then `dag_masks`.

    The subsets of a block share their high bits. `block_costs` is a flat [low bits, child] table of
    the child's best family with parents in that subset.
    """
    variable_count = len(dag_masks)
    block_size = len(block_costs) // variable_count
    low_mask = block_size - 1
    subset_costs[0] = 0.0
    for high_bits in range(0, len(subset_costs), block_size):
        block_costs[:] = np.inf
        for family in range(len(children)):
            if not parent_masks[family] & ~low_mask & ~high_bits:
                low_bits = parent_masks[family] & low_mask
                index = np.uint64(low_bits * variable_count + children[family])
                block_costs[index] = min(block_costs[index], costs[family])
        _minimize_over_subsets(block_costs, variable_count)

        for subset in range(max(high_bits, 1), high_bits + block_size):
            row_offset = (subset - high_bits) * variable_count
            min_cost = np.inf
            remaining_sinks = subset
            while remaining_sinks:
                sink = count_trailing_zeros(remaining_sinks)
                remaining_sinks &= remaining_sinks - 1
                sink_cost = block_costs[np.uint64(row_offset + sink)]
                cost = subset_costs[np.uint64(subset ^ (1 << sink))] + sink_cost
                min_cost = cost if cost < min_cost else min_cost
            subset_costs[subset] = min_cost
        if high_bits:
            checkpoint(high_bits / len(subset_costs))
    _backtrack_dag(children, parent_masks, costs, subset_costs, dag_masks)


@kernel
def _minimize_over_subsets(block_costs: FloatArray, variable_count: int) -> None:
    """Replace each subset's entries of `block_costs` by their minima over its own subsets."""
    stride = variable_count
    while stride < len(block_costs):
        for start in range(0, len(block_costs), 2 * stride):
            subsets = block_costs[start : start + stride]
            supersets = block_costs[start + stride : start + 2 * stride]
            for index in range(stride):
                is_lower = subsets[index] < supersets[index]
                supersets[index] = subsets[index] if is_lower else supersets[index]
        stride *= 2


@kernel
def _backtrack_dag(
    children: IntArray,
    parent_masks: IntArray,
    costs: FloatArray,
    subset_costs: FloatArray,
    dag_masks: IntArray,
) -> None:
    """Recover the DAG one sink at a time. The sums repeat the forward pass, so `==` is exact."""
    subset = len(subset_costs) - 1
    for _ in range(len(dag_masks)):
        for family in range(len(children)):
            remainder = subset ^ (1 << children[family])
            can_be_sink = (remainder < subset) & (parent_masks[family] & ~remainder == 0)
            if can_be_sink and subset_costs[remainder] + costs[family] == subset_costs[subset]:
                dag_masks[children[family]] = parent_masks[family]
                subset = remainder
                break
