"""The statistics from which a DAG's distributions are fitted and its score is computed."""

from abc import ABC, abstractmethod

from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.sparse_counts import Counts
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import IndexEdge
from mdlstudy.graph.families import Families


class DagStatistics(ABC):
    """What a dataset says about one DAG. Each `scorer` must be bound to its complete rows."""

    dag: Dag

    @abstractmethod
    def count_family(self, child: int) -> Counts:
        """Return the counts of `child` and its parents, with the child's axis last."""

    @abstractmethod
    def compute_score(self, scorer: Scorer) -> float:
        """Compute the bits of the DAG."""

    @abstractmethod
    def compute_edge_savings(self, scorer: Scorer) -> dict[IndexEdge, float]:
        """Compute the increase in the score when each edge alone is removed."""


class CompleteDataStatistics(DagStatistics):
    """The exact counts of a dataset without missing values."""

    def __init__(self, dag: Dag, dataset: Dataset) -> None:
        self.dag = dag
        self._dataset = dataset

    def count_family(self, child: int) -> Counts:
        return self._dataset.count_family(child, self.dag.get_parents(child))

    def compute_score(self, scorer: Scorer) -> float:
        return scorer.score_dag(self.dag)

    def compute_edge_savings(self, scorer: Scorer) -> dict[IndexEdge, float]:
        dag = self.dag
        edges = dag.edges
        if not edges:
            return {}
        if not scorer.criterion.is_decomposable:
            score = scorer.score_dag(dag)
            return {edge: scorer.score_dag(dag.remove_edge(*edge)) - score for edge in edges}
        reduced_families = Families.from_parent_sets(
            ((child, set(dag.get_parents(child)) - {parent}) for parent, child in edges),
            dag.variable_count,
        )
        family_bits = scorer.score_families(Families.from_graph(dag))
        savings = scorer.score_families(reduced_families) - family_bits[reduced_families.children]
        return dict(zip(edges, savings.tolist(), strict=True))
