"""The option `cut`."""

from datetime import date, datetime, timedelta

import pandas as pd
import pytest

from mdlstudy import InputError
from mdlstudy._runtime.arrays import MISSING

from support.reading import format_column_file, read_data


@pytest.mark.parametrize("cut", [["age=100,12, 9"], "age=9,12,100", {"age": [9, 12.0, 100]}])
def test_cuts_give_bins_in_ascending_order(read_content, cut):
    result = read_content(format_column_file(2, 12, 13, 150, "?", name="age"), cut=cut, bins=0)
    assert result.states[0] == ("(-inf, 9]", "(9, 12]", "(12, 100]", "(100, inf)")
    assert result.dataset.codes[0].tolist() == [0, 1, 2, 3, MISSING]


@pytest.mark.parametrize("cut", [["day=2023-12-31"], {"day": [date(2023, 12, 31)]}])
def test_cuts_may_be_dates(cut):
    timestamps = [datetime(2023, 12, 1) + timedelta(days=3 * index) for index in range(30)]
    result = read_data(pd.DataFrame({"day": timestamps}), {"cut": cut})
    assert result.dataset.counts(0, ()).tolist() == [11, 19]


def test_diagnostic_lists_the_bins_and_the_other_states(read_content):
    result = read_content(format_column_file(1, 2, 3, 4, "refused"), cut={"x": [2]})
    assert result.diagnostics[-1].kind == "manual_bins"
    assert result.notes[-1] == (
        "cut 'x' into the bins (-inf, 2], (2, inf), with states of their own for 'refused' "
        "(see `cut`, `bins` and `keep`)"
    )


@pytest.mark.parametrize(
    ("cut", "expected_message"),
    [
        (["x"], "write `cut` as"),
        (["x="], "takes numbers"),
        (["x=1,two"], "takes numbers"),
        (["y=1"], "unknown column"),
        (["zz=1"], "needs numbers or dates"),
        (["x=2024-01-01"], "must be numbers"),
        (["x=1", "x=2"], "twice"),
    ],
)
def test_invalid_cut_is_rejected(read_content, cut, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_content(format_column_file(1, 2, 2), cut=cut)
