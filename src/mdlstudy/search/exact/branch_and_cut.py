"""The minimum-cost DAG of some families, as an integer programme (Bartlett and Cussens, 2017).

Cutting planes tighten the relaxation. If it stays fractional, the search branches on an edge, and
continues with the open node that has the lowest bound.
"""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.search.exact.relaxation import Relaxation, RelaxedSolution
from mdlstudy.search.exact.rounding import round_to_dags

_COST_RESOLUTION = 1e-4  # in penalty units: costs that differ by less are equal
_INTEGRALITY_TOLERANCE = 1e-5
# Cutting stops after consecutive rounds that each close less than this fraction of the gap.
_MIN_GAP_REDUCTION = 0.01
_MAX_STALLED_ROUNDS = 3
_MAX_STALLED_ROOT_ROUNDS = 12


class BranchAndCutResult(NamedTuple):
    """The best DAG found, and an upper bound on how much less any other DAG costs."""

    dag: Dag
    optimality_gap: float


class _Branch(NamedTuple):
    """The decision that the edge `parent` → `child` is present or absent."""

    child: int
    parent: int
    is_present: bool
    distance: float  # from the edge's fractional value to the decided one


class _Node(NamedTuple):
    """The subproblem of the DAGs that agree with `branches`. Nodes are compared in a heap."""

    lower_bound: float
    tie_breaker: int  # lower for a newer node
    branches: tuple[_Branch, ...]


def run_branch_and_cut(
    families: Families, costs: FloatArray, initial_dag: Dag, penalty_unit: float, max_work: float
) -> BranchAndCutResult:
    """Minimize the sum of `costs` over the DAGs of `families`, until `max_work` is spent.

    `families` are sorted by child, and include a subset of each family of `initial_dag`.
    """
    return _BranchAndCut(families, costs, initial_dag, penalty_unit, max_work).run()


class _Pseudocosts:
    """The mean increase in the bound from branching, per unit of distance.

    The arrays are indexed by [is_present, child, parent].
    """

    def __init__(self, variable_count: int, prior_increase: float) -> None:
        self._increase_sums = np.zeros((2, variable_count, variable_count))
        self._branch_counts = np.zeros((2, variable_count, variable_count))
        self._prior_increase = prior_increase

    def record_increase(self, branch: _Branch, increase: float) -> None:
        """Record that `branch` raised the lower bound by `increase`."""
        index = (int(branch.is_present), branch.child, branch.parent)
        self._increase_sums[index] += increase / branch.distance
        self._branch_counts[index] += 1

    def select_branches(self, edge_values: FloatArray) -> list[_Branch]:
        """Return both branches of the best fractional edge of `edge_values[child, parent]`, if any.

        The best edge has the largest product of the two expected increases.
        """
        counts = self._branch_counts
        overall_mean = (self._increase_sums.sum() + self._prior_increase) / (counts.sum() + 1)
        pseudocosts = np.where(counts, self._increase_sums / counts.clip(min=1), overall_mean)
        distances = np.array([edge_values, 1 - edge_values])
        scores = (distances * (pseudocosts + overall_mean / 100)).prod(axis=0) / overall_mean**2
        scores[distances.min(axis=0) < _INTEGRALITY_TOLERANCE] = 0
        child, parent = divmod(int(scores.argmax()), len(edge_values))
        if not scores[child, parent]:
            return []
        return [
            _Branch(child, parent, is_present, distances[int(is_present), child, parent])
            for is_present in (False, True)
        ]


