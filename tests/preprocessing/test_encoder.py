"""New rows are parsed with the decisions that were made for the training table."""

from dataclasses import FrozenInstanceError
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy import InputError, Schema
from mdlstudy._runtime.arrays import MISSING
from mdlstudy.preprocessing.frames import convert_frame
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.training import encode_training_table

from support.reading import create_workbook, decode_rows, format_column_file

# Each label is valid with either decimal mark, and the two readings have the same ranks.
AMBIGUOUS_NUMBERS = [f"{1 + index // 25},{index % 25 * 37 + 11:03}" for index in range(200)]
DAYS_OF_2023 = [date(2023, 1, 1) + timedelta(days=index) for index in range(365)]


@pytest.fixture
def comma_model():
    """A model trained with decimal commas, in which y is high from x = 5."""
    frame = pd.DataFrame({"x": AMBIGUOUS_NUMBERS, "y": ["low"] * 100 + ["high"] * 100})
    return mdlstudy.learn(frame, decimal="comma", probabilities=False).network


@pytest.mark.parametrize(
    ("training_labels", "cut", "new_labels"),
    [
        (["3 kg", "9 kg"], "5", ["4.5 kg", "6"]),
        (["($5)", "$9"], "0", ["($1,000.00)", "$2"]),
        (["1.234", "2.000,5"], "1500", ["1.499", "1.501"]),
        (["13/1/2024", "20/2/2024"], "2024-02-01", ["2024-01-31", "Feb 2, 2024"]),
        (["8:00", "17:30"], "12:00", ["11:59", "1:00 pm"]),
    ],
)
def test_new_values_fall_in_the_training_bins(read_content, training_labels, cut, new_labels):
    schema = read_content(format_column_file(*training_labels), cut={"x": cut}).schema
    rows = decode_rows(read_content(format_column_file(*new_labels), schema))
    assert [row[0] for row in rows] == sorted(schema.states[0])


@pytest.mark.parametrize(
    ("labels", "options", "expected_notation"),
    [
        ([index + 0.5 for index in range(30)], {}, Notation()),
        (DAYS_OF_2023, {}, Notation(latest_year=2043)),
        (DAYS_OF_2023, {"date_order": "mdy"}, Notation(latest_year=2043)),
        ([f"{index},5 kg" for index in range(30)], {}, Notation(unit="kg", decimal_mark="comma")),
        (AMBIGUOUS_NUMBERS, {"decimal": "point"}, Notation(decimal_mark="point")),
        (
            [f"{day:%m/%d/%Y}" for day in DAYS_OF_2023],
            {},
            Notation(date_order="mdy", latest_year=2043),
        ),
        (["a", "b", "-99"], {"na": ["-99"]}, Notation(missing_markers=("-99",))),
    ],
)
def test_only_decisions_are_stored(read_content, labels, options, expected_notation):
    schema = read_content(format_column_file(*labels), **options).schema
    assert schema.notations["x"]._replace(magnitudes=None) == expected_notation


@pytest.mark.parametrize("options", [{}, {"missing": "state"}, {"missing": "drop"}])
def test_encoder_reproduces_the_training_dataset(options):
    frame = pd.DataFrame(
        {
            "number": [*AMBIGUOUS_NUMBERS[:58], "refused", "-99"],
            "day": [f"{day:%d/%m/%Y}" for day in DAYS_OF_2023[:12]] * 5,
            "dose": [f"{index} mg" for index in range(60)],
            "answer": ["yes", "no", None] * 20,
        }
    )
    table = convert_frame(frame)
    training_options = {"decimal": "comma", "date_order": "dmy", "na": ["-99"], "cut": ["dose=9"]}
    expected, _ = encode_training_table(table, training_options | options)
    actual, _ = expected.schema.encoder.encode(table, options)
    np.testing.assert_array_equal(actual.codes, expected.codes)
    assert actual.numeric_columns.keys() == expected.numeric_columns.keys() == {1, 2, 3}
    for variable, column in expected.numeric_columns.items():
        np.testing.assert_array_equal(actual.numeric_columns[variable].values, column.values)


