"""The law, against enumeration of every sample and every DAG, and against simulation."""

from itertools import combinations, combinations_with_replacement
from math import ceil, log2

import numpy as np
import pytest
from scipy.stats import binom, multinomial, ncx2

from mdlstudy.evaluation.law import search, subsets
from mdlstudy.evaluation.law.binomial import GRID_PROBABILITIES, compute_expected_log_ratios
from mdlstudy.evaluation.law.contest import (
    ChiSquared,
    compute_selection_bias,
    compute_win_probability,
)
from mdlstudy.evaluation.law.families import FamilyTable
from mdlstudy.evaluation.law.prediction import Law
from mdlstudy.model.divergence import TrueDistribution
from mdlstudy.model.network import Network
from mdlstudy.search.exact.enumeration import enumerate_dags
from mdlstudy.simulate.truths import RandomTruths


def score_family(counts, true_marginal, parent_count, variable_count):
    """Return the paper's score of one family's `counts`, and the cross-entropy of its fit."""
    configuration_count, arity = counts.shape
    log_table = np.log2((counts + 1) / (counts.sum(axis=1, keepdims=True) + arity))
    parameter_bits = ceil(log2(counts.sum())) / 2 * configuration_count * (arity - 1)
    model_bits = ceil(log2(variable_count)) * parent_count + parameter_bits
    return model_bits - (counts * log_table).sum(), -(true_marginal * log_table).sum()


def enumerate_samples(probabilities, sample_size):
    """Yield every table of counts with its probability."""
    for cells in combinations_with_replacement(range(probabilities.size), sample_size):
        counts = np.bincount(cells, minlength=probabilities.size)
        weight = multinomial.pmf(counts, sample_size, probabilities.ravel())
        yield counts.reshape(probabilities.shape), weight


def create_search(network, sample_size):
    table = FamilyTable(network)
    expectations = table.compute_expectations(sample_size)
    return table, search.WindowSearch(table, search.compute_affinities(table), expectations, 1.0)


@pytest.mark.parametrize("sample_size", [1, 7, 300, 200_000])
def test_binomial_expectations_equal_the_sum_over_all_counts(sample_size):
    actual = compute_expected_log_ratios(sample_size, sample_size, np.array([1.0, 3.0]))
    counts = np.arange(sample_size + 1)
    for index in (0, 1, 11, 40, 120, 200):
        mean = sample_size * GRID_PROBABILITIES[index]
        weights = binom.pmf(counts, sample_size, GRID_PROBABILITIES[index])
        expected = [mean * weights @ np.log2((counts + offset) / mean) for offset in (1, 3)]
        assert actual[index] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("states", [2, (2, 3)])
def test_family_expectations_equal_the_mean_over_all_samples(states):
    network = RandomTruths(3, states=states, edges=2).generate_network(1, seed=3)
    table = FamilyTable(network)
    expectations = table.compute_expectations(3)
    for index, (child, mask) in enumerate(table.keys):
        parents = [variable for variable in range(3) if mask >> variable & 1]
        marginal = TrueDistribution(network).get_family_marginal(child, parents)
        score, cross_entropy = sum(
            weight * np.array(score_family(counts, marginal, len(parents), 3))
            for counts, weight in enumerate_samples(marginal, 3)
        )
        actual_score = expectations.data_bits[index] + expectations.model_bits[index]
        assert actual_score == pytest.approx(score, abs=5e-3)
        assert expectations.cross_entropies[index] == pytest.approx(cross_entropy, abs=2e-3)


@pytest.mark.parametrize("truth_index", [2, 4, 6])
def test_optimum_and_rivals_are_the_best_of_all_dags(truth_index, monkeypatch):
    monkeypatch.setattr(search, "_MAX_DEFICIT", 1e12)
    network = RandomTruths(4, concentration=1.0).generate_network(truth_index, seed=5)
    table, window_search = create_search(network, 200)
    scores = {dag: window_search.scores[table.get_indices(dag)].sum() for dag in enumerate_dags(4)}
    optimum = window_search.find_optimum()
    optimal_dag = window_search.to_dag(optimum)
    assert scores[optimal_dag] == pytest.approx(min(scores.values()), abs=1e-3)
    for first, second in combinations(range(4), 2):
        is_joined = second in optimal_dag.get_neighbors(first)
        rival_scores = {
            dag: score
            for dag, score in scores.items()
            if (second in dag.get_neighbors(first)) != is_joined
        }
        rival = window_search.to_dag(window_search.find_rival(optimum, (first, second)))
        assert rival_scores[rival] == pytest.approx(min(rival_scores.values()))


