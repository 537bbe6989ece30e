"""The paper's K: the network with every edge."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy.counting.cache import CountCache
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import StructureLearner


@dataclass(frozen=True)
class Complete(StructureLearner):
    """The DAG with an edge from each variable to every later one."""

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        limits.check_joint_size(str(self), arities)
        self.check_dag(Dag.complete(len(arities)), arities, constraints)

    def choose_dag(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> Dag:
        return Dag.complete(dataset.variable_count)
