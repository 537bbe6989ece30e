"""Held-out bits and errors of models that code exact numbers."""

import math

import numpy as np
import pandas as pd
import pytest

from mdlstudy import Dataset, compare, predict
from mdlstudy.data.binning import compute_initial_bins
from mdlstudy.data.dataset import NumericColumn
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.metrics import compute_held_out_bits
from mdlstudy.evaluation.target_loss import compute_number_errors, compute_target_loss
from mdlstudy.io.tables.datasets import read_dataset

from support.learning import fit_unconstrained, mask_at_random


def create_linear_pair(row_count, noise_deviation, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, row_count))
    return pd.DataFrame({"x": x, "y": x + noise_deviation * noise}).round(5)


def create_case(training, columns):
    """Create a case that holds out rows with these numbers, by variable."""
    row_count = len(columns[0])
    numeric_columns = {
        variable: NumericColumn(np.array(numbers), np.arange(row_count))
        for variable, numbers in enumerate(columns)
    }
    codes = np.zeros((len(columns), row_count), np.uint16)
    held_out = Dataset(training.schema, codes, numeric_columns=numeric_columns)
    return EvaluationCase(training, held_out=held_out)


def test_hybrid_gives_a_distribution_over_the_cells_of_a_child():
    training, _ = read_dataset(create_linear_pair(40, 0.5), {})
    model = fit_unconstrained("hybrid", training).model
    ((parent, child),) = model.dag.edges
    grid = compute_initial_bins(training)[child]
    numbers = np.unique(training.numeric_columns[child].values)
    assert grid.find_indices(numbers).tolist() == list(range(len(grid.cuts) + 1))
    cases = [
        create_case(training, [[0.25], [number]] if parent == 0 else [[number], [0.25]])
        for number in numbers
    ]
    target_bits = np.array([compute_target_loss(model, case, child).bits for case in cases])
    assert np.exp2(-target_bits).sum() == pytest.approx(1, abs=1e-3)
    parent_bits = [compute_held_out_bits(model, case) for case in cases] - target_bits
    assert np.ptp(parent_bits) < 1e-6


@pytest.mark.parametrize("missing_fraction", [0, 0.2])
@pytest.mark.parametrize("target", [None, "x", "y"])
def test_hybrid_saves_the_mutual_information_over_independence(target, missing_fraction):
    frame = mask_at_random(create_linear_pair(1500, 0.5), missing_fraction)
    hybrid, baseline = compare(frame, criteria=["hybrid", "independent"], target=target).criteria
    pair_fraction = (1 - missing_fraction) ** (1 if target else 2)
    assert hybrid.criterion == "hybrid"
    # Laplace's rule on 256 cells wastes up to 255 / (2 N ln 2) = 0.15 bits of each number.
    wasted_bits = baseline.excess_bits - pair_fraction * math.log2(5) / 2
    assert -0.1 < wasted_bits < 0.1 + 0.15 * (1 if target else 2)


def test_a_copied_number_costs_no_negative_bits():
    frame = create_linear_pair(600, 0)
    frame["y"] *= 2
    assert 7 < compare(frame, criteria="hybrid", folds=2).criteria[0].held_out_bits < 9
    for target in "xy":
        best, _ = compare(frame, criteria="hybrid", target=target, folds=2).criteria
        assert 0 <= best.held_out_bits < 1


def test_number_errors_are_those_of_predict():
    training, _ = read_dataset(create_linear_pair(300, 0.5).round(1), {})
    model = fit_unconstrained("hybrid", training).model
    frame = create_linear_pair(200, 0.5, seed=1).round(1)
    errors = compute_number_errors(model, create_case(training, [frame.x, frame.y]), target=1)
    predictions = predict(model, frame, "y")
    assert errors.rmse == pytest.approx(((predictions.predicted - frame.y) ** 2).mean() ** 0.5)
    assert errors.coverage == frame.y.between(predictions.low, predictions.high).mean()
