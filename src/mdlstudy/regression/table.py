"""A complete table prepared for regressions: each variable as a predictor and as a response."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CodeArray, FloatArray
from mdlstudy.data.bins import Bins
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.rows import Rows
from mdlstudy.data.variables import NumericVariable, Variable
from mdlstudy.model.distributions.number import NumberGrid
from mdlstudy.model.distributions.regression import NUMBER_CLASS
from mdlstudy.model.distributions.transform import PowerTransform
from mdlstudy.regression.design import Sample
from mdlstudy.regression.features import Feature, NominalFeature, OrderedFeature
from mdlstudy.regression.numbers import (
    Histogram,
    create_logarithm,
    create_standardization,
    find_grid,
    find_spike,
)

_MIN_ROWS_PER_CONFIGURATION = 2  # below this, merging equal rows saves nothing


class ClassResponse(NamedTuple):
    """The class of each row, and the order in which the classes are split into dichotomies."""

    classes: CodeArray
    order: tuple[int, ...]


class TransformedResponse(NamedTuple):
    """The intervals that the recorded numbers stand for, under one transform."""

    transform: PowerTransform
    midpoints: FloatArray
    rounding_variances: FloatArray
    log_width_sum: float


class NumberResponse(NamedTuple):
    """The cells of a numeric variable that are neither labels nor its spike."""

    grid: NumberGrid
    variable: NumericVariable
    spike: float | None
    sample: Sample
    numbers: FloatArray
    transformed: list[TransformedResponse]  # the linear transform is first


class RegressionTable:
    """The rows of a complete, binned `dataset`, with the exact `numbers` of some variables.

    A binned variable without `numbers` is categorical, with ordered states. A variable in
    `observed_masks` is a response only in those rows.
    """

    def __init__(
        self,
        dataset: Dataset,
        numbers: Mapping[int, FloatArray],
        observed_masks: Mapping[int, BoolArray] | None = None,
    ) -> None:
        self.dataset = dataset
        self._observed_masks = observed_masks or {}
        self.rows = Rows(dataset.codes, numbers)
        self.features: list[Feature] = []
        self.feature_indices: list[range] = []  # by variable
        self.sample = Sample(self.features, slice(None), dataset.effective_weights)
        self.class_responses: list[ClassResponse] = []  # for a numeric variable, of its gate
        self.number_responses: dict[int, NumberResponse] = {}
        for index, variable in enumerate(dataset.schema.variables):
            first_feature = len(self.features)
            if index in numbers:
                assert isinstance(variable, NumericVariable)
                self._add_numeric_variable(index, variable)
            else:
                self._add_categorical_variable(index, variable)
            self.feature_indices.append(range(first_feature, len(self.features)))

    def has_number(self, variables: Iterable[int]) -> bool:
        """Test whether one of `variables` is numeric."""
        return not self.rows.numbers.keys().isdisjoint(variables)

    def get_feature_indices(self, variables: Iterable[int]) -> list[int]:
        """Return the features of `variables`, in ascending order."""
        return [index for variable in sorted(variables) for index in self.feature_indices[variable]]

    def get_class_sample(self, child: int, candidates: Collection[int]) -> Sample:
        """Return the rows in which `child` is a response. Those with equal states may be merged."""
        if child in self._observed_masks:
            return self.sample.select(self._observed_masks[child])
        dataset = self.dataset
        variables = {child, *candidates}
        configuration_count = prod(dataset.arities[variable] for variable in variables)
        is_sparse = configuration_count * _MIN_ROWS_PER_CONFIGURATION > dataset.row_count
        if is_sparse or self.has_number(variables):
            return self.sample
        configurations = compute_configurations(dataset.codes, dataset.arities, sorted(variables))
        weights = np.bincount(configurations, self.sample.weights, configuration_count)
        rows = np.empty(configuration_count, np.int64)
        rows[configurations] = np.arange(dataset.row_count)
        return Sample(self.features, rows[weights > 0], weights[weights > 0])

    def _add_categorical_variable(self, index: int, variable: Variable) -> None:
        codes = self.dataset.codes[index]
        state_count = len(variable.states)
        counts = np.bincount(codes, self.sample.weights, state_count)
        scores = _get_state_scores(variable)
        order = np.argsort(-counts if scores is None else scores, kind="stable")
        self.class_responses.append(ClassResponse(codes, tuple(order.tolist())))
        observed_states = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        if len(observed_states) < 2:
            return
        self.features.append(NominalFeature(index, codes, state_count, observed_states))
        if scores is not None and len(observed_states) > 2:
            scores = (scores - scores.mean()) / scores.std()
            histogram = Histogram.from_numbers(scores[observed_states], counts[observed_states])
            feature = OrderedFeature.from_values(index, scores, scores[codes], histogram, True)
            self.features.append(feature)

    def _add_numeric_variable(self, index: int, variable: NumericVariable) -> None:
        numbers = self.rows.numbers[index]
        codes = self.dataset.codes[index]
        histogram = Histogram.from_numbers(numbers, self.sample.weights)
        logarithm = create_logarithm(histogram)
        for transform in filter(None, [create_standardization(histogram), logarithm]):
            transformed = Histogram(transform.apply(histogram.values), histogram.weights)
            has_knots = transform is logarithm or not logarithm
            self.features.append(
                OrderedFeature.from_values(
                    index, transform, transform.apply(numbers), transformed, has_knots
                )
            )
        label_states = variable.label_states
        if label_states:
            self.features.append(NominalFeature(index, codes, len(variable.states), label_states))

        class_by_state = np.full(len(variable.states), NUMBER_CLASS, np.uint16)
        class_by_state[label_states] = np.arange(len(label_states)) + 1
        classes = class_by_state[codes]
        spike = find_spike(histogram)
        class_count = 1 + len(label_states) + (spike is not None)
        classes[numbers == spike] = class_count - 1
        self.class_responses.append(ClassResponse(classes, tuple(range(class_count))))

        is_number = (classes == NUMBER_CLASS) & self._observed_masks.get(index, True)
        sample = self.sample.select(is_number)
        grid = find_grid(histogram.values, variable.bins or Bins(()))
        transformed_responses = [
            _transform_response(transform, numbers[is_number], sample.weights, grid.resolution)
            for transform in _list_response_transforms(histogram, spike)
        ]
        self.number_responses[index] = NumberResponse(
            grid, variable, spike, sample, numbers[is_number], transformed_responses
        )


def _get_state_scores(variable: Variable) -> FloatArray | None:
    """Return a number for each state, if the states are ordered or are all numbers."""
    if isinstance(variable, NumericVariable) or variable.is_ordered:
        return np.arange(len(variable.states), dtype=np.float64)
    with suppress(ValueError):
        scores = np.array([float(state) for state in variable.states])
        if np.isfinite(scores).all() and len(set(scores)) == len(scores):
            return scores / (np.abs(scores).max() or 1.0)
    return None


def _list_response_transforms(histogram: Histogram, spike: float | None) -> list[PowerTransform]:
    is_kept = histogram.values != spike
    histogram = Histogram(histogram.values[is_kept], histogram.weights[is_kept])
    transforms = [create_standardization(histogram)]
    if logarithm := create_logarithm(histogram):
        transforms += [logarithm, PowerTransform(0.5, logarithm.center, logarithm.scale)]
    return transforms


def _transform_response(
    transform: PowerTransform, numbers: FloatArray, weights: FloatArray, resolution: float
) -> TransformedResponse:
    lower = transform.apply(numbers - resolution / 2)
    upper = transform.apply(numbers + resolution / 2)
    widths = upper - lower
    log_width_sum = float(weights @ np.log(widths))
    return TransformedResponse(transform, (lower + upper) / 2, widths**2 / 12, log_width_sum)
