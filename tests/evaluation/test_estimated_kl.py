"""KL divergence where it is estimated by sampling, because exact inference is too large."""

import numpy as np
import pytest

from mdlstudy._runtime import limits
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.metrics import compute_kl, compute_structure_kl_bits
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.evaluation.truth import Truth
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.pipeline import fit_dag
from mdlstudy.simulate.truths import RandomTruths

from support.examples import create_random_network, sample_dataset


def test_estimates_of_kl_match_the_exact_value_and_their_standard_error(monkeypatch):
    network = create_random_network((2, 3, 2, 3, 2), seed=3, edge_count=7)
    dataset = sample_dataset(network, 50)
    dag = Dag.from_parents([(), (0,), (), (1, 2), ()])
    result = fit_dag(dag, dataset, Laplace())
    exact = compute_kl(result, EvaluationCase(dataset, truth=Truth(network, use_lattice=False)))
    assert exact.standard_error == 0

    monkeypatch.setattr(limits, "MAX_STUDY_FACTOR_CELLS", 4)
    cases = [
        EvaluationCase(dataset, truth=Truth(network, use_lattice=False, rng_key=(seed,)))
        for seed in range(30)
    ]
    estimates, standard_errors = np.transpose([compute_kl(result, case) for case in cases])
    assert standard_errors.min() > 0
    assert abs(estimates.mean() - exact.bits) < 3 * standard_errors.mean() / len(cases) ** 0.5
    assert estimates.std() == pytest.approx(standard_errors.mean(), rel=0.35)
    assert compute_structure_kl_bits(dag, cases[0]) is None


def test_kl_is_estimated_for_a_dense_truth_of_thirty_variables():
    truth_index = 230
    network = RandomTruths(30).generate_network(truth_index, seed=1999)
    source = SampleSource([(truth_index, network)], sample_size=20, replicates=[0])
    (case,) = source.generate_cases(1999)
    estimate = compute_kl(fit_dag(Dag.empty(30), case.training, Laplace()), case)
    assert estimate.bits > 100 * estimate.standard_error > 0
