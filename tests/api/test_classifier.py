"""The scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import mdlstudy
from mdlstudy import NetworkClassifier


@pytest.fixture(scope="module")
def patients():
    """Features with numbers, labels, an identifier and missing values; and their classes."""
    rng = np.random.default_rng(0)
    ages = rng.uniform(20, 90, 600)
    wards = rng.choice(["east", "west"], 600)
    is_ill = rng.random(600) < np.where((ages > 55) & (wards == "east"), 0.95, 0.05)
    X = pd.DataFrame({"age": ages, "ward": wards, "id": range(600)})
    X.loc[rng.random(600) < 0.05, "age"] = np.nan
    return X, pd.Series(np.where(is_ill, "ill", "well"), name="outcome")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_estimator_checks_pass():
    results = check_estimator(NetworkClassifier())
    assert sum(result["status"] == "passed" for result in results) > 50
    check_dataframe_column_names_consistency("NetworkClassifier", NetworkClassifier())


def test_predictions_equal_those_of_learn_and_predict(patients):
    X, y = patients
    classifier = NetworkClassifier("bic", forbidden=["*->age"], options={"fit": "kt"}).fit(X, y)
    frame = X.assign(outcome=y)
    network = mdlstudy.learn(frame, criterion="bic", forbidden=["*->age"], fit="kt").network
    expected = mdlstudy.predict(network, frame, "outcome")
    assert classifier.predict_proba(X) == pytest.approx(expected[["p(ill)", "p(well)"]].to_numpy())
    assert classifier.predict(X).tolist() == expected.predicted.tolist()
    assert classifier.score_samples(X) == pytest.approx(network.log_prob(X) * np.log(2))


def test_raw_columns_work_in_cross_validation_and_grid_search(patients):
    X, y = patients
    classifier = NetworkClassifier()
    assert cross_val_score(classifier, X, y).mean() > (y == "well").mean() + 0.1
    grid_search = GridSearchCV(classifier, {"max_parents": [0, 2]}, scoring="neg_log_loss", cv=3)
    assert grid_search.fit(X, y).best_params_ == {"max_parents": 2}


@pytest.mark.parametrize(
    "classes",
    [[10, 9, 100], ["a", "A"], ["x", "x ", ""], ["NA", "?", "EU"], [True, False], [*range(30)]],
)
def test_predicted_classes_keep_their_original_values(classes):
    y = np.array(classes * 30)
    X = pd.DataFrame({"class": [f"label {index}" for index in range(len(classes))] * 30})
    classifier = NetworkClassifier("aic", required=["class->class_"], options={"na": [9]}).fit(X, y)
    assert classifier.predict(X).tolist() == y.tolist()


def test_the_base_rate_is_predicted_if_every_feature_is_dropped():
    X = pd.DataFrame({"id": range(98)})
    y = [0] * 74 + [1] * 24
    probabilities = NetworkClassifier().fit(X, y).predict_proba(X[:1])[0]
    assert probabilities == pytest.approx([74.5 / 99, 24.5 / 99])


def test_fractional_sample_weight_gives_the_weighted_proportions():
    X = pd.DataFrame({"sample_weight": ["a"] * 2000})
    y = [0, 1] * 1000
    for weights, options in (([0.1, 0.3], {}), ([100, 300], {"weight_type": "sampling"})):
        classifier = NetworkClassifier(options=options).fit(X, y, sample_weight=weights * 1000)
        assert classifier.learned_.rows == 1600
        assert classifier.predict_proba(X[:1])[0] == pytest.approx([0.25, 0.75], abs=0.002)