def test_saved_model_remembers_the_decimal_mark(run_cli):
    expected_classes = ["low"] * 100 + ["high"] * 100
    pd.DataFrame({"x": AMBIGUOUS_NUMBERS, "y": expected_classes}).to_csv("rows.csv", index=False)
    assert run_cli("learn", "rows.csv", "--decimal", "comma", "--out", "model.json").exit_code == 0
    assert mdlstudy.predict("model.json", "rows.csv", target="y").iloc[:, 0].tolist() == (
        expected_classes
    )
    overridden = mdlstudy.predict("model.json", "rows.csv", target="y", decimal="point")
    assert set(overridden.iloc[:, 0]) == {"high"}


def test_saved_model_remembers_the_date_order(run_cli):
    lines = [f"{day:%m/%d/%Y},{'early' if day.month <= 6 else 'late'}\n" for day in DAYS_OF_2023]
    Path("rows.csv").write_text("day,y\n" + "".join(lines))
    assert run_cli("learn", "rows.csv", "--out", "model.json").exit_code == 0

    def query_early_probability(day, *flags):
        arguments = ["model.json", "--target", "y", "--given", f"day={day}", "--json", *flags]
        return run_cli("query", *arguments).json["probabilities"]["early"]

    assert query_early_probability("03/11/2023") > 0.9
    assert query_early_probability("11/03/2023") < 0.1
    assert query_early_probability("25/03/2023") > 0.9
    assert query_early_probability("03/11/2023", "--date-order", "dmy") < 0.1


@pytest.mark.parametrize(
    ("value", "expected_class"),
    [
        (2.594, "low"),
        (np.float64(2.594), "low"),
        ("2,594", "low"),
        ("2.5", "low"),
    ],
)
def test_stored_decimal_mark_applies_only_to_ambiguous_text(comma_model, value, expected_class):
    assert comma_model.query("y", {"x": value})[expected_class] > 0.9
    predictions = mdlstudy.predict(comma_model, pd.DataFrame({"x": [value]}), target="y")
    assert predictions.iloc[0, 0] == expected_class


@pytest.mark.parametrize(
    ("content", "expected_class"),
    [
        pytest.param(pd.DataFrame({"x": [2.594]}).to_parquet(), "low", id="Parquet"),
        pytest.param(b"@relation r\n@attribute x numeric\n@data\n2.594\n", "low", id="ARFF"),
        pytest.param(create_workbook(data=[["x"], [2.594]]), "low", id="workbook number"),
    ],
)
def test_stored_decimal_mark_does_not_apply_to_typed_numbers_in_files(
    comma_model, tmp_path, content, expected_class
):
    path = tmp_path / "rows"
    path.write_bytes(content)
    assert mdlstudy.predict(comma_model, path, target="y").iloc[0, 0] == expected_class


def test_a_stored_decimal_mark_that_the_magnitude_contradicts_is_an_error(comma_model, run_cli):
    with pytest.raises(InputError, match=r"'2\.594' may be 2\.594 or 2594"):
        comma_model.query("y", {"x": "2.594"})
    mdlstudy.write_network(comma_model, "model.json")
    Path("rows.csv").write_text("x,y\n2.594,low\n")
    arguments = ["predict", "model.json", "rows.csv", "--target", "y"]
    assert "--decimal point" in run_cli(*arguments).stderr
    assert "\nlow," in run_cli(*arguments, "--decimal", "point").stdout
    assert "\nhigh," in run_cli(*arguments, "--decimal", "comma").stdout


def test_unseen_label_is_an_error_in_a_dataset_and_missing_in_evidence(caplog):
    encoder = Schema.of(["a", "b"], [["no", "yes"], ["p", "q"]]).encoder
    table = convert_frame(pd.DataFrame({"a": ["YES", "maybe", None], "b": ["p", "q", "p"]}))
    with pytest.raises(InputError, match="column 'a': 'maybe' is not among the network's states"):
        encoder.encode(table, {})
    evidence = encoder.encode_evidence(table, {}, hidden=[1])
    ((_, codes),) = evidence.iterate_blocks()
    assert codes.tolist() == [[1, MISSING, MISSING], [MISSING] * 3]
    assert evidence.has_unseen_label.tolist() == [False, True, False]
    assert evidence.decode_row(codes[:, 0]) == {"a": "yes"}
    (diagnostic,) = evidence.diagnostics
    assert (diagnostic.kind, diagnostic.values) == ("unseen_labels", ("maybe",))
    assert not caplog.records


def test_encoder_is_immutable():
    with pytest.raises(FrozenInstanceError):
        Schema.of(["a"], [["no", "yes"]]).encoder.notations = {}
