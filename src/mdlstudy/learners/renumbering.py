"""A learning problem with its variables in canonical order, and the way back for its result.

Searches break ties by index, sweep the columns by index, and spend random numbers by index. Indices
follow the names, so without this step a new name would act like another seed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.canonical_order import CanonicalOrder
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.schema import BaseSchema
from mdlstudy.data.sparse_counts import Counts
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.digraph import Digraph, IndexEdge
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.statistics import DagStatistics
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import LEAF, DecisionTree, TreeDistribution
from mdlstudy.model.network import Network


class Renumbering:
    """The permutation that gives the variable `order[i]` the index i."""

    def __init__(self, order: Sequence[int]) -> None:
        self._order = list(order)
        self.new_indices: list[int] = np.argsort(order).tolist()

    @classmethod
    def from_content(cls, dataset: Dataset) -> Renumbering:
        """Create the permutation that puts the variables of `dataset` in canonical order."""
        return cls(CanonicalOrder(dataset).variables)

    def invert(self) -> Renumbering:
        """Return the permutation that undoes this one."""
        return Renumbering(self.new_indices)

    def renumber_dataset(self, dataset: Dataset) -> Dataset:
        """Return the same rows with the variables in the new order."""
        return dataset.select_variables(self._order)

    def renumber_constraints(self, constraints: Constraints) -> Constraints:
        """Return the same constraints under the new indices."""
        required = self.renumber_graph(constraints.required)
        forbidden = self.renumber_graph(constraints.forbidden)
        return replace(constraints, required=required, forbidden=forbidden)

    def renumber_graph[Graph: Digraph](self, graph: Graph) -> Graph:
        """Return the same graph under the new indices."""
        return graph.from_parents(map(self._renumber_indices, self._reorder(graph.parents)))

    def renumber_result(self, result: LearningResult) -> LearningResult:
        """Return the same result under the new indices. Its model is fitted under the old ones."""
        dataset = self.renumber_dataset(result.dataset)
        count_cache = CountCache(dataset)
        return replace(
            result,
            count_cache=count_cache,
            statistics=_RenumberedStatistics(result, self) if result.statistics else None,
            scorer=result.criterion.bind(dataset, count_cache) if result.criterion else None,
            explicit_model=self._renumber_model(result.model, dataset.schema),
            discretized_variables=tuple(
                sorted(self._renumber_indices(result.discretized_variables))
            ),
            diagnostics=_sort_diagnostics(result.diagnostics, dataset.schema),
        )

    def _renumber_model(self, model: Network | Average, schema: BaseSchema) -> Network | Average:
        networks = model.networks if isinstance(model, Average) else [model]
        # The networks of an average keep sharing their distributions.
        distinct = {family for network in networks for family in network.distributions}
        renumbered = {family: self._renumber_family(family, model.arities) for family in distinct}
        new_networks = [
            Network.from_distributions(
                schema, [renumbered[family] for family in self._reorder(network.distributions)]
            )
            for network in networks
        ]
        if isinstance(model, Average):
            return Average(new_networks, model.weights.tolist())
        return new_networks[0]

    def _renumber_family(
        self, family: ConditionalDistribution, arities: Sequence[int]
    ) -> ConditionalDistribution:
        """Renumber `family`. A table or a tree gets its parents in ascending order again."""
        child = self.new_indices[family.child]
        parents = self._renumber_indices(family.parents)
        axes = np.argsort(parents).tolist()
        sorted_parents = tuple(sorted(parents))
        shape = [arities[parent] for parent in family.parents]
        if isinstance(family, TableDistribution):
            table = family.probabilities.reshape(*shape, -1).transpose(*axes, len(axes))
            return TableDistribution(child, sorted_parents, table.reshape(-1, table.shape[-1]))
        if isinstance(family, TreeDistribution):
            splits = [split if split == LEAF else axes.index(split) for split in family.tree.splits]
            tree = DecisionTree(tuple(shape[axis] for axis in axes), tuple(splits))
            return TreeDistribution(child, sorted_parents, tree, family.probabilities)
        return replace(family, child=child, parents=tuple(parents))

    def _renumber_indices(self, variables: Iterable[int]) -> list[int]:
        return [self.new_indices[variable] for variable in variables]

    def _reorder[Item](self, items: Sequence[Item]) -> list[Item]:
        return [items[variable] for variable in self._order]


class _RenumberedStatistics(DagStatistics):
    """The statistics of `result`, under the indices that `renumbering` gives."""

    def __init__(self, result: LearningResult, renumbering: Renumbering) -> None:
        self.dag = renumbering.renumber_graph(result.dominant_dag)
        self._result = result
        self._new_indices = renumbering.new_indices

    def count_family(self, child: int) -> Counts:
        raise AssertionError("a renumbered result has an explicit model")

    def compute_score(self, scorer: Scorer) -> float:
        assert isinstance(scorer.criterion, Criterion)
        return self._result.compute_score(scorer.criterion)

    def compute_edge_savings(self, scorer: Scorer) -> dict[IndexEdge, float]:
        assert isinstance(scorer.criterion, Criterion)
        savings = self._result.compute_edge_savings(scorer.criterion)
        return {
            (self._new_indices[parent], self._new_indices[child]): saving
            for (parent, child), saving in savings.items()
        }


def _sort_diagnostics(
    diagnostics: Sequence[Diagnostic], schema: BaseSchema
) -> tuple[Diagnostic, ...]:
    """Sort the `diagnostics` of each kind by their columns, in the order of `schema`."""
    kinds = [diagnostic.kind for diagnostic in diagnostics]

    def get_sort_key(diagnostic: Diagnostic) -> tuple[int, ...]:
        return kinds.index(diagnostic.kind), *map(schema.names.index, diagnostic.columns)

    return tuple(sorted(diagnostics, key=get_sort_key))
