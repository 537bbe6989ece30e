"""The paper's I: the network without edges."""

from dataclasses import dataclass

from numpy.random import Generator

from mdlstudy.counting.cache import CountCache
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import StructureLearner


@dataclass(frozen=True)
class Independent(StructureLearner):
    """The DAG that has only the required edges."""

    learns_indicators = False

    def choose_dag(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> Dag:
        return constraints.required
