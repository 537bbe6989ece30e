"""The century of two-digit years."""

import pytest

from mdlstudy import InputError
from mdlstudy.preprocessing import centuries


@pytest.fixture(autouse=True)
def _fix_current_year(monkeypatch):
    monkeypatch.setattr(centuries, "get_current_year", lambda: 2027)


@pytest.mark.parametrize(
    "years",
    [
        range(1940, 2000),
        range(1940, 1961),
        range(1920, 2000),
        range(1924, 2022),
        range(1930, 2027),
        range(1969, 2028),
        range(2015, 2025),
        range(2020, 2032),
        [1935, 1950, 1975, 2020],
        [1952],
        [2027],
    ],
    ids=str,
)
def test_years_are_recovered_from_their_last_digits(years):
    latest_year = centuries.infer_latest_year([year % 100 for year in years])
    assert [centuries.expand_year(year % 100, latest_year) for year in years] == list(years)


@pytest.mark.parametrize(
    "years", [range(2025, 2056), range(2028, 2033), range(1925, 1936), range(1900, 2000)], ids=str
)
def test_two_likely_centuries_are_an_error_that_names_the_option(years):
    with pytest.raises(InputError, match=r"may be 19\d\d or 20\d\d.*latest_year="):
        centuries.infer_latest_year([year % 100 for year in years])


@pytest.mark.parametrize(
    ("first_year", "last_year", "expected"),
    [(1940, 1999, 2019), (1940, 1960, 2000), (1990, 2020, 2040), (1901, 2000, 2000)],
)
def test_stored_century_includes_the_training_years(first_year, last_year, expected):
    assert centuries.choose_stored_latest_year(first_year, last_year) == expected