@pytest.mark.parametrize("truth_index", range(4))
def test_small_windows_make_no_cycles(truth_index, monkeypatch):
    monkeypatch.setattr(search, "_WINDOW_SIZE", 4)
    monkeypatch.setattr(subsets, "_MAX_WHOLE_LATTICE_CELLS", 1)
    network = RandomTruths(12, edges=20, max_parents=3).generate_network(truth_index, seed=1)
    _, window_search = create_search(network, 500)
    optimum = window_search.find_optimum()
    rivals = [
        window_search.find_rival(optimum, pair) for pair in window_search.list_plausible_pairs()
    ]
    dags = [window_search.to_dag(indices) for indices in [optimum, *rivals] if indices is not None]
    assert len(dags) > 20
    assert all(len(dag.sort_topologically()) == 12 for dag in dags)


def test_nested_contest_is_close_to_the_noncentral_chi_squared():
    gain = ChiSquared(np.array([1.0, 4.0, 20.0]), np.array([9.0, 30.0, 50.0]))
    loss = ChiSquared(np.zeros(3), np.zeros(3))
    thresholds = np.array([12.0, 25.0, 80.0])
    expected = ncx2.sf(thresholds, *gain)
    assert compute_win_probability(gain, loss, thresholds) == pytest.approx(expected, abs=0.01)
    assert compute_win_probability(loss, gain, -thresholds) == pytest.approx(1 - expected, abs=0.01)


def test_selection_bias_equals_the_simulated_covariance():
    noise = np.random.default_rng(0).normal(size=(400_000, 6))
    signs = np.array([1, 1, 1, 1, -1, -1])
    wins = (noise + np.array([4, 0, 0, 0, 3, 0])) ** 2 @ signs > 14
    expected = np.cov(noise**2 @ signs, wins)[0, 1]
    gain = ChiSquared(np.array([4.0]), np.array([16.0]))
    loss = ChiSquared(np.array([2.0]), np.array([9.0]))
    actual = compute_selection_bias(gain, loss, np.array([14.0]))
    assert actual.item() == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("sample_size", [30, 45])
def test_prediction_is_close_to_selection_on_every_sample(sample_size):
    tables = (np.array([[0.5, 0.5]]), np.array([[0.7, 0.3], [0.3, 0.7]]))
    network = Network(("A", "B"), (("0", "1"),) * 2, ((), (0,)), tables)
    truth = TrueDistribution(network)
    joint = truth.joint.reshape(2, 2)
    expected_kl = 0.0
    detection_probability = 0.0
    for cells in combinations(range(sample_size + 3), 3):
        counts = (np.diff([-1, *cells, sample_size + 3]) - 1).reshape(2, 2)
        weight = multinomial.pmf(counts.ravel(), sample_size, truth.joint)
        if weight < 1e-6:
            continue
        first, second = (
            np.array(score_family(counts.sum(axis)[None], joint.sum(axis)[None], 0, 2))
            for axis in (1, 0)
        )
        outcomes = [
            first + second,
            first + score_family(counts, joint, 1, 2),
            second + score_family(counts.T, joint.T, 1, 2),
        ]
        best = int(np.argmin([score for score, _ in outcomes]))
        expected_kl += weight * (outcomes[best][1] - truth.entropy)
        detection_probability += weight * (best > 0)
    prediction = Law(network).predict(sample_size)
    assert prediction.detection_probabilities == pytest.approx([detection_probability], abs=0.05)
    assert prediction.kl_bits == pytest.approx(expected_kl, rel=0.1)
    assert abs(prediction.kl_bits - expected_kl) < abs(prediction.fixed_kl_bits - expected_kl) / 2


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_a_rival_with_the_same_information_and_more_parameters_loses(noise):
    """C is nearly A or B, so D could depend on both of those in place of C."""
    disjunction = np.array([[1, 0], [0, 1], [0, 1], [0, 1]]) * (1 - 2 * noise) + noise
    root = np.array([[0.7, 0.3]])
    tables = (root, root, disjunction, np.array([[0.9, 0.1], [0.1, 0.9]]))
    law = Law(Network(tuple("ABCD"), (("0", "1"),) * 4, ((), (), (0, 1), (2,)), tables))
    for sample_size in (1000, 10**6):
        assert law.predict(sample_size).detection_probabilities.min() > 0.9
    assert law.predict(10**8).kl_bits > 0


def test_detection_alone_equals_that_of_the_whole_prediction():
    law = Law(RandomTruths(6, edges=8).generate_network(0, seed=2))
    assert law.predict_detection(100) == pytest.approx(law.predict(100).detection_probabilities)


def test_one_variable_has_only_the_error_of_estimation():
    network = Network(("A",), (("0", "1"),), ((),), (np.array([[0.3, 0.7]]),))
    assert Law(network).predict(10_000).kl_bits == pytest.approx(log2(np.e) / 20_000, rel=0.01)
