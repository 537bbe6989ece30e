"""A user's learner that handles numbers and missing values itself."""

from dataclasses import dataclass

from numpy.random import Generator

from mdlstudy.counting.cache import CountCache
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.pipeline import fit_dag
from mdlstudy.learners.python import PythonLearner
from mdlstudy.learners.result import LearningResult


@dataclass(frozen=True)
class RawDataLearner(PythonLearner):
    """The learner that calls `function` once, with numbers as floats and blanks as NaN."""

    accepts_raw_data = True

    def fit_dag(self, dag: Dag, rng: Generator, count_cache: CountCache) -> LearningResult:
        dataset = count_cache.dataset
        if not dataset.schema.unbinned_variables:
            return fit_dag(dag, dataset, self.estimator)
        # Imported on use, since it loads the regressions.
        from mdlstudy.learners.builtin.hybrid import Hybrid

        return Hybrid(estimator=self.estimator).fit_dag(dag, dataset, rng)
