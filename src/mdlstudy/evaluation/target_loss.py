"""How well a model predicts one variable from the others, over the held-out rows that have it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.grid_code import compute_within_bin_bits
from mdlstudy.evaluation.within_cells import compute_within_cell_bits
from mdlstudy.learners.discretization.views import get_bins
from mdlstudy.model.base import Model
from mdlstudy.model.queries import compute_log_probs, iterate_answers, iterate_posteriors
from mdlstudy.model.values.question import Question
from mdlstudy.preprocessing.evidence import Evidence, EvidenceColumn

_INTERVAL_LEVELS = (0.025, 0.975)


class TargetLoss(NamedTuple):
    """The mean bits of the target, with a number coded on the fine grid, and its error rate."""

    bits: float
    error_rate: float  # of its most probable state; NaN if the model codes it as a number


class NumberErrors(NamedTuple):
    """The RMSE of a number's predicted mean, and the coverage of its 95% interval."""

    rmse: float
    coverage: float


def compute_target_loss(model: Model, case: EvaluationCase, target: int) -> TargetLoss:
    """Compute the loss on `target`."""
    assert case.held_out
    held_out = _bin_held_out_rows(model, case)
    is_observed = held_out.codes[target] != MISSING
    weights = _weight_observed_rows(held_out, is_observed, target)
    if target in model.number_formats:
        bits = _compute_number_bits(model, case.training, held_out, target)
        return TargetLoss(float(np.average(bits, weights=weights)), error_rate=np.nan)
    true_states = np.where(is_observed, held_out.codes[target], 0)
    target_bins = get_bins(model.schema, case.held_out.schema.unbinned_variables.keys() & {target})
    bits = compute_within_bin_bits(case.training, case.held_out, target_bins)
    is_misclassified = np.zeros(held_out.row_count)
    evidence = Evidence.from_dataset(held_out, model.schema)
    for rows, probabilities in iterate_posteriors(model, evidence, [target]):
        true_probabilities = np.take_along_axis(probabilities, true_states[rows, None], axis=1)
        bits[rows] -= np.log2(true_probabilities)[:, 0]
        is_misclassified[rows] = probabilities.argmax(axis=1) != true_states[rows]
    return TargetLoss(
        bits=float(np.average(bits, weights=weights)),
        error_rate=float(np.average(is_misclassified, weights=weights)),
    )


def compute_number_errors(model: Model, case: EvaluationCase, target: int) -> NumberErrors:
    """Measure what `predict` gives for `target`, which `model` must code as a number."""
    held_out = _bin_held_out_rows(model, case)
    numbers = held_out.numeric_columns[target].values
    is_observed = ~np.isnan(numbers)
    weights = _weight_observed_rows(held_out, is_observed, target)
    number_format = model.number_formats[target]
    tolerance = 1e-6 * number_format.grid.resolution
    errors = np.empty(held_out.row_count)
    is_covered = np.empty(held_out.row_count)
    evidence = Evidence.from_dataset(held_out, model.schema)
    for rows, answer in iterate_answers(model, evidence, Question([target], _INTERVAL_LEVELS)):
        errors[rows] = answer.estimate.means - numbers[rows]
        low, high = number_format.round_quantiles(answer.estimate.quantiles).T
        is_covered[rows] = (low - tolerance <= numbers[rows]) & (numbers[rows] <= high + tolerance)
    squared_errors = np.where(is_observed, errors**2, 0)
    return NumberErrors(
        rmse=float(np.sqrt(np.average(squared_errors, weights=weights))),
        coverage=float(np.average(is_covered, weights=weights)),
    )


def _bin_held_out_rows(model: Model, case: EvaluationCase) -> Dataset:
    assert case.held_out
    learned_bins = get_bins(model.schema, case.held_out.schema.unbinned_variables)
    return apply_bins(case.held_out, learned_bins)


def _weight_observed_rows(held_out: Dataset, is_observed: BoolArray, target: int) -> FloatArray:
    if not is_observed.any():
        raise InputError(
            t"a fold has no value of {held_out.schema.names[target]!r}: use fewer {Option('folds')}"
        )
    return np.where(is_observed, 1.0 if held_out.weights is None else held_out.weights, 0)


def _compute_number_bits(
    model: Model, training: Dataset, held_out: Dataset, target: int
) -> FloatArray:
    """Compute the bits of the cell of `target`, as those of its row less those of the others."""
    evidence = Evidence.from_dataset(held_out, model.schema)
    # Without a `blank_code` the target's indicator says "not blank", as it does in `evidence`.
    unknown_column = EvidenceColumn(np.full(held_out.row_count, MISSING, np.uint16))
    other_numbers = {key: value for key, value in held_out.numeric_columns.items() if key != target}
    other_evidence = replace(
        evidence,
        columns={**evidence.columns, target: unknown_column},
        numeric_columns=other_numbers,
    )
    bits = compute_log_probs(model, other_evidence) - compute_log_probs(model, evidence)
    bits -= compute_within_cell_bits(model, training, held_out, target)
    return bits.clip(min=0)  # a child that copies the target predicts even its digits
