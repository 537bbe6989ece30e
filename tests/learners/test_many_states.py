"""Columns with many states get sparse tables, and a limit that changes a result is reported."""

from math import exp, fsum, lgamma, log2, sqrt

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.data.sparse_counts import sum_sparse_cells
from mdlstudy.estimators.builtin.adaptive import Adaptive
from mdlstudy.io.networks.json_format import format_json
from mdlstudy.learners.registry import parse_learner
from mdlstudy.model.distributions.sparse import SparseDistribution


def create_label_frame(columns):
    return pd.DataFrame(columns).map("label {}".format)


def create_agreeing_frame(state_count, row_count):
    rng = np.random.default_rng(0)
    first, noise = rng.integers(state_count, size=(2, row_count))
    second = np.where(rng.random(row_count) < 0.7, first, noise)
    return create_label_frame({"a": first, "b": second})


def create_sum_frame(state_count, row_count, noise_column_count):
    """Create columns of which any two are independent, and any two of a, b, c fix the third."""
    rng = np.random.default_rng(0)
    pairs = rng.integers(state_count, size=(2, row_count // 2))
    first, second = pairs.repeat(2, axis=1)
    columns = {"a": first, "b": second, "c": (first + second) % state_count}
    noise = rng.integers(2, size=(noise_column_count, row_count))
    return create_label_frame(columns | {f"noise{index}": row for index, row in enumerate(noise)})


def find_limit_diagnostics(learned):
    return [item for item in learned.diagnostics if item.kind == "table_limit_reached"]


def compute_reference_pseudocounts(counts):
    """Compute the adaptive estimator's prior for a sparse table, from its full `counts`."""
    arity = counts.shape[1]
    marginal = [0.5 + fsum(map(sqrt, column)) for column in counts.T]
    weight_by_prior = {}
    for fraction in (0, 0.5, 0.9, 1):
        for concentration in (2 ** (1.5 * step - 4) for step in range(8)):
            log_likelihood = 0
            for row in counts:
                others = np.array(marginal) - np.sqrt(row)
                prior = concentration * (fraction * others / others.sum() + (1 - fraction) / arity)
                log_likelihood += sum(map(lgamma, prior + row)) - sum(map(lgamma, prior))
                log_likelihood -= lgamma(concentration + row.sum()) - lgamma(concentration)
            deviation = log2(concentration) - 2 - log2(arity / 2) / 2
            weight_by_prior[fraction, concentration] = exp(log_likelihood / 2 - deviation**2 / 6)
    fractions, concentrations = np.array(list(weight_by_prior)).T
    weights = list(weight_by_prior.values())
    fraction = np.average(fractions, weights=weights)
    mean = fraction * np.array(marginal) / sum(marginal) + (1 - fraction) / arity
    return 2 ** np.average(np.log2(concentrations), weights=weights) * mean


@pytest.fixture
def sparse_counts():
    rng = np.random.default_rng(0)
    return sum_sparse_cells((4, 3, 9), rng.integers(108, size=25), rng.choice([0.5, 1, 14], 25))


@pytest.mark.parametrize("name", ["laplace", "kt", "bdeu(ess=3)", "snml"])
def test_sparse_fit_equals_dense_fit(sparse_counts, name):
    estimator = parse_learner(f"k2(fit={name})").estimator
    table = estimator.fit_distribution(sparse_counts, 2, (0, 1)).to_table()
    expected_table = estimator.fit_distribution(sparse_counts.to_dense(), 2, (0, 1)).to_table()
    np.testing.assert_allclose(table, expected_table, rtol=1e-13)


def test_sparse_adaptive_fit_equals_the_reference(sparse_counts):
    expected = compute_reference_pseudocounts(sparse_counts.to_dense().reshape(-1, 9))
    assert Adaptive().smooth_sparse_counts(sparse_counts).pseudocounts == pytest.approx(expected)


@pytest.mark.parametrize("average", [False, True])
def test_two_columns_of_2500_states_get_their_edge(average):
    frame = create_agreeing_frame(2500, 20_000)
    learned = mdlstudy.learn(frame, criterion="adaptive", average=average)
    assert sum(map(len, learned.parents.values())) == 1
    assert learned.optimal
    assert len(format_json(learned.network)) < 1e6
    assert learned.network.query("b", {"a": "label 7"})["label 7"] > 0.3
    sample = learned.network.sample(2000).astype(str)
    assert 0.5 < (sample["a"] == sample["b"]).mean() < 0.7


def test_missing_values_keep_the_table_sparse():
    frame = create_agreeing_frame(300, 4000)
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1)
    network = mdlstudy.learn(frame).network
    assert SparseDistribution in map(type, network.distributions)
    assert network.query("b", {"a": "label 7"})["label 7"] > 0.3


@pytest.mark.parametrize("criterion", ["mdl_tree", "mdl_default"])
def test_pools_are_fitted_from_sparse_counts(criterion):
    frame = create_agreeing_frame(300, 4000)
    network = mdlstudy.learn(frame, criterion=criterion, required=["a->b"]).network
    counts = frame["b"].value_counts()[list(network.states[1])]
    assert network.tables[1][0] == pytest.approx((counts + 1) / (counts + 1).sum())


@pytest.mark.parametrize("noise_column_count", [0, 6])
def test_default_limit_that_changes_the_result_is_reported(noise_column_count):
    frame = create_sum_frame(45, 5000, noise_column_count)
    learned = mdlstudy.learn(frame, criterion="adaptive", probabilities=False)
    (diagnostic,) = find_limit_diagnostics(learned)
    assert (learned.optimal, learned.lower_bound) == (False, None)
    assert sorted(diagnostic.columns) == ["a", "b", "c"]
    assert diagnostic.values == (45**3, 16 * 5000)
    assert diagnostic.parameters == ("max_cells",)
    unlimited = mdlstudy.learn(frame, criterion="adaptive", probabilities=False, max_cells=45**3)
    assert unlimited.optimal
    assert unlimited.bits < learned.bits
    assert not mdlstudy.compare(frame, criteria=["adaptive"], folds=2).criteria[0].optimal


def test_default_criterion_reports_a_limit_that_changes_the_result():
    learned = mdlstudy.learn(create_sum_frame(45, 5000, 0), probabilities=False)
    (diagnostic,) = find_limit_diagnostics(learned)
    assert learned.criterion == "hybrid"
    assert diagnostic.values == (45**3, 16 * 5000)
    assert diagnostic.parameters == ("max_cells",)


def test_global_limit_that_changes_the_result_is_reported():
    learned = mdlstudy.learn(
        create_sum_frame(300, 6000, 0), criterion="adaptive", max_cells=1 << 24
    )
    (diagnostic,) = find_limit_diagnostics(learned)
    assert not learned.optimal
    assert diagnostic.values == (300**3, 1 << 24)
    assert not diagnostic.parameters


def test_limit_that_changes_nothing_is_not_reported():
    frame = create_agreeing_frame(45, 5000)
    frame["c"] = np.random.default_rng(1).permutation(frame["a"])
    learned = mdlstudy.learn(frame, criterion="adaptive")
    assert learned.optimal
    assert not find_limit_diagnostics(learned)
