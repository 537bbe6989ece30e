"""The primal heuristic of branch and cut: build a DAG greedily, one variable at a time."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.graph.families import Families

_NO_VARIABLE = -1


class RoundedDags(NamedTuple):
    """Two DAGs with a common topological order, each as one family index for each variable."""

    greedy_indices: IntArray  # chosen by the guide costs
    cheapest_indices: IntArray  # the lowest true costs that the order permits


def round_to_dags(
    families: Families, is_allowed: BoolArray, guide_costs: FloatArray, costs: FloatArray
) -> RoundedDags | None:
    """Build DAGs from the allowed `families`, which are sorted by child, or None if none exists."""
    variable_count = families.variable_count
    allowed_indices = np.flatnonzero(is_allowed)
    allowed_children = families.children[allowed_indices]
    ranked_indices = allowed_indices[np.lexsort((guide_costs[allowed_indices], allowed_children))]
    child_starts = np.searchsorted(allowed_children, np.arange(variable_count + 1))
    dags = RoundedDags(np.empty(variable_count, np.int64), np.empty(variable_count, np.int64))
    is_feasible = _choose_families_greedily(
        ranked_indices, child_starts, families.parent_masks, guide_costs, costs, dags
    )
    return dags if is_feasible else None


@kernel
def _choose_families_greedily(
    ranked_indices: IntArray,
    child_starts: IntArray,
    parent_masks: IntArray,
    guide_costs: FloatArray,
    costs: FloatArray,
    dags: RoundedDags,
) -> bool:
    """Fill `dags`, or return False if no DAG exists.

    The next variable of the order is the one with the least regret: the increase in its guide cost
    if all its parents must be ordered already. `ranked_indices` is sorted by child and guide cost.
    """
    greedy_indices, cheapest_indices = dags
    variable_count = len(greedy_indices)
    ordered_mask = 0
    for _ in range(variable_count):
        next_child = _NO_VARIABLE
        min_regret = np.inf
        for child in range(variable_count):
            if (ordered_mask >> child) & 1:
                continue
            child_families = ranked_indices[child_starts[child] : child_starts[child + 1]]
            for family in child_families:
                regret = guide_costs[family] - guide_costs[child_families[0]]
                if regret >= min_regret:
                    break
                if not parent_masks[family] & ~ordered_mask:
                    next_child = child
                    min_regret = regret
                    greedy_indices[child] = family
                    break
        if next_child == _NO_VARIABLE:
            return False
        cheapest_family = greedy_indices[next_child]
        for family in ranked_indices[child_starts[next_child] : child_starts[next_child + 1]]:
            if not parent_masks[family] & ~ordered_mask and costs[family] < costs[cheapest_family]:
                cheapest_family = family
        cheapest_indices[next_child] = cheapest_family
        ordered_mask |= 1 << next_child
    return True
