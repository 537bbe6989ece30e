"""Parsing of numbers: notations, units and the choice of the decimal mark."""

import numpy as np
import pytest

from mdlstudy import InputError
from mdlstudy.preprocessing.number_parsing import parse_numbers
from mdlstudy.preprocessing.parsing import ParseSettings

from support.reading import format_column_file

NON_NUMBERS = ["<5", "5-12", "12+", "1_000", "(5", "A12", "inf", "e"]


@pytest.mark.parametrize(
    ("label", "expected_value"),
    [
        ("70.12 kg", 70.12),
        ("70kg", 70),
        ("−3 °C", -3),
        ("12.5 km/h", 12.5),
        ("80 m²", 80),
        ("$7,730", 7730),
        ("($1,200.50)", -1200.5),
        ("$(45)", -45),
        ("-€3", -3),
        ("1.234,50 EUR", 1234.5),
        ("CHF 1'200", 1200),
        ("₹12,34,567", 1234567),
        ("250.00-", -250),
        ("12 %", 12),
        *((label, np.nan) for label in NON_NUMBERS),
    ],
)
def test_common_notations_are_parsed(label, expected_value):
    np.testing.assert_equal(parse_numbers([label], ParseSettings()).values, [expected_value])


def test_mixed_units_are_rejected(read_content):
    with pytest.raises(InputError, match="mixes the units 'g', 'kg'"):
        read_content(format_column_file(*(f"{number} kg" for number in range(30)), "900 g"))


def test_singular_and_plural_are_one_unit(read_content):
    content = format_column_file("1 year", *(f"{number} years" for number in range(2, 30)))
    assert read_content(content, bins=2).binned.dataset.arities[0] == 2


def test_ambiguous_decimal_mark_requires_the_option(read_content):
    content = format_column_file(*(f"{number},500" for number in range(1, 30)), 700)
    with pytest.raises(InputError, match=r"table\.csv: .*decimal='point' or decimal='comma'"):
        read_content(content)
    assert "(14500, inf)" in read_content(content, decimal="point", bins=2).binned.states[0]
    assert "(15.5, inf)" in read_content(content, decimal="comma", bins=2).binned.states[0]


@pytest.mark.parametrize(
    ("labels", "settings", "expected_mark"),
    [
        (["1.5", "2"], ParseSettings(), None),
        (["1.234"], ParseSettings(), None),
        (["1.5 kg", "no, thanks"], ParseSettings(), None),
        (["1.5", "2"], ParseSettings(delimiter=";"), None),
        (["1.5", "1.234"], ParseSettings(decimal_mark="point"), None),
        (["12", "15"], ParseSettings(decimal_mark="comma"), None),
        (["1.234", "2"], ParseSettings(decimal_mark="point"), "point"),
        (["1.234 kg"], ParseSettings(decimal_mark="point"), "point"),
        (["1,234.5"], ParseSettings(), "point"),
        (["1,234"], ParseSettings(delimiter=","), "point"),
        (["1,5"], ParseSettings(), "comma"),
        (["1,234"], ParseSettings(delimiter=";"), "comma"),
        (["1.234"], ParseSettings(decimal_mark="comma"), "comma"),
    ],
)
def test_decimal_mark_is_reported_only_if_it_was_decided(labels, settings, expected_mark):
    assert parse_numbers(labels, settings).decimal_mark == expected_mark


@pytest.mark.parametrize(
    ("labels", "settings", "expected_values"),
    [
        (["1,234"], ParseSettings(stored_decimal_mark="comma", delimiter=","), [1.234]),
        (["1.234"], ParseSettings(stored_decimal_mark="comma"), [1234]),
        (["1.234 kg"], ParseSettings(stored_decimal_mark="comma"), [1234]),
        (["1,234"], ParseSettings(stored_decimal_mark="point", delimiter=";"), [1234]),
        (["1,234"], ParseSettings(stored_decimal_mark="point", reference_values=(900,)), [1234]),
        # The text has only one valid reading.
        (["1.234", "2.5"], ParseSettings(stored_decimal_mark="comma"), [1.234, 2.5]),
        (["1,234", "2,5"], ParseSettings(stored_decimal_mark="point"), [1.234, 2.5]),
        # The option takes precedence.
        (["1.234"], ParseSettings(decimal_mark="point", stored_decimal_mark="comma"), [1.234]),
        (["1,234"], ParseSettings(decimal_mark="comma", stored_decimal_mark="point"), [1.234]),
    ],
)
def test_stored_decimal_mark_decides_only_ambiguous_text(labels, settings, expected_values):
    assert parse_numbers(labels, settings).values.tolist() == expected_values
