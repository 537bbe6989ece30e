"""The shortest form of each family: a table on the bins, or a regression on the exact values."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from math import inf, log2, prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.criteria.builtin.adaptive import Adaptive, get_parent_set_bits
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.canonical_order import CanonicalOrder
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.model.distributions.regression import Regression
from mdlstudy.regression.families import MAX_REGRESSION_STATES, RegressionFit, fit_regression
from mdlstudy.regression.selection import LN_2, SelectionSettings
from mdlstudy.regression.table import RegressionTable

# The prior probability of a regression. Among categorical variables a table is the usual form.
REGRESSION_PRIOR = 0.5
CATEGORICAL_REGRESSION_PRIOR = 1 / 32
MIN_REGRESSED_PARAMETERS = 8  # a categorical family with a smaller table is always a table

type FamilyRequest = tuple[int, frozenset[int]]  # a child, and its candidate parents


class HybridFamily(NamedTuple):
    """A child's parents, its bits, and its regression if that is shorter than its table."""

    parents: tuple[int, ...]
    bits: float
    regression: Regression | None
    table_bits: float


class HybridScorer:
    """Scores the families of `table` under `hybrid`, within `constraints`. It keeps each result."""

    def __init__(
        self, table: RegressionTable, constraints: Constraints, settings: SelectionSettings
    ) -> None:
        dataset = table.dataset
        self.table = table
        self.constraints = constraints
        self.settings = settings
        # Without numbers, the search leaves interactions to tables, which halves its time.
        self._search_settings = settings if table.rows.numbers else replace(settings, max_rounds=0)
        self.table_scorer = Adaptive().bind(dataset)
        self.parent_set_bits = get_parent_set_bits(dataset.variable_count)
        self.table_hint = constraints.required  # each search for a table starts from these parents
        self._limited_parent_bits = np.append(self.parent_set_bits, inf)
        self._limited_parent_bits[constraints.parent_limit + 1 :] = inf
        self._cell_limit = constraints.compute_cell_limit(dataset.arities)
        self._marginals: dict[int, RegressionFit] = {}
        self._within_bin_bits: dict[int, float] = {}
        self._families: dict[FamilyRequest, HybridFamily] = {}
        self._scored_families: dict[FamilyRequest, HybridFamily] = {}

    @cached_property
    def variable_order(self) -> list[int]:
        """The variables in an order that no name decides, for breaking ties."""
        return CanonicalOrder(self.table.dataset).variables

    @property
    def fit_count(self) -> int:
        """The number of requests that `choose_families` has fitted."""
        return len(self._families)

    def choose_families(self, requests: Iterable[FamilyRequest]) -> list[HybridFamily]:
        """Choose each child's parents among its candidates, together with its form."""
        requests = [self._apply_constraints(*request) for request in requests]
        pending = [request for request in dict.fromkeys(requests) if request not in self._families]
        families = self.table_scorer.parallel_map(self._choose_family, pending)
        self._families |= zip(pending, families, strict=True)
        return [self._families[request] for request in requests]

    @limit_blas_threads()
    def score_families(self, requests: Iterable[FamilyRequest]) -> list[HybridFamily]:
        """Score each child with all its candidates as parents. This defines the criterion."""
        requests = list(requests)
        known = self._scored_families
        pending = [request for request in dict.fromkeys(requests) if request not in known]
        families = self.table_scorer.parallel_map(self._score_family, pending)
        known |= zip(pending, families, strict=True)
        return [known[request] for request in requests]

    def list_fitted_families(self) -> list[list[HybridFamily]]:
        """List, by child, every family that has been chosen or scored so far."""
        families: list[list[HybridFamily]] = [[] for _ in self.table.dataset.arities]
        for (child, _), family in (*self._families.items(), *self._scored_families.items()):
            families[child].append(family)
        return families

    def score_dag(self, dag: Dag) -> list[HybridFamily]:
        """Score each family of `dag`."""
        return self.score_families(enumerate(map(frozenset, dag.parents)))

    def get_marginal(self, child: int) -> RegressionFit:
        """Return the regression without parents, which spreads a table's bins over the numbers."""
        if child not in self._marginals:
            self._marginals[child] = fit_regression(
                self.table, child, (), self.parent_set_bits, self.settings
            )
        return self._marginals[child]

    def refit(
        self,
        child: int,
        parents: tuple[int, ...],
        settings: SelectionSettings,
        required: Collection[int] = (),
    ) -> Regression:
        """Return the regression for a model, which lists all `parents`, even an unused one."""
        regression, _ = self.regress(child, parents, settings, required)
        return replace(regression, parents=parents)

    def regress(
        self,
        child: int,
        parents: Collection[int],
        settings: SelectionSettings,
        required: Collection[int] = (),
    ) -> RegressionFit:
        """Fit `child` with `settings`, given that `parents` have been named.

        The parents in `required` are kept, as are those that the constraints require.
        """
        required = {*required, *self.constraints.required.get_parents(child)}.intersection(parents)
        parent_bits = np.zeros(len(self._limited_parent_bits))
        return fit_regression(self.table, child, parents, parent_bits, settings, required)

    def _apply_constraints(self, child: int, candidates: frozenset[int]) -> FamilyRequest:
        return child, candidates.intersection(self.constraints.optional.get_parents(child))

    def _can_regress(self, child: int, parents: Collection[int]) -> bool:
        arities = self.table.dataset.arities
        if child in self.table.number_responses:
            return True
        if not parents or not 1 < arities[child] <= MAX_REGRESSION_STATES:
            return False
        parameter_count = prod([arities[parent] for parent in parents]) * (arities[child] - 1)
        return self.table.has_number(parents) or parameter_count >= MIN_REGRESSED_PARAMETERS

    def _choose_family(self, table_scorer: Scorer, request: FamilyRequest) -> HybridFamily:
        child, candidates = request
        checkpoint(0.0)
        required = self.constraints.required.get_parents(child)
        table_family = self._choose_table(table_scorer, child, candidates, frozenset(required))
        families = [table_family]
        if self._can_regress(child, candidates.union(required)):
            regression, bits = fit_regression(
                self.table,
                child,
                candidates,
                self._limited_parent_bits,
                self._search_settings,
                required,
            )
            bits += self._limited_parent_bits[len(regression.parents)]
            bits -= log2(self._get_regression_prior(child, regression.parents))
            if regression.parents or child in self.table.number_responses:
                families.append(HybridFamily(regression.parents, bits, regression, inf))
        return min(families, key=lambda family: family.bits)

    def _score_family(self, table_scorer: Scorer, request: FamilyRequest) -> HybridFamily:
        child, parents = request
        checkpoint(0.0)
        (table_bits,) = self._score_tables(table_scorer, child, [parents])
        families = [HybridFamily(tuple(sorted(parents)), table_bits, None, table_bits)]
        if self._can_regress(child, parents):
            regression, bits = self.regress(child, parents, self.settings)
            bits += self.parent_set_bits[len(parents)]
            bits -= log2(self._get_regression_prior(child, parents))
            families.append(HybridFamily(tuple(sorted(parents)), bits, regression, table_bits))
        return min(families, key=lambda family: family.bits)

    def _choose_table(
        self, table_scorer: Scorer, child: int, candidates: frozenset[int], required: frozenset[int]
    ) -> HybridFamily:
        """Add or remove one of `candidates` at a time, while that shortens the table."""
        parents = required | candidates.intersection(self.table_hint.get_parents(child))
        while True:
            parent_sets = [parents, *(parents ^ {candidate} for candidate in sorted(candidates))]
            parent_sets = [
                parent_set
                for parent_set in parent_sets
                if len(parent_set) <= self.constraints.parent_limit
            ]
            bits = self._score_tables(table_scorer, child, parent_sets)
            best_index = bits.index(min(bits))
            if not best_index:
                return HybridFamily(tuple(sorted(parents)), bits[0], None, bits[0])
            parents = parent_sets[best_index]

    def _score_tables(
        self, table_scorer: Scorer, child: int, parent_sets: list[frozenset[int]]
    ) -> list[float]:
        """Return the bits of each table, with the states under `adaptive`. Past the limit, inf."""
        arities = self.table.dataset.arities
        bits = np.full(len(parent_sets), inf)
        indices = [
            index
            for index, parents in enumerate(parent_sets)
            if prod([arities[parent] for parent in parents]) * arities[child] <= self._cell_limit
        ]
        if indices:
            pairs = [(child, parent_sets[index]) for index in indices]
            bits[indices] = table_scorer.score_families(
                Families.from_parent_sets(pairs, len(arities))
            )
        bits -= np.log2([1 - self._get_regression_prior(child, parents) for parents in parent_sets])
        return (bits + self.compute_within_bin_bits(child)).tolist()

    def _get_regression_prior(self, child: int, parents: Collection[int]) -> float:
        has_number = self.table.has_number([child, *parents])
        return REGRESSION_PRIOR if has_number else CATEGORICAL_REGRESSION_PRIOR

    def compute_within_bin_bits(self, child: int) -> float:
        """Compute the bits of the numbers given their bins, under the variable's marginal."""
        if child not in self.table.number_responses:
            return 0.0
        if child not in self._within_bin_bits:
            marginal, bits = self.get_marginal(child)
            log_probs = marginal.compute_state_log_probs(self.table.rows)
            weights = self.table.sample.weights
            bin_nats = -weights @ log_probs.take(self.table.dataset.codes[child])
            self._within_bin_bits[child] = bits - float(bin_nats) / LN_2
        return self._within_bin_bits[child]
