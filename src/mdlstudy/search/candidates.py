"""Sets of candidate DAGs over which any sum of family costs can be minimized."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.search.tie_break import compute_family_penalties, compute_penalty_unit


class CandidateSet(ABC):
    """A set of DAGs that are made from a fixed list of `families`."""

    families: Families

    @cached_property
    def _family_penalties(self) -> FloatArray:
        return compute_family_penalties(self.families)

    @cached_property
    def _minimal_family_indices(self) -> IntArray:
        """The index of each variable's first family, which has no optional parent."""
        _, first_indices = np.unique(self.families.children, return_index=True)
        return first_indices

    def find_best(self, scorer: Scorer) -> Dag:
        """Find the candidate with the lowest score under `scorer`."""
        return self.minimize_cost(scorer.score_families(self.families))

    def minimize_cost(self, costs: FloatArray) -> Dag:
        """Find the candidate with the lowest sum of `costs`, one for each of `families`."""
        penalty_unit = compute_penalty_unit(costs.take(self._minimal_family_indices))
        return self._minimize_penalized_cost(costs + penalty_unit * self._family_penalties)

    @abstractmethod
    def _minimize_penalized_cost(self, costs: FloatArray) -> Dag:
        """Find the candidate with the lowest sum of `costs`, which include the tie penalties."""


class CandidateList(CandidateSet):
    """An explicit list of `dags`. `family_indices[dag index, child]` indexes `families`."""

    def __init__(self, dags: Sequence[Dag]) -> None:
        self.dags = dags
        variable_count = dags[0].variable_count
        # The parentless families come first even if no DAG has them: they set the penalty unit.
        index_by_family = {(child, 0): child for child in range(variable_count)}
        family_indices = [
            index_by_family.setdefault(family, len(index_by_family))
            for dag in dags
            for family in enumerate(dag.parent_masks)
        ]
        self.family_indices = np.array(family_indices).reshape(len(dags), variable_count)
        self.families = Families.from_bit_sets(index_by_family, variable_count)

    def sum_costs(self, costs: FloatArray) -> FloatArray:
        """Sum the family `costs` of each DAG."""
        return costs[self.family_indices].sum(axis=1)

    def compute_scores(self, scorer: Scorer) -> FloatArray:
        """Compute each DAG's score, also under a criterion that is not decomposable."""
        return scorer.score_dags(self.families, self.family_indices)

    def find_best(self, scorer: Scorer) -> Dag:
        if scorer.criterion.is_decomposable:
            return super().find_best(scorer)
        scores = self.compute_scores(scorer)
        penalty_unit = compute_penalty_unit(scores.min(keepdims=True))
        costs = scores + penalty_unit * self.sum_costs(self._family_penalties)
        return self.dags[int(costs.argmin())]

    def _minimize_penalized_cost(self, costs: FloatArray) -> Dag:
        return self.dags[int(self.sum_costs(costs).argmin())]
