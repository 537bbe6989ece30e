"""The paper's MIN and MAX: learners that know the truth, and so exist only where there is one."""

from dataclasses import dataclass

from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.counting.cache import CountCache
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import StructureLearner
from mdlstudy.search.candidates import CandidateSet


@dataclass(frozen=True, eq=False)
class Oracle(StructureLearner):
    """The learner that chooses the candidate with the lowest sum of `family_costs`."""

    candidates: CandidateSet
    family_costs: FloatArray  # one for each of `candidates.families`

    def choose_dag(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> Dag:
        return self.candidates.minimize_cost(self.family_costs)


def create_oracles(case: EvaluationCase, candidates: CandidateSet) -> dict[str, Oracle]:
    """Create the oracles whose Laplace fits have the lowest and the highest KL on `case`."""
    cross_entropies = case.compute_laplace_cross_entropies(candidates.families)
    return {"min": Oracle(candidates, cross_entropies), "max": Oracle(candidates, -cross_entropies)}
