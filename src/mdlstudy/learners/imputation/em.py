"""Stochastic EM: the fit of one DAG to data with missing values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from operator import add
from typing import cast

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.sparse_counts import Counts, SparseCounts, are_counts_equal
from mdlstudy.estimators.base import Estimator, FittedTable, create_distribution
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.imputation.incomplete import IncompleteData
from mdlstudy.model.network import Network

_TARGET_SAMPLED_ROWS = 60_000  # that the final counts average over, if the step limits allow
_MIN_ROWS_PER_STEP = 3000  # a step with fewer incomplete rows counts as having this many
_MIN_STEPS = 5
_MAX_STEPS = 200
_BURN_IN_TIME_CONSTANTS = 4
_MIN_CONVERGENCE_RATE = 0.01


@dataclass(frozen=True, eq=False)
class EmEstimate:
    """A DAG with each family's expected counts, and the last completion that was sampled."""

    data: IncompleteData
    estimator: Estimator
    dag: Dag
    counts: Sequence[Counts]  # by child, with an axis for each parent and the child's last
    last_completion: CodeArray | None = None
    # By child, since the adaptive estimator's tables are slow to fit.
    _table_cache: dict[int, FittedTable] = field(default_factory=dict, init=False)

    @classmethod
    def from_observed_rows(cls, data: IncompleteData, estimator: Estimator, dag: Dag) -> EmEstimate:
        """Count each family where it is fully observed: a starting point that may be biased."""
        counts = [data.count_observed(dag.get_family(child)) for child in range(dag.variable_count)]
        return cls(data, estimator, dag, counts)

    @classmethod
    def from_completion(
        cls, data: IncompleteData, estimator: Estimator, dag: Dag, completion: CodeArray
    ) -> EmEstimate:
        """Count each family with the missing values of one `completion`."""
        families = map(dag.get_family, range(dag.variable_count))
        counts = [data.count_completed(completion, family) for family in families]
        return cls(data, estimator, dag, counts, completion)

    @property
    def completion(self) -> CodeArray:
        """The last completion, which exists after any step of EM."""
        assert self.last_completion is not None
        return self.last_completion

    @cached_property
    def network(self) -> Network:
        """The network that is fitted to the counts."""
        distributions = [
            create_distribution(child, parents, self.get_table(child))
            for child, parents in enumerate(self.dag.parents)
        ]
        return Network.from_distributions(self.data.schema, distributions)

    def to_completed_dataset(self) -> Dataset:
        """Return all rows, with the missing values of the last completion."""
        return self.data.to_completed_dataset(self.completion)

    def fit_table(self, child: int, counts: Counts) -> FittedTable:
        """Fit a table to `counts` of the family of `child`, by the final model's estimator.

        Missing values are sampled from it, so a smoother estimator would add noise.
        """
        return self.estimator.fit_table(counts, child, self.dag.get_parents(child))

    def get_table(self, child: int) -> FittedTable:
        """Return the table that is fitted to the counts of `child`, with their axes."""
        if child not in self._table_cache:
            self._table_cache[child] = self.fit_table(child, self.counts[child])
        return self._table_cache[child]

    def sample_completion(self, rng: Generator) -> CodeArray:
        """Sample a new completion under the current tables."""
        return self.data.sample_completion(self.network, self.last_completion, rng)

    def run_steps(self, rng: Generator, *, burn_in_steps: int, averaged_steps: int) -> EmEstimate:
        """Sample and count repeatedly, and average the counts of the steps after the burn-in."""
        step_count = burn_in_steps + averaged_steps
        count_sums = self.counts
        current = self
        for step in range(step_count):
            previous = current
            completion = previous.sample_completion(rng)
            current = self.from_completion(self.data, self.estimator, self.dag, completion)
            current._reuse_tables(previous)
            if step == burn_in_steps:
                count_sums = current.counts
            elif step > burn_in_steps:
                count_sums = list(map(add, count_sums, current.counts, strict=True))
            checkpoint((step + 1) / step_count)
        mean_counts = [count_sum / averaged_steps for count_sum in count_sums]
        return replace(current, counts=mean_counts)

    def add_edge(self, parent: int, child: int) -> EmEstimate:
        """Return a copy with the edge `parent` → `child`, without a further step of EM."""
        dag = self.dag.add_edge(parent, child)
        # The completion was sampled without the edge, so only rows with both endpoints count.
        row_mask = self.data.find_observed_rows((parent, child))
        counts = self.data.count_completed(self.completion, dag.get_family(child), row_mask)
        return self._replace_family(dag, child, counts)

    def remove_edge(self, parent: int, child: int) -> EmEstimate:
        """Return a copy without the edge `parent` → `child`, without a further step of EM."""
        parent_axis = self.dag.get_parents(child).index(parent)
        counts = self.counts[child].sum(parent_axis)
        return self._replace_family(self.dag.remove_edge(parent, child), child, counts)

    def solve_leaf(self, leaf: int) -> EmEstimate:
        """Return a copy in which the counts of `leaf`, which has no children, are EM's limit.

        Sampling its missing values adds only noise.
        """
        family = self.dag.get_family(leaf)
        is_observed = self.data.is_observed[leaf]
        observed_counts = self.data.count_completed(self.completion, family, is_observed)
        if isinstance(observed_counts, SparseCounts):  # expected counts would fill every cell
            return self._replace_family(self.dag, leaf, observed_counts)
        expected_counts = cast(FloatArray, self.counts[leaf])
        missing_counts = np.maximum(expected_counts.sum(-1) - observed_counts.sum(-1), 0)
        table = cast(FloatArray, self.fit_table(leaf, observed_counts))
        counts = observed_counts + missing_counts[..., None] * table
        return self._replace_family(self.dag, leaf, counts)

    def _replace_family(self, dag: Dag, child: int, family_counts: Counts) -> EmEstimate:
        counts = list(self.counts)
        counts[child] = family_counts
        estimate = replace(self, dag=dag, counts=counts)
        estimate._reuse_tables(self)
        return estimate

    def _reuse_tables(self, source: EmEstimate) -> None:
        """Copy the cached tables of `source` wherever its counts are equal."""
        for child, table in source._table_cache.items():
            if are_counts_equal(self.counts[child], source.counts[child]):
                self._table_cache[child] = table


def run_em_to_convergence(data: IncompleteData, estimator: Estimator, dag: Dag) -> EmEstimate:
    """Compute the final fit of `dag`, which depends on no seed."""
    # A step removes about the fraction of the error that the observed cells account for.
    convergence_rate = max(1 - data.missing_rates.max(), _MIN_CONVERGENCE_RATE)
    rows_per_step = max(data.row_count, _MIN_ROWS_PER_STEP)
    independent_steps = max(ceil(_TARGET_SAMPLED_ROWS / rows_per_step), _MIN_STEPS)
    estimate = EmEstimate.from_observed_rows(data, estimator, dag).run_steps(
        create_rng(0),
        burn_in_steps=min(ceil(_BURN_IN_TIME_CONSTANTS / convergence_rate), _MAX_STEPS),
        averaged_steps=min(ceil(independent_steps / convergence_rate), _MAX_STEPS),
    )
    for variable in np.flatnonzero(data.is_sparse).tolist():
        if not dag.get_children(variable):
            estimate = estimate.solve_leaf(variable)
    return estimate
