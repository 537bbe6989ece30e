"""The fit and the score of a structure that the criterion did not choose."""

from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.builtin.hybrid import Hybrid
from mdlstudy.learners.discretization.diagnostics import record_quantile_bins
from mdlstudy.learners.discretization.views import compute_requested_bins
from mdlstudy.learners.pipeline import fit_dag
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.score_based import ScoreBasedLearner

type CriterionLearner = ScoreBasedLearner | Hybrid


def fit_structure(
    learner: CriterionLearner,
    dag: Dag,
    dataset: Dataset,
    seed: int = 0,
    *,
    requires_edges: bool = False,
) -> LearningResult:
    """Fit `dag` to `dataset` with the estimator of `learner`, and score it by its criterion.

    With `requires_edges`, the model does not shrink the effect of any edge. The score is the same.
    """
    if isinstance(learner, ScoreBasedLearner):
        return fit_dag(
            dag, dataset, learner.estimator, learner.criterion, requires_edges=requires_edges
        )
    quantile_bins = compute_requested_bins(dataset)
    dataset = apply_bins(dataset, quantile_bins)
    result = learner.fit_dag(dag, dataset, create_rng(seed), requires_edges=requires_edges)
    return record_quantile_bins(result, quantile_bins.keys())
