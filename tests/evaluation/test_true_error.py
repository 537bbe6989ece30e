"""True error: the lattice against variable elimination, and both against pgmpy."""

import numpy as np
import pandas as pd
import pytest

from mdlstudy import read_network
from mdlstudy.criteria.builtin.mdl import Mdl
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.evaluation import metrics
from mdlstudy.evaluation.truth import Truth
from mdlstudy.simulate.truths import RandomTruths

from support import reference
from support.cases import compute_laplace_kl, create_case
from support.examples import create_random_network, sample_dataset


def compute_metrics(case, dag):
    return [
        compute_laplace_kl(case, dag),
        metrics.compute_structure_kl_bits(dag, case),
        metrics.compute_mdl_bits(dag, case),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_lattice_and_variable_elimination_give_the_same_metrics(seed):
    truth = create_random_network((2, 3, 2, 4, 2), seed)
    dag = create_random_network((2,) * 5, seed + 9).dag
    lattice_case = create_case(truth, sample_dataset(truth, 50), use_lattice=True)
    general_case = create_case(truth, sample_dataset(truth, 50), use_lattice=False)
    assert lattice_case.cross_entropies
    assert not general_case.cross_entropies
    expected = compute_metrics(general_case, dag)
    assert compute_metrics(lattice_case, dag) == pytest.approx(expected, abs=1e-9)
    assert metrics.compute_structure_kl_bits(truth.dag, lattice_case) == pytest.approx(0, abs=1e-9)


def test_complexity_of_the_empty_and_the_complete_truth():
    truths = RandomTruths(10)
    assert Truth(truths.generate_network(0, seed=0)).complexity == (60, 10)
    assert Truth(truths.generate_network(45, seed=0)).complexity == (4 * 45 + 6 * 1023, 1023)


def test_fitted_tables_and_kl_match_pgmpy():
    from pgmpy.factors import factor_product
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    truth = read_network("survey")
    names = truth.names
    dag = create_random_network((2,) * 6, seed=1, edge_count=9).dag
    case = create_case(truth, sample_dataset(truth, 150))
    model = DiscreteBayesianNetwork([(names[parent], names[child]) for parent, child in dag.edges])
    states = {name: list(range(arity)) for name, arity in zip(names, truth.arities, strict=True)}
    frame = pd.DataFrame(case.training.codes.T.astype(int), columns=names)
    model.fit(frame, estimator=DiscreteBayesianEstimator(state_names=states, prior_type="K2"))
    for cpd in model.get_cpds():
        child, *parents = map(names.index, cpd.variables)
        counts = case.training.counts(child, parents)
        table = Laplace().fit_distribution(counts, child, parents).to_table()
        assert table == pytest.approx(cpd.get_values().T, abs=1e-12)
    factor = factor_product(*(cpd.to_factor() for cpd in model.get_cpds()))
    fitted_joint = np.transpose(factor.values, [factor.variables.index(name) for name in names])
    expected = reference.compute_kl(reference.compute_network_joint(truth), fitted_joint)
    assert compute_laplace_kl(case, dag, Mdl()) == pytest.approx(expected, abs=1e-9)
