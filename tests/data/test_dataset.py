"""A dataset keeps its numbers and marks missing values in one way. Bins are a view of it."""

import numpy as np
import pytest

from mdlstudy import Dataset, InputError, Schema
from mdlstudy._runtime.arrays import MISSING
from mdlstudy.data.binning import apply_bins, compute_initial_bins
from mdlstudy.data.bins import Bins
from mdlstudy.data.dataset import NumericColumn
from mdlstudy.data.variables import ANY_NUMBER, CategoricalVariable, NumericVariable

AGES = [31.5, 18, np.nan, 64, np.nan, 18]


def create_survey(quantile_count=None):
    """Return six answers, of which one refuses to give an age and one leaves it missing."""
    age = NumericVariable("age", (ANY_NUMBER, "refused"), quantile_count=quantile_count)
    schema = Schema.from_variables([age, CategoricalVariable("smoker", ("no", "yes"))])
    codes = [[0, 0, 1, 0, MISSING, 0], [0, 1, 1, 0, 0, 1]]
    ages = NumericColumn(np.array([np.nan, 18, 64, 31.5]), np.array([3, 1, 0, 2, 0, 1], np.uint8))
    return Dataset(schema, codes, numeric_columns={0: ages})


def test_bins_are_a_view_that_keeps_numbers_labels_and_missing_values():
    dataset = create_survey()
    view = apply_bins(dataset, {0: Bins((18, 40))})
    assert view.schema.states[0] == ("(-inf, 18]", "(18, 40]", "(40, inf)", "refused")
    assert view.codes[0].tolist() == [1, 0, 3, 2, MISSING, 0]
    assert apply_bins(view, {0: Bins((50,))}).codes[0].tolist() == [0, 0, 2, 1, MISSING, 0]
    np.testing.assert_array_equal(view.numeric_columns[0].values, AGES)
    assert dataset.codes[0].tolist() == [0, 0, 1, 0, MISSING, 0]
    assert (list(dataset.schema.unbinned_variables), view.schema.unbinned_variables) == ([0], {})


def test_initial_bins_depend_only_on_the_selected_rows():
    assert compute_initial_bins(create_survey()) == {0: Bins((20, 50))}
    assert compute_initial_bins(create_survey().select_rows(np.arange(3))) == {0: Bins((20,))}
    assert compute_initial_bins(create_survey(quantile_count=2)) == {0: Bins((18,))}


def test_counts_skip_rows_in_which_the_family_is_missing():
    dataset = create_survey()
    assert dataset.counts(1, []).tolist() == [3, 3]
    assert dataset.counts(1, [0]).tolist() == [[2, 2], [0, 1]]


def test_subset_of_complete_rows_stays_nullable():
    assert create_survey().select_rows(np.arange(2)).nullable_variables == (0,)


@pytest.mark.parametrize("code", [-1, 2, MISSING - 1, MISSING + 1, 1 << 16 | 1, 0.5])
def test_code_outside_the_states_is_rejected(code):
    with pytest.raises(InputError, match="codes"):
        Dataset(Schema.of(["a"], [["no", "yes"]]), [[0, MISSING, code]])
