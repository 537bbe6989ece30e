"""The scikit-learn estimators. Only this module imports scikit-learn."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.diagnostics import log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy.api.constraints import NamedEdges
from mdlstudy.api.defaults import SearchName
from mdlstudy.api.learn import learn
from mdlstudy.api.sample_weight import add_sample_weight
from mdlstudy.api.tiers import Tiers
from mdlstudy.criteria.python import FamilyFunction
from mdlstudy.model.queries import compute_log_probs, iterate_answers, iterate_posteriors
from mdlstudy.model.values.question import Question
from mdlstudy.preprocessing.evidence import Evidence
from mdlstudy.preprocessing.frames import convert_frame, convert_to_pandas
from mdlstudy.preprocessing.labels import format_value, normalize_label
from mdlstudy.preprocessing.value_parsing import MAX_ALWAYS_CATEGORICAL_VALUES

_DEFAULT_OPTIONS = {
    "probabilities": False,
    "weights": "",  # no feature is a column of weights, whatever its name
}
_TRAINING_ONLY_OPTIONS = ("keep", "weights", "weight_type")


class _NetworkEstimator(BaseEstimator):  # type: ignore[misc]
    """What both estimators share: one network over the features and the target."""

    def __init__(
        self,
        criterion: str | FamilyFunction | None = None,
        *,
        search: SearchName = "auto",
        required: NamedEdges = (),
        forbidden: NamedEdges = (),
        tiers: Tiers = (),
        max_parents: int | None = None,
        effort: float = 1.0,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.criterion = criterion
        self.search = search
        self.required = required
        self.forbidden = forbidden
        self.tiers = tiers
        self.max_parents = max_parents
        self.effort = effort
        self.options = options
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        return tags

    def _create_options(self) -> dict[str, Any]:
        return {**_DEFAULT_OPTIONS, **(self.options or {})}

    def _learn_network(
        self, frame: pd.DataFrame, options: Mapping[str, Any], sample_weight: Any
    ) -> None:
        """Learn from `frame`, whose last column is the target."""
        target_name = frame.columns[-1]
        if sample_weight is not None:
            frame, options = add_sample_weight(frame, options, sample_weight)
        learned = learn(
            frame,
            criterion=self.criterion,
            search=self.search,
            required=self.required,
            forbidden=self.forbidden,
            tiers=self.tiers,
            max_parents=self.max_parents,
            effort=self.effort,
            seed=_convert_to_seed(self.random_state),
            **options,
        )
        if target_name not in learned.network.names:
            raise InputError(f"y is named {target_name!r}, as an identifier is: rename it")
        self.learned_ = learned
        self.target_ = target_name
        self._target_index = learned.network.names.index(target_name)

    def score_samples(self, X: Any) -> FloatArray:
        """Compute the natural logarithm of the marginal probability of each row of `X`."""
        evidence = self._encode_features(X)
        return compute_log_probs(self.learned_.network, evidence) * np.log(2)

    def _encode_features(self, X: Any) -> Evidence:
        """Encode `X` under the learned schema, and log the diagnostics."""
        check_is_fitted(self)
        table = convert_frame(self._validate_features(X, "no_validation", reset=False))
        schema = self.learned_.network.schema
        options: Any = {
            keyword: value
            for keyword, value in (self.options or {}).items()
            if keyword not in _TRAINING_ONLY_OPTIONS
        }
        options["ignore"] = table.columns.keys() - set(schema.names)  # `learn` left these out
        evidence = schema.encoder.encode_evidence(table, options, hidden=[self._target_index])
        log_diagnostics(evidence.diagnostics)
        return evidence

    def _validate_features(self, X: Any, y: Any, *, reset: bool) -> pd.DataFrame:
        """Validate `X` and name its columns. Only a DataFrame keeps the dtype of each column."""
        X = convert_to_pandas(X)
        if not isinstance(X, pd.DataFrame) or X.empty:
            X = check_array(X, "csr", dtype=None, ensure_all_finite=False, estimator=self)
        if hasattr(X, "toarray"):  # an absent entry is a zero, and not a missing value
            limits.check_data_shape(*X.shape)
            X = X.toarray()
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        default_names = [f"x{index}" for index in range(self.n_features_in_)]
        return pd.DataFrame(X).set_axis(getattr(self, "feature_names_in_", default_names), axis=1)


class NetworkClassifier(ClassifierMixin, _NetworkEstimator):  # type: ignore[misc]
    """A classifier that learns a network over the features and the class.

    Features are raw: labels, numbers and missing values need no preprocessing. A sparse matrix is
    made dense.

    Parameters
    ----------
    criterion, search, required, forbidden, tiers, max_parents, effort
        The keywords of `learn`. In an edge, features have their column names or else "x0", "x1" and
        so on, and the class has the name of `y` or else "class".
    options : dict, optional
        Other keywords of `learn`, such as `{"bins": 8, "fit": "kt"}`.
    random_state : int, RandomState or None
        `learn`'s seed.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of the columns of `predict_proba`.
    learned_ : Learned
        The result of `learn`, with the network.
    target_ : str
        The name of the class in that network.
    n_features_in_, feature_names_in_
        The number of features in `fit`, and their names if they have any.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> rows = mdlstudy.sample("asia", rows=2000, seed=1)
    >>> X, y = rows.drop(columns="bronc"), rows["bronc"]
    >>> bool(cross_val_score(mdlstudy.NetworkClassifier(), X, y).mean() > 0.8)
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the network from features `X` and classes `y`.

        Integers in `sample_weight` repeat their rows, as elsewhere in scikit-learn. Fractions are
        sampling weights. `options={"weight_type": "sampling"}` makes integers so too.
        """
        features = self._validate_features(X, y, reset=True)
        classes, class_codes = np.unique(_validate_classes(y, features), return_inverse=True)
        options = self._create_options()
        class_labels = _create_class_labels(classes, np.ravel(options.get("na", ())).tolist())
        target_name = _choose_target_name(getattr(y, "name", None), features.columns, "class")
        options["keep"] = [*np.ravel(options.get("keep", ())).tolist(), target_name]
        target_column = _create_target_column(y, classes, class_codes, class_labels)
        frame = features.assign(**{target_name: target_column})
        self._learn_network(frame, options, sample_weight)
        self.classes_ = classes
        self._class_labels = class_labels
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Compute the probability of each of `classes_`, for each row of `X`."""
        evidence = self._encode_features(X)
        network = self.learned_.network
        target_index = self._target_index
        # A class has no state if all its rows were dropped.
        class_indices = [self._class_labels.index(state) for state in network.states[target_index]]
        probabilities = np.zeros((evidence.row_count, len(self.classes_)))
        for rows, state_probabilities in iterate_posteriors(network, evidence, [target_index]):
            probabilities[rows, class_indices] = state_probabilities
        return probabilities

    def predict(self, X: Any) -> Any:
        """Predict the most probable class of each row of `X`."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]


class NetworkRegressor(RegressorMixin, _NetworkEstimator):  # type: ignore[misc]
    """A regressor that learns a network over the features and the target, and predicts its mean.

    Features are read as by `NetworkClassifier`. For intervals, pass `learned_.network` and
    `target_` to `predict`.

    Parameters
    ----------
    criterion, search, required, forbidden, tiers, max_parents, effort
        The keywords of `learn`. In an edge, features have their column names or else "x0", "x1" and
        so on, and the target has the name of `y` or else "target".
    options : dict, optional
        Other keywords of `learn`, such as `{"bins": 8, "fit": "kt"}`.
    random_state : int, RandomState or None
        `learn`'s seed.

    Attributes
    ----------
    learned_ : Learned
        The result of `learn`, with the network.
    target_ : str
        The name of the target in that network.
    n_features_in_, feature_names_in_
        The number of features in `fit`, and their names if they have any.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> y = 2 * X[:, 0] - X[:, 1] + np.random.default_rng(1).normal(size=300)
    >>> bool(mdlstudy.NetworkRegressor().fit(X, y).score(X, y) > 0.8)
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the network from features `X` and numbers `y`, weighted as for the classifier."""
        features = self._validate_features(X, y, reset=True)
        numbers = check_array(column_or_1d(y, warn=True), ensure_2d=False, input_name="y")
        check_consistent_length(features, numbers)
        target_name = _choose_target_name(getattr(y, "name", None), features.columns, "target")
        frame = features.assign(**{target_name: _create_number_column(numbers)})
        self._learn_network(frame, self._create_options(), sample_weight)
        return self

    def predict(self, X: Any) -> FloatArray:
        """Compute the mean of the target, for each row of `X`."""
        evidence = self._encode_features(X)
        network = self.learned_.network
        question = Question([self._target_index], levels=[0.5])
        means = np.empty(evidence.row_count)
        for rows, answer in iterate_answers(network, evidence, question):
            if self._target_index in network.number_formats:
                means[rows] = answer.estimate.means
            else:  # each of a few distinct numbers is a state
                state_values = np.array(network.states[self._target_index], np.float64)
                means[rows] = answer.estimate.probabilities @ state_values
        return means


def _create_number_column(numbers: Any) -> Any:
    """Write many distinct integers with an exponent, so that none is a row number or a date."""
    if (numbers % 1).any() or len(np.unique(numbers)) <= MAX_ALWAYS_CATEGORICAL_VALUES:
        return numbers.astype(np.float64)
    return [f"{int(number)}e0" for number in numbers.tolist()]


def _validate_classes(y: Any, features: pd.DataFrame) -> Any:
    """Return `y` as a one-dimensional array with a class for each row of `features`."""
    if isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype):
        y = np.asarray(y)  # `column_or_1d` would convert nullable booleans and integers to floats
    y = column_or_1d(y, warn=True)
    check_consistent_length(features, y)
    if pd.isna(y).any():
        raise InputError("y has missing values (NaN): leave those rows out")
    check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    return y


def _create_class_labels(classes: Iterable[object], missing_markers: Iterable[object]) -> list[str]:
    """Create a state label for each of `classes`, which reading neither merges nor drops."""
    labels = [normalize_label(format_value(value)) for value in classes]
    missing_labels = {"", *map(format_value, missing_markers)}
    if len(set(labels) - missing_labels) == len(labels):
        return labels
    return [f"{index}: {label}".strip() for index, label in enumerate(labels)]


def _create_target_column(
    y: Any, classes: Any, class_codes: IntArray, class_labels: list[str]
) -> pd.Categorical:
    """Create the column of `class_labels`, in the order of `y` if it is an ordered categorical."""
    column = pd.Categorical.from_codes(class_codes, class_labels)
    if not getattr(getattr(y, "dtype", None), "ordered", False):
        return column
    class_order = y.dtype.categories.get_indexer(classes).argsort()
    return column.reorder_categories(column.categories.take(class_order), ordered=True)


def _choose_target_name(
    series_name: object, feature_names: Iterable[str], default_name: str
) -> str:
    """Choose a name for the target that is not in `feature_names`, based on `series_name`."""
    target_name = normalize_label(series_name) if isinstance(series_name, str) else ""
    target_name = target_name or default_name
    used_names = set(map(normalize_label, feature_names))
    while target_name in used_names:
        target_name += "_"
    return target_name


def _convert_to_seed(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
