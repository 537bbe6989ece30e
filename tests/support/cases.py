"""Evaluation cases with a known truth."""

from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.metrics import compute_kl
from mdlstudy.evaluation.truth import Truth
from mdlstudy.learners.pipeline import fit_dag


def create_case(network, dataset, use_lattice=True):
    """Create the case that trains on `dataset`, and whose truth is `network`."""
    return EvaluationCase(dataset, truth=Truth(network, use_lattice=use_lattice))


def compute_laplace_kl(case, dag, criterion=None):
    """Compute the true error of Laplace's fit of `dag`, with the local structure of `criterion`."""
    return compute_kl(fit_dag(dag, case.training, Laplace(), criterion), case).bits
