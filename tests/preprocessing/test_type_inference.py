"""What a training column becomes: a categorical variable, a numeric one, or none."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy import InputError, LimitError
from mdlstudy._runtime.arrays import MISSING
from mdlstudy.data.variables import ANY_NUMBER, CategoricalVariable, NumericVariable

from support.reading import decode_rows, format_column_file

DATES = [date(2023, 12, 1) + timedelta(days=3 * index) for index in range(30)]


@pytest.mark.parametrize(
    ("name", "labels", "expected_type"),
    [
        ("x", [*range(20)] * 10, CategoricalVariable),
        ("x", [*range(20)] * 9, NumericVariable),
        ("x", [*range(21)] * 50, NumericVariable),
        ("x", [0, 1, 2, 1], CategoricalVariable),
        ("x", [number * number for number in range(24)], NumericVariable),
        ("x", [f"{number} kg" for number in range(30)], NumericVariable),
        ("x", DATES, NumericVariable),
        ("x", [f"{row}{seat}" for row in range(9) for seat in "ABCDEF"] * 2, CategoricalVariable),
        ("x", [f"0{2100 + number}" for number in range(30)] * 3, CategoricalVariable),
        ("postal code", [*range(10100, 10130)] * 3, CategoricalVariable),
        ("storeID", [*range(25)] * 3, CategoricalVariable),
        ("index", [number * number % 61 for number in range(90)], NumericVariable),
        ("index", [number**3 for number in range(30)], NumericVariable),
        ("year", range(1990, 2020), NumericVariable),
        ("height", range(58, 73), NumericVariable),
        ("index", range(30), None),
        ("x", range(1, 30), None),
        ("patient_id", [number * number for number in range(30)], None),
        ("name", [f"p{number}" for number in range(30)], None),
    ],
)
def test_column_type_is_inferred_from_name_and_labels(read_content, name, labels, expected_type):
    content = format_column_file(*labels, name=name)
    result = read_content(content)
    type_by_name = {variable.name: type(variable) for variable in result.schema.variables}
    assert type_by_name.get(name) is expected_type
    expected_kinds = ["table_read"] if expected_type else ["table_read", "identifier_dropped"]
    if labels == [*range(20)] * 10:
        expected_kinds.append("numbers_as_labels")
    assert [diagnostic.kind for diagnostic in result.diagnostics] == expected_kinds
    assert bool(result.schema.unbinned_variables) == (expected_type is NumericVariable)
    assert not any(read_content(content, bins=0).binned.bins)
    assert read_content(content, keep=[name]).dataset.arities[0] == len(set(labels))


@pytest.mark.parametrize(
    ("missing_policy", "expected_states", "empty_cell_code"),
    [("estimate", (ANY_NUMBER, "<5"), MISSING), ("state", (ANY_NUMBER, "", "<5"), 1)],
)
def test_numeric_column_keeps_its_numbers(
    read_content, missing_policy, expected_states, empty_cell_code
):
    numbers = [index + 0.25 for index in range(30)]
    result = read_content(format_column_file("", "<5", *numbers), missing=missing_policy)
    assert result.schema.variables[0] == NumericVariable("x", expected_states)
    np.testing.assert_equal(result.dataset.numeric_columns[0].values, [*numbers, np.nan, np.nan])
    expected_codes = [0] * 30 + sorted([empty_cell_code, expected_states.index("<5")])
    assert result.dataset.codes[0].tolist() == expected_codes
    assert "single_observed_state" not in [diagnostic.kind for diagnostic in result.diagnostics]


@pytest.mark.parametrize(
    "format_number",
    [
        str,
        "{:e}".format,
        "${:,.2f}".format,
        lambda number: f"{number:,.1f}".translate(str.maketrans(".,", ",.")),
        lambda number: f"{number:,.1f}".translate(str.maketrans(".,", ",\xa0")),
    ],
)
def test_measurements_are_binned_at_quantiles(read_content, format_number):
    labels = [format_number(50 * index + 0.5) for index in range(1, 41)]
    result = read_content(format_column_file(*labels, "<5", "<5"), bins=2)
    assert result.binned.states[0] == ("(-inf, 1000.5]", "(1000.5, inf)", "<5")
    assert np.bincount(result.binned.dataset.codes[0]).tolist() == [20, 20, 2]
    learned = mdlstudy.learn(result.dataset, criterion="independent", probabilities=False)
    assert any("cut 'x'" in note and "'<5'" in note for note in learned.notes)


@pytest.mark.parametrize(
    ("labels", "is_variable"),
    [
        ([f"remark {chr(65 + index)}" for index in range(25)] + [""] * 75, False),
        ([f"remark {chr(65 + index)}" for index in range(25)] + ["NA"] * 75, False),
        ([f"job {index}x" for index in range(60)] + ["Baker", "baker"] * 20, False),
        ([f"level_{index}" for index in range(60)] + ["low", "high"] * 20, True),
        ([f"town {index}x" for index in range(40)] + ["Leeds", "York"] * 30, True),
        ([f"{index}.5 kg" for index in range(25)] + [""] * 75, True),
    ],
)
def test_free_text_is_dropped_unless_kept(labels, is_variable):
    frame = pd.DataFrame({"x": labels, "y": [0, 1] * 50})
    learned = mdlstudy.learn(frame, criterion="independent", probabilities=False)
    assert ("x" in learned.parents) is is_variable
    assert any("'x'" in note and "free text" in note for note in learned.notes) is not is_variable
    learned = mdlstudy.learn(frame, criterion="independent", probabilities=False, keep=["x"])
    assert "x" in learned.parents


def test_case_variants_are_kept_or_merged(read_content):
    content = "answer,gene\nYes,Aa\nyes,AA\nno,aa\n"
    assert read_content(content, case="keep").dataset.arities == (3, 3)
    merged = read_content(content, case="merge", keep=["gene"])
    assert merged.states == (("no", "Yes"), ("AA", "Aa", "aa"))


def test_state_limit_is_enforced(read_content):
    with pytest.raises(LimitError, match=r"'x'.*4,096 states"):
        read_content(format_column_file(*[f"s{number}" for number in range(4097)] * 2))


def test_state_limit_is_reported_before_case_variants(read_content):
    labels = ["Rex", "rex", *(f"s{number}" for number in range(4097))]
    with pytest.raises(InputError, match="4,096 states"):
        read_content(format_column_file(*labels * 2))


def test_state_limit_reserves_states_for_bins(read_content):
    labels = [*range(20_000), *(f"s{number}" for number in range(4000))]
    with pytest.raises(LimitError, match="4,096 states"):
        read_content(format_column_file(*labels))


def test_column_without_values_is_dropped(read_content):
    result = read_content("a,b\nx,?\ny,?\nx,\n")
    assert decode_rows(result) == [["x"], ["x"], ["y"]]
    assert result.diagnostics[-1].kind == "empty_columns_dropped"
    assert result.diagnostics[-1].columns == ("b",)
