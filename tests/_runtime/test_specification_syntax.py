"""The syntax of specifications, and of the lists of values that sweep their options."""

from contextlib import suppress
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import InputError
from mdlstudy._runtime.specification import (
    expand_sweep,
    format_specification,
    parse_literal,
    parse_specification,
)

NAMES = st.sampled_from(["bic", "a.py:f", "my dir/a=[1].py:f"])
KEYS = st.sampled_from(["fit", "ess", "c", "max_depth"])
VALUES = st.sampled_from(["1", "1e-2", "kt", "true", "g(y=2, z=3)", "(1, 2)", "'x, y)'", "'=[4]'"])
TOKENS = st.sampled_from([*"()[],='\" 1", "bic", "a.py:f", "fit", "=[", "kt"])


def test_lists_expand_to_their_cartesian_product():
    assert expand_sweep("a=[1].py:f(x=[1, g(y=2, z=3)], s='=[4]', t=[5,6])") == [
        f"a=[1].py:f(x={x}, s='=[4]', t={t})" for x in ("1", "g(y=2, z=3)") for t in (5, 6)
    ]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(NAMES, st.dictionaries(KEYS, st.lists(VALUES, min_size=1, max_size=3)))
def test_a_valid_sweep_round_trips(name, values_by_key):
    swept_options = {key: f"[{', '.join(values)}]" for key, values in values_by_key.items()}
    specifications = expand_sweep(format_specification(name, swept_options))
    combinations = product(*values_by_key.values())
    for specification, values in zip(specifications, combinations, strict=True):
        expected_options = dict(zip(values_by_key, values, strict=True))
        assert parse_specification(specification) == (name, expected_options)
        assert format_specification(name, expected_options) == specification


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(TOKENS).map("".join))
def test_arbitrary_text_raises_nothing_but_input_error(text):
    with suppress(InputError):
        for specification in expand_sweep(text):
            name, options = parse_specification(specification)
            assert parse_specification(format_specification(name, options))[0] == name
            for value in options.values():
                parse_literal(value)
