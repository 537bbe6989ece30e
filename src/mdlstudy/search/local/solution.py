"""A solution of the search over variable orders, independent of any cache."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray, WordArray
from mdlstudy.criteria.workspace import ScoreWorkspace
from mdlstudy.graph.bit_sets import join_words
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.search.local.family_cache import FamilyCache, insert_families


class OrderedDag(NamedTuple):
    """A DAG in the layout that kernels take, with its family costs and a topological order."""

    parent_words: WordArray  # by child
    costs: FloatArray  # by child
    order: IntArray

    @classmethod
    def from_dag(cls, dag: Dag, cache: FamilyCache, workspace: ScoreWorkspace) -> OrderedDag:
        """Sort `dag` topologically, and get the costs of its families from `cache`."""
        parent_words = Families.from_graph(dag).parent_words
        slots = insert_families(cache, workspace, parent_words)
        return cls(parent_words, cache.costs[slots], np.array(dag.sort_topologically()))

    def to_dag(self) -> Dag:
        """Return the DAG without the costs and the order."""
        return Dag(tuple(map(join_words, self.parent_words)))
