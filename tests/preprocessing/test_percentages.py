"""Percentages against numbers without a sign."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mdlstudy
from mdlstudy import InputError
from mdlstudy.io.tables.percent_formats import find_percent_columns

from support.reading import read_data

POINTS = np.arange(1, 101)
COLUMN_BY_NOTATION = {
    "signed": [f"{point}%" for point in POINTS],
    "fraction": POINTS / 100,
    "points": POINTS,
}


def learn_model(notation):
    """Learn a model in which y is high above 7%, which `0.07 * 100` exceeds."""
    frame = pd.DataFrame(
        {"x": COLUMN_BY_NOTATION[notation], "y": np.where(POINTS > 7, "high", "low")}
    )
    return mdlstudy.learn(frame, cut={"x": "7%"}, keep=["y"], probabilities=False).network


def create_formatted_workbook(number_format, value):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet["AA2"] = "x"
    sheet["AA3"] = value
    sheet["AA3"].number_format = number_format
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("training_notation", "new_notation"),
    [("signed", "fraction"), ("signed", "points"), ("fraction", "signed"), ("points", "signed")],
)
def test_column_takes_the_training_scale(training_notation, new_notation):
    frame = pd.DataFrame({"x": COLUMN_BY_NOTATION[new_notation]})
    predicted = mdlstudy.predict(learn_model(training_notation), frame, "y")["predicted"]
    assert predicted.tolist() == ["low"] * 7 + ["high"] * 93


@pytest.mark.parametrize(
    ("notation", "value", "expected_bin"),
    [
        ("signed", 83, "(7, inf)"),
        ("signed", 3, "(-inf, 7]"),
        ("signed", 0, "(-inf, 7]"),
        ("fraction", "5%", "(-inf, 0.07]"),
        ("points", "8%", "(7, inf)"),
    ],
)
def test_single_value_with_one_plausible_scale(notation, value, expected_bin):
    assert mdlstudy.query(learn_model(notation), "y", {"x": value}).given == {"x": expected_bin}


@pytest.mark.parametrize(
    ("notation", "value"), [("signed", 0.5), ("signed", 1), ("fraction", "0.5%")]
)
def test_value_with_two_plausible_scales_needs_the_option(notation, value):
    model = learn_model(notation)
    with pytest.raises(InputError, match="percent='fraction' if 50% is"):
        mdlstudy.query(model, "y", {"x": value})
    answers = {
        mdlstudy.query(model, "y", {"x": value}, percent=scale).given["x"]
        for scale in ("fraction", "points")
    }
    assert answers == set(model.states[0])


def test_training_column_may_mix_percentages_and_fractions():
    frame = pd.DataFrame({"x": [f"{point}%" if point % 2 else point / 100 for point in POINTS]})
    assert sorted(read_data(frame, {}).dataset.numeric_columns[0].values) == POINTS.tolist()


def test_cell_format_decides_for_a_single_row(tmp_path):
    path = tmp_path / "rows.xlsx"
    path.write_bytes(create_formatted_workbook("0%", 0.5))
    assert mdlstudy.predict(learn_model("signed"), path, "y")["predicted"].tolist() == ["high"]


@pytest.mark.parametrize(
    ("number_format", "is_percent"),
    [("0.00%", True), ("0.0 %", True), ('0"%"', False), (r"0\%", False), ("General", False)],
)
def test_only_a_format_that_scales_is_a_percent_format(number_format, is_percent):
    content = create_formatted_workbook(number_format, 0.5)
    assert find_percent_columns(content, "Sheet") == ({26} if is_percent else set())


def test_corrupted_workbook_parts_raise_nothing():
    rng = np.random.default_rng(0)
    source = zipfile.ZipFile(io.BytesIO(create_formatted_workbook("0.0%", 0.5)))
    parts = {
        name: source.read(name)
        for name in source.namelist()
        if name.startswith("xl/") and "theme" not in name
    }
    column_counts = set()
    for corrupted_name in rng.choice(list(parts), 200):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in parts.items():
                start = rng.integers(len(content))
                length = rng.integers(6) if name == corrupted_name else 0
                archive.writestr(name, content[:start] + content[start + length :])
        column_counts.add(len(find_percent_columns(buffer.getvalue(), "Sheet")))
    assert column_counts == {0, 1}
