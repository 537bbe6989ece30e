"""The scikit-learn regressor, and what it shares with the classifier."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

import mdlstudy
from mdlstudy import NetworkClassifier, NetworkRegressor


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_estimator_checks_pass():
    results = check_estimator(NetworkRegressor(effort=0))
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize("criterion", ["hybrid", "bic"])
def test_predictions_equal_those_of_learn_and_predict(criterion):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.uniform(20, 90, 300), "town": rng.choice(["a", "b"], 300)})
    y = (3 * X["size"] + 40 * (X["town"] == "a") + rng.normal(0, 5, 300)).round().rename("price")
    regressor = NetworkRegressor(criterion).fit(X, y)
    network = mdlstudy.learn(X.assign(price=y), criterion=criterion, probabilities=False).network
    assert regressor.predict(X) == pytest.approx(mdlstudy.predict(network, X, "price").predicted)
    assert regressor.score(X, y) > 0.8


@pytest.mark.parametrize(
    "y", [np.arange(90), np.arange(90) // 30 * 2.5, 20240101 + np.arange(90) // 4]
)
def test_a_target_is_a_number_whatever_it_looks_like(y):
    X = np.arange(90)[:, np.newaxis] + 0.5
    assert NetworkRegressor("hybrid").fit(X, y).score(X, y) > 0.8


def test_sample_weight_gives_the_weighted_mean():
    X = np.zeros((200, 1))
    y = np.linspace(0, 1, 200)
    weights = np.where(y > 0.5, 3, 1)
    prediction = NetworkRegressor().fit(X, y, sample_weight=weights).predict(X[:1])
    assert prediction == pytest.approx(np.average(y, weights=weights), abs=0.03)


@pytest.mark.parametrize("estimator_type", [NetworkClassifier, NetworkRegressor])
def test_a_sparse_matrix_is_read_as_its_dense_form(estimator_type):
    X = np.random.default_rng(0).poisson(0.3, (200, 4))
    y = (X[:, 0] > 0).astype(int)
    expected = estimator_type().fit(X, y).predict(X)
    assert estimator_type().fit(sparse.csc_array(X), y).predict(sparse.coo_matrix(X)) == (
        pytest.approx(expected)
    )
