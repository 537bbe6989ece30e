"""Fine grids, round cuts and the labels of bins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdlstudy.data.bins import Bins
from mdlstudy.data.quantiles import GRID_SIZE, compute_fine_grid

FINITE_FLOATS = st.floats(allow_nan=False, allow_infinity=False)


def create_grid(values, is_date=False):
    return compute_fine_grid(np.array(values, float), np.ones(len(values), int), is_date)


@pytest.mark.parametrize(
    ("lower", "upper", "cut"),
    [
        (12, 13, 12),
        (3.57, 3.61, 3.6),
        (-3, 40, 0),
        (0, 7.5, 0),
        (81, 117, 100),
        (-0.26, -0.1, -0.2),
    ],
)
def test_cuts_have_few_digits(lower, upper, cut):
    assert create_grid([lower, upper]).cuts == (cut,)


@pytest.mark.parametrize(
    ("lower", "upper", "cut"),
    [
        ("2019-11-20", "2020-02-03", "2020-01-01"),
        ("2020-02-20", "2020-03-09", "2020-03-01"),
        ("1950-05-06", "1950-05-07", "1950-05-06"),
        ("2020-03-04T09:41:07", "2020-03-04T10:02:00", "2020-03-04T10:00"),
    ],
)
def test_dates_are_cut_at_round_dates(lower, upper, cut):
    days = np.array([lower, upper], "datetime64[s]").astype(np.int64) / 86_400
    assert create_grid(days, is_date=True).labels == (f"(-inf, {cut}]", f"({cut}, inf)")


@given(st.lists(FINITE_FLOATS, min_size=2, unique=True))
def test_few_numbers_get_a_cell_each_and_the_labels_round_trip(values):
    grid = create_grid(values)
    assert grid.find_indices(np.sort(values)).tolist() == [*range(len(values))]
    assert Bins.from_states([*grid.labels, "<5"]) == grid


@given(st.lists(st.integers(-(10**10), 10**10), min_size=2, unique=True))
def test_few_timestamps_get_a_cell_each_and_the_labels_round_trip(seconds):
    days = np.sort(seconds) / 86_400
    grid = create_grid(days, is_date=True)
    assert grid.find_indices(days).tolist() == [*range(len(days))]
    assert Bins.from_states(grid.labels) == grid


@given(
    st.lists(FINITE_FLOATS, min_size=3, unique=True),
    st.sampled_from(["(nan, inf)", "(1e, 2]", "(2020-13-01, inf)", "(-, .]", None]),
)
def test_incomplete_or_malformed_labels_are_not_bins(values, replacement):
    labels = list(create_grid(values).labels)
    del labels[1]
    if replacement:
        labels.append(replacement)
    assert Bins.from_states(labels) is None


def test_labels_of_format_1_are_bins():
    assert Bins.from_states(["(-inf, 2]", "(2, 3.5]", "(3.5, inf)"]) == Bins((2, 3.5))


def find_grid_cells(values):
    return create_grid(values).find_indices(values)


@pytest.mark.parametrize("row_count", [257, 512, 1001, 5000])
@pytest.mark.parametrize("digits", [2, 9])
def test_grid_depends_only_on_ranks(row_count, digits):
    values = np.random.default_rng(row_count).normal(size=row_count).round(digits)
    cells = find_grid_cells(values)
    assert cells.max() <= GRID_SIZE
    assert (find_grid_cells(np.exp(values)) == cells).all()
    assert (find_grid_cells(-values) == cells.max() - cells).all()


def test_frequent_value_takes_only_one_cell():
    values = np.append(np.random.default_rng(0).normal(size=1000), np.full(9000, 0.25))
    cells = find_grid_cells(values)
    assert (cells == cells[-1]).sum() == 9000
    assert cells.max() > 0.9 * GRID_SIZE
