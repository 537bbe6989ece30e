"""The bits of held-out rows and targets, with numbers coded on the training rows' fine grid."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest

from mdlstudy import Dataset, InputError, compare, learn
from mdlstudy._runtime.specification import list_builtins
from mdlstudy.data.binning import apply_bins, compute_initial_bins
from mdlstudy.data.dataset import NumericColumn
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.grid_code import compute_within_bin_bits
from mdlstudy.evaluation.metrics import compute_held_out_bits
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.discretization.views import get_bins

from support.learning import (
    create_binary_chain,
    create_numeric_chain,
    fit_unconstrained,
    mask_at_random,
)


def compute_smoothed_bits(family):
    counts = family.counts.reshape(-1, family.counts.shape[-1]) + 0.5
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    return 3 * counts.size - float(((counts - 0.5) * np.log2(probabilities)).sum())


def enumerate_grid_rows(training):
    """Create a dataset with one row for each combination of states and grid cells."""
    grids = compute_initial_bins(training)
    grid_arities = apply_bins(training, grids).arities
    codes = np.array(list(product(*map(range, grid_arities)))).T
    numeric_columns = {}
    for variable, grid in grids.items():
        cell_values = np.array([*grid.cuts, grid.cuts[-1] + 1])
        numeric_columns[variable] = NumericColumn(cell_values, codes[variable].copy())
        codes[variable] = 0
    return Dataset(training.schema, codes, numeric_columns=numeric_columns)


BINNED_LEARNERS = [name for name in list_builtins("learners") if name != "hybrid"]


@pytest.mark.parametrize(
    "criterion", [*list_builtins("criteria"), *BINNED_LEARNERS, compute_smoothed_bits]
)
def test_every_binned_learner_gives_a_distribution_over_the_fine_grid(criterion):
    training, _ = read_dataset(create_numeric_chain(60, digits=1).drop(columns="z"), {})
    model = fit_unconstrained(criterion, training).model
    assert not model.schema.unbinned_variables
    assert max(model.arities) <= 8
    grid_rows = enumerate_grid_rows(training)
    bins = get_bins(model.schema, training.schema.unbinned_variables)
    within_bin_bits = compute_within_bin_bits(training, grid_rows, bins)
    bits = within_bin_bits - model.log_prob(apply_bins(grid_rows, bins))
    assert np.exp2(-bits).sum() == pytest.approx(1)
    case = EvaluationCase(training, held_out=grid_rows)
    assert compute_held_out_bits(model, case) == pytest.approx(bits.mean())


def test_coarser_bins_gain_nothing_in_compare():
    frame = create_numeric_chain(600, digits=9)
    worst = compare(frame, criteria=["independent", "bic", "mixture"]).criteria[-1]
    assert worst.criterion == "independent"
    assert worst.excess_low > 0.5
    first, second = compare(frame[["x", "z"]], criteria=["independent", "complete"]).criteria
    assert first.held_out_bits == pytest.approx(16, abs=0.2)
    assert second.excess_bits < 0.05
    assert compare(frame[::-1], criteria="bic") == compare(frame, criteria="bic")


def test_target_loss_matches_a_direct_calculation():
    frame = mask_at_random(create_binary_chain(300), 0.1).dropna(subset=["a", "c"])
    comparison = compare(frame, criteria=["bic", "complete"], target="b", folds=3, seed=2)
    assert comparison.criteria[-1].criterion == "independent"
    assert comparison.target == "b"
    assert comparison.base_rate == comparison.criteria[-1]

    frame = frame.dropna()
    leave_one_out = compare(frame, criteria=["complete"], target="b", folds=len(frame))
    performance, base_rate = leave_one_out.criteria
    schema = learn(frame).network.schema
    bits = []
    is_correct = []
    for index, row in frame.iterrows():
        network = learn(schema.encode(frame.drop(index)), criterion="complete").network
        posterior = network.query("b", {"a": row.a, "c": row.c})
        bits.append(-math.log2(posterior[row.b]))
        is_correct.append(max(posterior, key=posterior.get) == row.b)
    assert performance.held_out_bits == pytest.approx(np.mean(bits))
    assert performance.accuracy == pytest.approx(np.mean(is_correct))
    counts = frame.b.map(frame.b.value_counts())
    assert base_rate.held_out_bits == pytest.approx(-np.log2(counts / (len(frame) + 1)).mean())


def test_a_numeric_target_is_coded_on_the_shared_grid():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=1000), "noise": rng.normal(size=1000)})
    frame = mask_at_random(frame.assign(y=frame.x + rng.normal(0, 0.5, 1000)), 0.1)
    best, base_rate = compare(frame, criteria=["bic"], target="y").criteria
    assert best.accuracy is None
    mutual_information = math.log2(5) / 2
    assert 0.6 < base_rate.excess_bits < 0.9 * mutual_information  # x is missing in a tenth
    assert compare(frame, criteria=["bic"], target="noise").base_rate.excess_bits < 0.01
    with pytest.raises(InputError, match="unknown variable 'Y': did you mean 'y'"):
        compare(frame, target="Y")
