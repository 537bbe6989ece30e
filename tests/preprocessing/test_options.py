"""Validation of the table options."""

import pytest

from mdlstudy import InputError
from mdlstudy.preprocessing.options import validate_options


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"misssing": "drop"}, "unknown option 'misssing': did you mean 'missing'"),
        ({"keep_all_rows": True}, "unknown option"),
        ({"missing": "omit"}, "unknown value of missing 'omit'"),
        ({"keep": "city"}, "keep takes a list"),
        ({"ignore": ["town"]}, "unknown column 'town'"),
        ({"bins": 1}, "`bins` must be from 2 to 1000"),
        ({"weights": 3}, "weights takes the name of a column"),
        ({"no_header": True, "header_row": 2}, "not both"),
        ({"cut": ["city=1"], "keep": ["city"]}, "`cut` names 'city', and so does `keep`"),
    ],
)
def test_invalid_option_is_rejected(read_content, options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_content("city,smoker\nBern,yes\nKöln,no\n", **options)


def test_none_values_are_removed_from_a_copy():
    options = {"bins": None, "missing": "drop"}
    assert validate_options(options) == {"missing": "drop"}
    assert options == {"bins": None, "missing": "drop"}
