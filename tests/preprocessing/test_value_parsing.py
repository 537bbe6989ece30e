"""Detection of numeric columns, on generated labels."""

from datetime import date

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import InputError
from mdlstudy._runtime.messages import format_message
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.value_parsing import infer_values, parse_values

SETTINGS = ParseSettings(delimiter=";")
TOKENS = [*"0123456789-/.,: ()$%eETqm٣", "2024", "Jan", "kg", "12:30", "+99", "1e999", "\n"]
ARBITRARY_LABELS = st.lists(st.sampled_from(TOKENS), max_size=8).map("".join)
NUMBER_FORMATS = ["{}", "{:,}.5", "{},25", "${:,}.00", "({})", "{} kg", "{}%", "{}e3", "{}:30"]
DATE_FORMATS = ["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]


@st.composite
def generate_numeric_labels(draw):
    """Generate at least four distinct labels in one format."""
    if draw(st.booleans()):
        values = st.integers(0, 9999)
        format_label = draw(st.sampled_from(NUMBER_FORMATS)).format
    else:
        values = st.dates(date(1900, 1, 1), date(2100, 1, 1))
        format_label = f"{{:{draw(st.sampled_from(DATE_FORMATS))}}}".format
    return [*map(format_label, draw(st.lists(values, min_size=4, max_size=8, unique=True)))]


@st.composite
def generate_contaminated_labels(draw):
    """Generate a numeric column with an arbitrary label, and one that may conflict with it."""
    conflicting_label = draw(st.sampled_from(["5 g", "1.234", "1/13/2024", "1/2/2024", "1e999"]))
    return [*draw(generate_numeric_labels()), conflicting_label, draw(ARBITRARY_LABELS)]


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(st.lists(ARBITRARY_LABELS, max_size=4) | generate_contaminated_labels())
def test_arbitrary_labels_give_finite_values_or_an_error_that_names_an_option(labels):
    try:
        parsed = infer_values(labels, SETTINGS)
    except InputError as error:
        assert "<option>" in format_message(error.message, lambda option: "<option>")
        return
    if parsed is not None:
        assert len(parsed.values) == len(labels)
        assert not np.isinf(parsed.values).any()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(generate_numeric_labels())
def test_reported_decisions_reproduce_the_value_of_each_label_alone(labels):
    parsed = infer_values([*labels, "refused"], SETTINGS)
    assert np.isfinite(parsed.values).tolist() == [True] * len(labels) + [False]
    stored_settings = ParseSettings(
        stored_decimal_mark=parsed.decimal_mark, stored_date_order=parsed.date_order
    )
    for label, value in zip(labels, parsed.values, strict=False):
        assert parse_values([label], parsed.kind, parsed.unit, stored_settings) == value
