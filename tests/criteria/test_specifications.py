"""Specifications of criteria, with their options and estimators."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.specification import list_builtins
from mdlstudy.learners.registry import canonicalize_specification, parse_learner

from support.examples import CRITERION_NAMES

PADDING = st.sampled_from(["", " "])
BOOLEANS = st.sampled_from(["true", "false", "TRUE", "False"])
NUMBERS = st.integers(1, 10**6).map(str) | st.floats(1e-6, 1e6).map(repr) | st.just("1e1")
CRITERION_OPTIONS = {
    "bdeu": {"ess": NUMBERS},
    "mdl": {
        "round_rows": BOOLEANS,
        "per_row": BOOLEANS,
        "estimate": st.sampled_from(["laplace", "ml"]),
        "precision": st.sampled_from(["half", "full"]),
        "data_weight": NUMBERS,
    },
}
ESTIMATOR_OPTIONS = {"bdeu": {"ess": NUMBERS}, "adaptive": {"subsets": BOOLEANS}}


@st.composite
def generate_specification(draw, name, option_values):
    """Generate `name` in either case, with any of `option_values` in any order and spacing."""
    options = draw(st.fixed_dictionaries({}, optional=option_values))
    cased_name = draw(st.sampled_from([name, name.upper()]))
    if not options:
        return cased_name
    space = draw(PADDING)
    keys = draw(st.permutations(list(options)))
    assignments = ",".join(f"{space}{key}{space}={space}{options[key]}" for key in keys)
    return f"{cased_name}({assignments})"


ESTIMATOR_SPECIFICATIONS = st.one_of(
    generate_specification(name, ESTIMATOR_OPTIONS.get(name, {}))
    for name in list_builtins("estimators")
)
VALID_SPECIFICATIONS = st.one_of(
    generate_specification(
        name, CRITERION_OPTIONS.get(name, {}) | {"fit": ESTIMATOR_SPECIFICATIONS}
    )
    for name in CRITERION_NAMES
)
TOKENS = [*CRITERION_NAMES, *"()=,:. 1e-\0", "ess", "true", ".py", "inf", "fit=", "kt"]


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(VALID_SPECIFICATIONS)
def test_a_valid_specification_round_trips(specification):
    learner = parse_learner(specification)
    assert parse_learner(str(learner)) == learner


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(st.lists(st.sampled_from(TOKENS)))
def test_arbitrary_text_raises_nothing_but_input_errors(tokens):
    with suppress(InputError):
        parse_learner("".join(tokens))


@pytest.mark.parametrize(
    ("specification", "message"),
    [
        ("bicc", "did you mean 'bic'"),
        ("mdl(data_wieght=2)", "did you mean 'data_weight'"),
        ("mdl(data_weight=-1)", "must be a number"),
        ("mdl(data_weight=nan)", "must be a number"),
        ("mdl(estimate=map)", "laplace or ml"),
        ("bdeu(ess=1, ess=2)", "twice"),
        ("mixture(draws=2.5)", "must be an integer"),
        ("mdl(per_row=true", "invalid syntax"),
        ("bic(fit=laplas)", "unknown estimator 'laplas': did you mean 'laplace'"),
        ("absent.py:f", "no file absent.py"),
    ],
)
def test_an_invalid_specification_is_explained(specification, message):
    with pytest.raises(InputError, match=message):
        parse_learner(specification)


@pytest.mark.parametrize(
    ("specification", "expected"),
    [
        (" MDL( data_weight = 2.0 ) ", "mdl(data_weight=2)"),
        ("mdl(data_weight=1, fit=laplace, per_row=FALSE)", "mdl"),
        (
            "mdl(fit=KT, data_weight=4, precision=full)",
            "mdl(precision=full, data_weight=4, fit=kt)",
        ),
        ("bdeu(ess=1e1, fit=bdeu)", "bdeu(ess=10, fit=bdeu(ess=10))"),
        ("bdeu(ess=10, fit=bdeu(ess=1))", "bdeu(ess=10, fit=bdeu(ess=1))"),
        ("mixture(draws=100, fit=snml)", "mixture(fit=snml)"),
    ],
)
def test_equivalent_specifications_have_one_canonical_form(specification, expected):
    assert canonicalize_specification(specification) == expected
    assert canonicalize_specification(expected) == expected
    assert parse_learner(specification) == parse_learner(expected)