class _BranchAndCut:
    """The state of one search. The incumbent is the best DAG so far."""

    def __init__(
        self,
        families: Families,
        costs: FloatArray,
        initial_dag: Dag,
        penalty_unit: float,
        max_work: float,
    ) -> None:
        children = families.children
        self._families = families
        self._child_starts = np.searchsorted(children, np.arange(families.variable_count + 1))
        self._costs = costs - np.minimum.reduceat(costs, self._child_starts[:-1])[children]
        self._resolution = penalty_unit * _COST_RESOLUTION
        self._max_work = max_work
        self._relaxation = Relaxation(families, self._costs)
        self._pseudocosts = _Pseudocosts(families.variable_count, self._resolution)
        self._is_viable = np.ones(len(costs), np.bool_)  # could be in a DAG below the cutoff
        self._incumbent_indices = np.empty(0, np.int64)
        self._cutoff = np.inf  # a DAG must cost less to replace the incumbent
        initial_masks = np.array(initial_dag.parent_masks)[children]
        is_initial_subset = families.parent_masks & ~initial_masks == 0
        self._apply_rounding(is_initial_subset, self._costs)

    def run(self) -> BranchAndCutResult:
        """Process nodes until none can improve on the incumbent, or the work runs out."""
        open_nodes = [_Node(lower_bound=0.0, tie_breaker=0, branches=())]
        tie_breakers = count(-1, -1)
        root_solution = None
        abandoned_bound = np.inf  # the lowest of the nodes that had no edge to branch on
        while open_nodes and open_nodes[0].lower_bound < self._cutoff and self._has_work_left():
            node = heapq.heappop(open_nodes)
            if root_solution is not None:
                self._fix_by_reduced_costs(root_solution)
            solution = self._solve_node(node)
            if solution is None:
                continue
            if root_solution is None:
                root_solution = solution
            lower_bound = max(solution.lower_bound, node.lower_bound)
            if node.branches:
                increase = min(lower_bound, self._cutoff) - node.lower_bound
                self._pseudocosts.record_increase(node.branches[-1], increase)
            if lower_bound < self._cutoff:
                branches = self._pseudocosts.select_branches(self._compute_edge_values(solution))
                if not branches:
                    abandoned_bound = min(abandoned_bound, lower_bound)
                for branch in branches:
                    subproblem = _Node(lower_bound, next(tie_breakers), (*node.branches, branch))
                    heapq.heappush(open_nodes, subproblem)
            checkpoint(self._relaxation.work / self._max_work)

        open_bound = open_nodes[0].lower_bound if open_nodes else np.inf
        global_bound = min(self._cutoff, abandoned_bound, open_bound)
        incumbent = Dag(tuple(self._families.parent_masks[self._incumbent_indices].tolist()))
        return BranchAndCutResult(incumbent, float(self._cutoff - global_bound))

    def _has_work_left(self) -> bool:
        return self._relaxation.work < self._max_work

    def _fix_by_reduced_costs(self, root_solution: RelaxedSolution) -> None:
        """Exclude the families whose reduced cost at the root lifts any DAG to the cutoff."""
        self._is_viable &= root_solution.lower_bound + root_solution.reduced_costs < self._cutoff

    def _solve_node(self, node: _Node) -> RelaxedSolution | None:
        """Alternate solving and cutting. Return None if `node` has no DAG of viable families."""
        is_allowed = self._find_allowed_families(node)
        feasible_indices = self._apply_rounding(is_allowed, self._costs)
        if feasible_indices is None:
            return None
        self._relaxation.add_columns(feasible_indices)
        max_stalled_rounds = _MAX_STALLED_ROUNDS if node.branches else _MAX_STALLED_ROOT_ROUNDS
        stalled_rounds = 0
        previous_bound = node.lower_bound
        while True:
            solution = self._relaxation.solve(is_allowed, self._cutoff)
            if solution.lower_bound >= self._cutoff:
                return solution
            guide_costs = solution.reduced_costs.copy()
            guide_costs[solution.support_indices] = -solution.values
            self._apply_rounding(is_allowed, guide_costs)

            min_increase = _MIN_GAP_REDUCTION * (self._cutoff - previous_bound)
            has_progressed = solution.lower_bound - previous_bound > min_increase
            stalled_rounds = 0 if has_progressed else stalled_rounds + 1
            previous_bound = solution.lower_bound
            is_fractional = len(solution.support_indices) > self._families.variable_count
            if is_fractional and stalled_rounds >= max_stalled_rounds:
                return solution
            if solution.lower_bound >= self._cutoff or not self._has_work_left():
                return solution
            if not self._relaxation.add_cutting_planes(solution):
                return solution

    def _find_allowed_families(self, node: _Node) -> BoolArray:
        """Mark the viable families that agree with the branches of `node`."""
        is_allowed = self._is_viable.copy()
        for branch in node.branches:
            child_families = slice(*self._child_starts[branch.child : branch.child + 2])
            has_parent = (self._families.parent_masks[child_families] >> branch.parent) & 1
            is_allowed[child_families] &= has_parent == branch.is_present
        return is_allowed

    def _apply_rounding(self, is_allowed: BoolArray, guide_costs: FloatArray) -> IntArray | None:
        """Update the incumbent by rounding. Return the families of an allowed DAG, if any."""
        self._relaxation.work += 10 * int(np.count_nonzero(is_allowed))
        dags = round_to_dags(self._families, is_allowed, guide_costs, self._costs)
        if dags is None:
            return None
        cost = float(self._costs[dags.cheapest_indices].sum())
        if cost < self._cutoff:
            self._incumbent_indices = dags.cheapest_indices
            self._cutoff = cost - self._resolution
        return dags.greedy_indices

    def _compute_edge_values(self, solution: RelaxedSolution) -> FloatArray:
        """Sum the values of the families that contain each edge, by [child, parent]."""
        variable_count = self._families.variable_count
        children = self._families.children[solution.support_indices]
        parent_masks = self._families.parent_masks[solution.support_indices]
        has_parent = (parent_masks[:, None] >> np.arange(variable_count)) & 1
        edge_values = np.zeros((variable_count, variable_count))
        np.add.at(edge_values, children, has_parent * solution.values[:, None])
        return edge_values
