"""The truths that samples are measured against, compared with literal computations."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import multivariate_normal

import mdlstudy
from mdlstudy.evaluation import metrics
from mdlstudy.evaluation.densities import compute_log_densities
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.evaluation.truth import Truth
from mdlstudy.evaluation.truth_views import ReorderedTruth
from mdlstudy.graph.ancestral import project_dag
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.registry import parse_learner
from mdlstudy.simulate.corruption import Corruption
from mdlstudy.simulate.dags import sample_dag
from mdlstudy.simulate.gaussian import GaussianNetwork, read_gaussian_network
from mdlstudy.simulate.truths import RandomTruths

from support.cases import create_case

ASIA = mdlstudy.read_network("asia")


def create_cases(label, network, sample_size=300, replicate_count=1, **corruption):
    truths = [(label, network)]
    source = SampleSource(truths, sample_size, range(replicate_count), Corruption(**corruption))
    return list(source.generate_cases(seed=3))


def fit_case(specification, case):
    constraints = Constraints.from_limits(case.training.variable_count)
    return case.fit_model(parse_learner(specification), constraints, case.create_rng())


def test_the_column_order_of_a_named_network_says_nothing_about_its_edges():
    cases = create_cases("asia", ASIA, sample_size=5, replicate_count=100)
    assert len({case.training.schema.names for case in cases}) > 95
    is_forward = [parent < child for case in cases for parent, child in case.truth.dag.edges]
    assert np.mean(is_forward) == pytest.approx(0.5, abs=0.06)
    (random_case,) = create_cases(0, ASIA)
    assert random_case.training.schema == ASIA.schema


def test_names_and_the_order_of_states_do_not_change_a_structure():
    (case,) = create_cases("asia", ASIA)
    dataset = case.training
    names = [f"v{9 - index}" for index in range(8)]
    renamed = mdlstudy.Dataset(mdlstudy.Schema.of(names, [["b", "a"]] * 8), 1 - dataset.codes)
    for criterion in ("bic", "adaptive", "chow_liu"):
        assert fit_case(criterion, type(case)(renamed)).dag == fit_case(criterion, case).dag


@pytest.mark.parametrize("name", ["survey", "child"])  # with and without a lattice
def test_the_error_on_reordered_columns_is_the_kl_from_the_original_network(name):
    network = mdlstudy.read_network(name)
    (case,) = create_cases(name, network)
    assert isinstance(case.truth, ReorderedTruth)
    result = fit_case("k2", case)
    model = result.model.align_to_schema(network.schema)
    expected_bits = Truth(network, use_lattice=False).compute_kl(model)
    assert metrics.compute_kl(result, case).bits == pytest.approx(expected_bits, abs=1e-9)
    original_case = create_case(network, case.training, use_lattice=False)
    expected_structure_bits = metrics.compute_structure_kl_bits(model.dag, original_case)
    structure_bits = metrics.compute_structure_kl_bits(result.dag, case)
    assert structure_bits == pytest.approx(expected_structure_bits, abs=1e-9)
    estimate = case.truth.estimate_kl(result.model)
    assert estimate.bits == pytest.approx(expected_bits, abs=4 * estimate.standard_error)


@pytest.mark.parametrize("seed", range(10))
def test_a_projection_joins_the_pairs_that_no_observed_set_separates(seed):
    rng = np.random.default_rng(seed)
    dag = sample_dag(7, 9, rng)
    observed = rng.permutation(7)[:5].tolist()
    graph = nx.DiGraph(dag.edges)
    graph.add_nodes_from(range(7))
    projection = project_dag(dag, observed)
    for first, second in combinations(range(5), 2):
        pair = observed[first], observed[second]
        others = set(observed) - set(pair)
        subsets = (set(subset) for size in range(4) for subset in combinations(others, size))
        is_separable = any(nx.is_d_separator(graph, *pair, subset) for subset in subsets)
        assert (second in projection.get_neighbors(first)) != is_separable


def test_with_hidden_variables_the_error_is_from_the_marginal():
    (case,) = create_cases("asia", ASIA, hidden=2)
    names = case.training.schema.names
    assert set(ASIA.names) - set(names) == {"smoke", "either"}  # the common causes
    result = fit_case("bic", case)
    true_probabilities = np.array([*ASIA.query(list(names)).values()])
    model_probabilities = np.array([*result.model.query(list(names)).values()])
    expected_bits = true_probabilities @ np.log2(true_probabilities / model_probabilities)
    estimate = metrics.compute_kl(result, case)
    assert estimate.bits == pytest.approx(expected_bits, abs=4 * estimate.standard_error)
    assert metrics.compute_edge_errors(result, case).arrow_recall is None


@pytest.mark.parametrize("mechanism", ["random", "dependent"])
def test_corruption_changes_the_requested_fraction_of_cells(mechanism):
    network = RandomTruths(6, edges=5, distribution="gaussian").generate_truth(0, seed=1)
    (clean,) = create_cases(0, network, 4000)
    (case,) = create_cases(0, network, 4000, missing=0.2, noise=0.1, mechanism=mechanism)
    clean_values, values = (each.training.to_frame().to_numpy() for each in (clean, case))
    is_missing = np.isnan(values)
    assert is_missing.mean() == pytest.approx(0.2, abs=0.01)
    assert (values != clean_values)[~is_missing].mean() == pytest.approx(0.1, abs=0.01)
    complete_columns = values.T[~is_missing.any(axis=0)]
    assert len(complete_columns) == (mechanism == "dependent")
    for column in complete_columns:
        assert np.corrcoef(column, is_missing.sum(axis=1))[0, 1] > 0.3


@pytest.mark.filterwarnings("ignore:`get_example_model` is deprecated")  # its successor downloads
def test_a_gaussian_network_has_the_density_that_pgmpy_gives():
    from pgmpy.utils import get_example_model

    network = read_gaussian_network("ecoli70")
    peer = get_example_model("ecoli70")
    mean, covariance = peer.to_joint_gaussian()
    order = [network.names.index(name) for name in nx.topological_sort(peer)]
    values = network.sample_values(2000, np.random.default_rng(0))
    expected = multivariate_normal(mean, covariance).logpdf(values[order].T) / np.log(2)
    assert network.compute_log_densities(values) == pytest.approx(expected, abs=1e-2)
    marginal = multivariate_normal(mean[5:], covariance[5:, 5:]).logpdf(values[order[5:]].T)
    log_densities = network.compute_marginal_log_densities(values, order[5:])
    assert log_densities == pytest.approx(marginal / np.log(2), abs=1e-2)
    assert values[order].var(axis=1) == pytest.approx(covariance.diagonal(), rel=0.15)


def test_a_mixed_truth_has_numbers_of_unit_variance_and_survives_its_document():
    network = RandomTruths(10, edges=15, distribution="mixed").generate_truth(2, seed=1)
    numeric_variables = list(network.schema.unbinned_variables)
    assert len(numeric_variables) == 5
    values = network.sample_values(20_000, np.random.default_rng(0))
    assert values[numeric_variables].var(axis=1) == pytest.approx(1, abs=0.12)
    copy = GaussianNetwork.from_document(network.to_document())
    assert (copy.sample_values(20_000, np.random.default_rng(0)) == values).all()


@pytest.mark.parametrize("criterion", ["hybrid", "bic"])
def test_the_densities_of_a_truth_and_of_its_models_integrate_to_one(criterion):
    network = RandomTruths(2, edges=1, concentration=5, distribution="mixed").generate_truth(0, 1)
    (case,) = create_cases(0, network)
    axes = [np.arange(-8, 8, 0.001) if arity == 1 else [0, 1] for arity in network.schema.arities]
    values = np.array([*product(*axes)]).T
    result = fit_case(criterion, case)
    log_densities = compute_log_densities(result.model, network.to_dataset(values), case.training)
    true_log_densities = network.compute_log_densities(values)
    assert 0.001 * np.exp2(log_densities).sum() == pytest.approx(1, abs=0.005)
    assert 0.001 * np.exp2(true_log_densities).sum() == pytest.approx(1, abs=1e-6)
    expected_bits = 0.001 * np.exp2(true_log_densities) @ (true_log_densities - log_densities)
    estimate = metrics.compute_kl(result, case)
    assert estimate.bits == pytest.approx(expected_bits, abs=4 * estimate.standard_error)
