"""The DAG with the least expected score, and the best DAG that differs from it in a given pair.

The dynamic programme chooses the families of a window of nearby variables, while all others keep
theirs. So the search is exact on a network that fits in one window.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy.evaluation.law.families import NATS_PER_BIT, Expectations, FamilyTable
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.search.exact.subset_dp import find_min_cost_dag

type Pair = tuple[int, int]  # two variables, in ascending order

_WINDOW_SIZE = 10
_MAX_DEFICIT = 4  # standard deviations by which a parent's expected gain may fall short of its cost
_MIN_IMPROVEMENT_BITS = 1e-4

_sort_topologically = lru_cache(maxsize=1)(Dag.sort_topologically)  # all rivals start from one DAG


class _WindowProblem(NamedTuple):
    """The candidate families of the variables in `window`, which are numbered by position."""

    window: tuple[int, ...]
    candidates: IntArray  # indices in the table
    children: IntArray
    masks: IntArray  # the parents in the window, and the other parents' ancestors in the window

    def select(self, mask: BoolArray) -> _WindowProblem:
        """Keep the candidates at which `mask` is true."""
        return _WindowProblem(
            self.window, self.candidates[mask], self.children[mask], self.masks[mask]
        )


def compute_affinities(table: FamilyTable) -> FloatArray:
    """Compute which variables share a window: true neighbours, and then by mutual information."""
    variable_count = len(table.network.names)
    affinities = np.zeros((variable_count, variable_count))
    indices = np.flatnonzero(table.has_parent.sum(axis=1) == 1)
    information = table.entropies[table.subfamilies[indices, 0]] - table.entropies[indices]
    affinities[table.children[indices], table.parents[indices, 0]] = information
    for parent, child in table.network.dag.edges:
        affinities[[parent, child], [child, parent]] += 1 + information.max()
    np.fill_diagonal(affinities, np.inf)
    return affinities


class WindowSearch:
    """A search among the families of `table` that some sample could plausibly choose.

    A DAG is an array with the index in `table` of each variable's family.
    """

    def __init__(
        self,
        table: FamilyTable,
        affinities: FloatArray,
        expectations: Expectations,
        data_weight: float,
    ) -> None:
        self._table = table
        self._parent_columns = np.ascontiguousarray(table.parents.T)  # faster to reduce
        self._affinities = affinities
        self._variable_count = len(affinities)
        self.scores = expectations.data_bits + expectations.model_bits
        self._candidates = np.flatnonzero(self._find_plausible(expectations, data_weight))
        starts = np.searchsorted(table.children[self._candidates], range(1, self._variable_count))
        self._candidates_by_child = np.split(self._candidates, starts)

    def _find_plausible(self, expectations: Expectations, data_weight: float) -> BoolArray:
        subfamilies = self._table.subfamilies
        gains = expectations.data_bits[subfamilies] - expectations.data_bits[:, None]
        deficits = self.scores[:, None] - self.scores[subfamilies]
        deviations = np.sqrt(2 * data_weight / NATS_PER_BIT * np.maximum(gains, 0))
        return ~((deficits > _MAX_DEFICIT * deviations) & self._table.has_parent).any(axis=1)

    def list_plausible_pairs(self) -> set[Pair]:
        """List the pairs that some plausible family joins."""
        is_joined = np.zeros((self._variable_count + 1,) * 2, np.bool_)
        children = self._table.children[self._candidates, None]
        is_joined[children, self._table.parents[self._candidates]] = True
        pairs = np.argwhere(np.triu(is_joined | is_joined.T)[:-1, :-1])
        return {(first, second) for first, second in pairs.tolist()}

    def to_dag(self, indices: IntArray) -> Dag:
        """Convert family `indices` to a graph."""
        return Dag(tuple(self._table.keys[index][1] for index in indices.tolist()))

    def find_optimum(self) -> IntArray:
        """Start from the best DAG in the truth's order, and improve windows until none gains."""
        ranks = np.argsort(self._table.network.dag.sort_topologically())
        ranks = np.append(ranks, -1)
        indices = np.empty(self._variable_count, np.int64)
        for child, candidates in enumerate(self._candidates_by_child):
            is_ordered = (ranks[self._table.parents[candidates]] < ranks[child]).all(axis=1)
            indices[child] = candidates[is_ordered][self.scores[candidates[is_ordered]].argmin()]
        windows = dict.fromkeys(self._choose_window([child]) for child in range(len(indices)))
        has_improved = True
        while has_improved:
            has_improved = False
            for window in windows:
                result = self._optimize(indices, self._create_problem(indices, window))
                assert result is not None
                if self._sum_scores(result) < self._sum_scores(indices) - _MIN_IMPROVEMENT_BITS:
                    indices = result
                    has_improved = True
        return indices

    def find_rival(self, indices: IntArray, pair: Pair) -> IntArray | None:
        """Find the best DAG that joins `pair` if `indices` does not, and the reverse."""
        problem = self._create_problem(indices, self._choose_window(list(pair)))
        children = self._table.children[problem.candidates]
        has_edge_by_child = {
            child: (children == child) & self._is_parent(parent, problem.candidates)
            for parent, child in (pair, pair[::-1])
        }
        if pair[1] in self.to_dag(indices).get_neighbors(pair[0]):
            allowed_masks = [~(has_edge_by_child[pair[0]] | has_edge_by_child[pair[1]])]
        else:
            allowed_masks = [
                mask | (children != child) for child, mask in has_edge_by_child.items()
            ]
        results = (self._optimize(indices, problem.select(mask)) for mask in allowed_masks)
        feasible_results = [result for result in results if result is not None]
        return min(feasible_results, key=self._sum_scores, default=None)

    def _sum_scores(self, indices: IntArray) -> float:
        return self.scores[indices].sum()

    def _choose_window(self, variables: list[int]) -> tuple[int, ...]:
        order = np.argsort(-self._affinities[variables].max(axis=0), kind="stable")
        return tuple(sorted(order[:_WINDOW_SIZE].tolist()))

    def _is_parent(self, variable: int, candidates: IntArray) -> BoolArray:
        return (self._parent_columns.take(candidates, axis=1) == variable).any(axis=0)

    def _create_problem(self, indices: IntArray, window: tuple[int, ...]) -> _WindowProblem:
        """List the families of `window` that make no cycle through the variables outside it."""
        dag = self.to_dag(indices)
        requirements = [0] * (self._variable_count + 1)
        for variable in _sort_topologically(dag):
            if variable in window:
                requirements[variable] = 1 << window.index(variable)
                continue
            for parent in dag.get_parents(variable):
                requirements[variable] |= requirements[parent]
        candidate_lists = [self._candidates_by_child[child] for child in window]
        candidates = np.concatenate(candidate_lists)
        children = np.repeat(np.arange(len(window)), list(map(len, candidate_lists)))
        parents = self._parent_columns.take(candidates, axis=1)
        masks = np.bitwise_or.reduce(np.array(requirements).take(parents), axis=0)
        problem = _WindowProblem(window, candidates, children, masks)
        return problem.select(masks >> children & 1 == 0)

    def _optimize(self, indices: IntArray, problem: _WindowProblem) -> IntArray | None:
        """Choose the best families for the window, or return None if a child has no candidate."""
        window, candidates, children, masks = problem
        # At most one child lacks its parentless family, so any family of that child is feasible.
        if not np.bincount(children, minlength=len(window)).all():
            return None
        scores = self.scores[candidates]
        window_dag = find_min_cost_dag(Families.from_masks(children, masks, len(window)), scores)
        chosen = np.flatnonzero(masks == np.array(window_dag.parent_masks)[children])
        result = indices.copy()
        for position in chosen[np.argsort(-scores[chosen], kind="stable")].tolist():
            result[window[children[position]]] = candidates[position]  # the best is written last
        return result
