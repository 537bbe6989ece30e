"""The folds of cross-validation."""

import numpy as np
import pytest

from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.binning import apply_bins, compute_initial_bins
from mdlstudy.evaluation.folds import CrossValidation
from mdlstudy.graph.constraints import Constraints
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.registry import parse_learner

from support.examples import create_dataset, create_random_network, sample_dataset
from support.learning import create_numeric_chain, fit_unconstrained, mask_at_random


def compute_initial_schema(dataset):
    return apply_bins(dataset, compute_initial_bins(dataset)).schema


def test_folds_of_weighted_rows_equal_those_of_repeated_rows():
    dataset = sample_dataset(create_random_network((2, 3, 2, 3), seed=1, edge_count=5), 12)
    weights = np.arange(1, 13)
    weighted_dataset = create_dataset(dataset.codes, dataset.arities, weights)
    repeated_dataset = dataset.select_rows(np.arange(12).repeat(weights))
    folds = CrossValidation(weighted_dataset, 4).generate_cases(1)
    expected_folds = CrossValidation(repeated_dataset, 4).generate_cases(1)
    for fold, expected in zip(folds, expected_folds, strict=True):
        assert (fold.held_out.counts(3, range(3)) == expected.held_out.counts(3, range(3))).all()
        assert (fold.training.counts(3, range(3)) == expected.training.counts(3, range(3))).all()


@pytest.mark.parametrize("options", [{}, {"bins": 3}])
def test_a_fold_is_binned_as_its_training_rows_alone_would_be(options):
    frame = create_numeric_chain(500, digits=9).sort_values("x")
    dataset, _ = read_dataset(frame, options, break_ties_by_value=True)
    x_values = dataset.numeric_columns[1].values
    fold_indices = create_rng(0).permutation(500) % 5
    for fold_index, fold in enumerate(CrossValidation(dataset, 5).generate_cases(0)):
        training_frame = frame[frame.x.isin(x_values[fold_indices != fold_index])]
        expected, _ = read_dataset(training_frame, options)
        assert fold.training.schema == fold.held_out.schema
        assert compute_initial_schema(fold.training) == compute_initial_schema(expected)
        expected_schema = fit_unconstrained("bic", expected).model.schema
        assert fit_unconstrained("bic", fold.training).model.schema == expected_schema


@pytest.mark.parametrize(
    ("options", "missing_rate", "shares_lattice"),
    [({"bins": 3}, 0, True), ({"bins": 3}, 0.1, False), ({}, 0, False)],
)
def test_learners_share_a_lattice_if_their_rows_are_the_same(options, missing_rate, shares_lattice):
    dataset, _ = read_dataset(mask_at_random(create_numeric_chain(200), missing_rate), options)
    fold = next(CrossValidation(dataset, 2).generate_cases(0))
    assert fold.is_lattice_pending == shares_lattice
    fold.fit_model(parse_learner("bic"), Constraints.from_limits(4), fold.create_rng())
    assert (fold.count_cache.lattice is not None) == shares_lattice
    assert not fold.is_lattice_pending


def test_a_row_with_a_sampling_weight_is_held_out_whole_and_once():
    weights = np.random.default_rng(0).lognormal(size=53)
    dataset = create_dataset([np.arange(53)], (53,), weights)
    cross_validation = CrossValidation(dataset, 5)
    held_out_rows = []
    for fold in cross_validation.generate_cases(7):
        rows = fold.held_out.codes[0]
        assert sorted([*rows, *fold.training.codes[0]]) == list(range(53))
        training_weights = weights[fold.training.codes[0]]
        effective_size = training_weights.sum() ** 2 / (training_weights**2).sum()
        assert fold.training.effective_weights.sum() == pytest.approx(effective_size)
        held_out_rows.append(rows)
    assert sorted(np.concatenate(held_out_rows)) == list(range(53))
    expected_fractions = [weights[rows].sum() / weights.sum() for rows in held_out_rows]
    assert cross_validation.compute_held_out_fractions(7) == pytest.approx(expected_fractions)


def test_large_frequencies_are_partitioned_evenly():
    frequencies = np.array([60_000_000, 1, 30_000_000, 501])
    dataset = create_dataset([np.arange(4)], (4,), frequencies)
    held_out_counts = []
    for fold in CrossValidation(dataset, 4).generate_cases(0):
        held_out_counts.append(fold.held_out.counts(0, ()))
        assert (held_out_counts[-1] + fold.training.counts(0, ()) == frequencies).all()
        assert fold.held_out.size in (22_500_125, 22_500_126)
        assert held_out_counts[-1][0] == pytest.approx(15_000_000, rel=1e-3)
    assert (sum(held_out_counts) == frequencies).all()
