"""Two standard predictors of one column, from scikit-learn, to measure networks against."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from mdlstudy._runtime.arrays import MISSING, FloatArray
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.cases import EvaluationCase

_RIDGE_PENALTIES = np.logspace(-3, 4, 29)
_INVERSE_LOGISTIC_PENALTIES = np.logspace(-2.5, 2.5, 11)
_INNER_FOLD_COUNT = 5
_LEAF_COUNTS = (4, 16)
_BOOSTING_SETTINGS = {"learning_rate": 0.05, "min_samples_leaf": 10, "max_features": 0.5}
_EARLY_STOPPING = {"max_iter": 1000, "validation_fraction": 0.25, "n_iter_no_change": 30}


class PeerLoss(NamedTuple):
    """A peer's loss on the held-out values of the target. The other field is None."""

    bits: float | None  # of a label
    rmse: float | None  # of a number


def compute_peer_loss(peer_name: str, case: EvaluationCase) -> PeerLoss:
    """Fit a peer to the training rows of `case`, and measure it on the held-out rows."""
    assert case.held_out
    assert case.target is not None
    is_numeric = case.target in case.training.schema.unbinned_variables
    features, targets = _split_target(case.training, case.target, is_numeric)
    held_out_features, held_out_targets = _split_target(case.held_out, case.target, is_numeric)
    seed = int(case.create_rng().integers(2**31))
    # Rare classes and separable folds give warnings, on which a study could not act.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        predictor = PEERS[peer_name](features, targets, is_numeric, seed)
        if is_numeric:
            errors = predictor.predict(held_out_features) - held_out_targets
            return PeerLoss(bits=None, rmse=float(np.sqrt(np.mean(errors**2))))
        class_count = case.training.arities[case.target]
        probabilities = np.zeros((len(held_out_targets), class_count))
        probabilities[:, predictor.classes_] = predictor.predict_proba(held_out_features)
    # One pseudo-observation bounds the loss on a class that the peer rules out.
    probabilities = (len(targets) * probabilities + 1 / class_count) / (len(targets) + 1)
    true_probabilities = probabilities[np.arange(len(held_out_targets)), held_out_targets]
    return PeerLoss(bits=float(-np.log2(true_probabilities).mean()), rmse=None)


def _split_target(dataset: Dataset, target: int, is_numeric: bool) -> tuple[pd.DataFrame, Any]:
    """Return the features and the target of the rows in which `target` is observed.

    A column whose few states are numbers is given both as a number and as a category.
    """
    targets = dataset.numeric_columns[target].values if is_numeric else dataset.codes[target]
    is_observed = ~np.isnan(targets) if is_numeric else targets != MISSING
    columns: dict[str, Any] = {}
    for variable, (_, labels) in enumerate(dataset.schema.decode_to_frame(dataset.codes).items()):
        if variable == target:
            continue
        if variable in dataset.numeric_columns:
            columns[f"number {variable}"] = dataset.numeric_columns[variable].values
            continue
        columns[f"label {variable}"] = labels
        state_numbers = pd.to_numeric(labels.cat.categories, errors="coerce")
        if len(state_numbers) > 2 and not state_numbers.hasnans:
            numbers: FloatArray = np.append(state_numbers, np.nan)
            columns[f"number {variable}"] = numbers[labels.cat.codes]
    return pd.DataFrame(columns)[is_observed], targets[is_observed]


def _fit_linear_model(features: pd.DataFrame, targets: Any, is_numeric: bool, seed: int) -> Any:
    """Fit ridge or logistic regression, with the penalty chosen by cross-validation."""
    encoder = make_column_transformer(
        (
            make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
            list(features.select_dtypes("number")),
        ),
        (OneHotEncoder(handle_unknown="ignore"), list(features.select_dtypes("category"))),
        sparse_threshold=0,
    )
    if is_numeric:
        return make_pipeline(encoder, RidgeCV(_RIDGE_PENALTIES)).fit(features, targets)
    search = GridSearchCV(
        LogisticRegression(solver="newton-cholesky"),
        {"C": _INVERSE_LOGISTIC_PENALTIES},
        scoring=_score_log_likelihood,
        cv=StratifiedKFold(_INNER_FOLD_COUNT, shuffle=True, random_state=seed),
    )
    return make_pipeline(encoder, search).fit(features, targets)


def _score_log_likelihood(classifier: Any, features: FloatArray, targets: Any) -> float:
    """Score the rows whose class `classifier` knows. scikit-learn's scorer needs every class."""
    is_true_class = targets[:, np.newaxis] == classifier.classes_
    probabilities = classifier.predict_proba(features)[is_true_class]
    return float(np.log(probabilities.clip(min=1e-15)).mean())


def _fit_boosting(features: pd.DataFrame, targets: Any, is_numeric: bool, seed: int) -> Any:
    """Choose the size and the number of trees on a validation split, and refit on all rows."""
    booster_class = HistGradientBoostingRegressor if is_numeric else HistGradientBoostingClassifier
    settings = _BOOSTING_SETTINGS | {"random_state": seed}
    candidates = [
        booster_class(max_leaf_nodes=leaf_count, early_stopping=True, **settings, **_EARLY_STOPPING)
        for leaf_count in _LEAF_COUNTS
    ]
    best = max(
        candidates, key=lambda booster: booster.fit(features, targets).validation_score_.max()
    )
    tree_count = max(int(best.validation_score_.argmax()), 1)
    return best.set_params(early_stopping=False, max_iter=tree_count).fit(features, targets)


PEERS: dict[str, Callable[[pd.DataFrame, Any, bool, int], Any]] = {
    "linear": _fit_linear_model,
    "boosting": _fit_boosting,
}
