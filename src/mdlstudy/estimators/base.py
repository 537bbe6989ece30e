"""The base class of estimators."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.specification import Configurable
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.sparse_counts import Counts, SparseCounts
from mdlstudy.graph.dag import Dag
from mdlstudy.inference.compact_tables import SparseTable
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.sparse import SparseDistribution
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import DecisionTree, TreeDistribution
from mdlstudy.model.network import Network

type FittedTable = FloatArray | SparseTable  # an array has the axes of the family's counts


@dataclass(frozen=True)
class Estimator(Configurable, ABC):
    """A rule that fits a distribution to a family's counts. A subclass needs `smooth_counts`."""

    @abstractmethod
    def smooth_counts(self, counts: FloatArray) -> FloatArray:
        """Return unnormalised probabilities with the shape of `counts`, the child's axis last."""

    def smooth_pooled_counts(self, counts: FloatArray) -> FloatArray:
        """Return unnormalised probabilities for `counts` that have a row for each pool."""
        return self.smooth_counts(counts)

    def smooth_sparse_counts(self, counts: SparseCounts) -> SparseTable:
        """Fit sparse `counts`. Override this if `smooth_counts` is not a function of each cell."""
        weights = self.smooth_counts(np.append(counts.values, 0))
        pseudocount = weights[-1]
        listed_weights = SparseCounts(counts.shape, counts.cells, weights[:-1] - pseudocount)
        return SparseTable(listed_weights, np.full(counts.shape[-1], pseudocount))

    def fit_table(self, counts: Counts, child: int, parents: Sequence[int]) -> FittedTable:
        """Fit the `counts` of `child` and `parents`, without local structure."""
        if isinstance(counts, SparseCounts):
            return self.smooth_sparse_counts(counts)
        return normalize_rows(self.smooth_counts(counts))

    def fit_distribution(
        self,
        counts: IntArray | Counts,
        child: int,
        parents: Sequence[int],
        scorer: Scorer | None = None,
    ) -> ConditionalDistribution:
        """Fit `child` to observed or expected `counts`, whose axes are `parents`, then `child`.

        If `scorer` finds local structure, each pool of configurations gets one distribution.
        """
        if not isinstance(counts, SparseCounts):
            counts = counts.astype(np.float64, copy=False)
        parents = tuple(parents)
        structure = scorer.find_local_structure(child, parents) if scorer else None
        if structure is None:
            return create_distribution(child, parents, self.fit_table(counts, child, parents))
        if isinstance(structure, DecisionTree):
            leaf_probabilities = self._fit_pools(counts, structure.leaf_indices)
            return TreeDistribution(child, parents, structure, leaf_probabilities)
        pool_probabilities = self._fit_pools(counts, structure.pool_indices)
        return TableDistribution(child, parents, pool_probabilities[structure.pool_indices])

    def _fit_pools(self, counts: Counts, pool_indices: IntArray) -> FloatArray:
        """Return each pool's probabilities, given the `pool_indices` of the configurations."""
        arity = counts.shape[-1]
        pooled_counts = np.zeros((pool_indices.max() + 1, arity))
        if isinstance(counts, SparseCounts):
            rows, states = np.divmod(counts.cells, arity)
            np.add.at(pooled_counts, (pool_indices[rows], states), counts.values)
        else:
            np.add.at(pooled_counts, pool_indices, counts.reshape(-1, arity))
        return normalize_rows(self.smooth_pooled_counts(pooled_counts))

    def fit_network(self, dataset: Dataset, dag: Dag, scorer: Scorer | None = None) -> Network:
        """Fit every family of `dag` to `dataset`, with any local structure that `scorer` finds."""
        distributions = (
            self.fit_distribution(dataset.count_family(child, parents), child, parents, scorer)
            for child, parents in enumerate(dag.parents)
        )
        return Network.from_distributions(dataset.schema, distributions)


def create_distribution(
    child: int, parents: tuple[int, ...], table: FittedTable
) -> ConditionalDistribution:
    """Create the distribution that holds `table`."""
    if isinstance(table, SparseTable):
        return SparseDistribution(child, parents, table)
    return TableDistribution(child, parents, table.reshape(-1, table.shape[-1]))


def normalize_rows(weights: FloatArray) -> FloatArray:
    """Divide `weights` by their sums over the last axis."""
    return weights / weights.sum(axis=-1, keepdims=True)
