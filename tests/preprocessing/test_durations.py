"""Durations and dates that meet plain numbers, as a workbook stores them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.preprocessing.frames import convert_frame

DAYS = np.geomspace(1, 1800, 120).round()
DURATIONS = pd.to_timedelta(DAYS, "D")
DATES = pd.Timestamp("2020-01-01") + DURATIONS
SERIAL_NUMBERS = 43_831 + DAYS
LABELS = ["short" if days <= 40 else "long" for days in DAYS]
COLUMNS = {"durations": DURATIONS, "days": DAYS, "dates": DATES, "serial": SERIAL_NUMBERS}


@cache
def learn_model(column):
    frame = pd.DataFrame({"x": COLUMNS[column], "y": LABELS})
    return mdlstudy.learn(frame, criterion="bic").network


def predict_labels(column, values, **options):
    rows = pd.DataFrame({"x": values})
    return mdlstudy.predict(learn_model(column), rows, "y", **options).predicted.tolist()


@pytest.mark.parametrize(
    ("column", "values"),
    [("durations", DAYS), ("durations", 24 * DAYS), ("days", DURATIONS)],
)
def test_training_magnitudes_decide_between_days_and_hours(column, values):
    assert predict_labels(column, values) == predict_labels(column, COLUMNS[column])


@pytest.mark.parametrize(
    ("column", "values", "unit", "expected"),
    [
        ("durations", [500], "day", ["long"]),
        ("durations", [500], "hour", ["short"]),
        ("durations", [86_400 * 5, 86_400 * 500], "second", ["short", "long"]),
        ("days", [pd.Timedelta(days=10)], "day", ["short"]),
        ("days", [pd.Timedelta(days=10)], "hour", ["long"]),
    ],
)
def test_an_undecided_unit_is_rejected_until_it_is_named(column, values, unit, expected):
    with pytest.raises(mdlstudy.InputError, match=r"column 'x'.*no unit.*duration_unit='day'"):
        predict_labels(column, values)
    assert predict_labels(column, values, duration_unit=unit) == expected


def test_a_query_takes_a_duration_with_its_unit():
    model = learn_model("durations")
    assert mdlstudy.query(model, "y", {"x": "500 days"}).probabilities["long"] > 0.9
    assert mdlstudy.query(model, "y", {"x": "500 hours"}).probabilities["short"] > 0.9
    with pytest.raises(mdlstudy.InputError, match="write it as in '500 days'"):
        mdlstudy.query(model, "y", {"x": 500})
    assert mdlstudy.query(model, "y", {"x": 500}, duration_unit="day").probabilities["long"] > 0.9


def test_the_file_of_sample_is_read_back(run_cli, working_directory):
    mdlstudy.write_network(learn_model("durations"), "model.json")
    run_cli("sample", "model.json", "--rows=20", "--out=rows.csv")
    assert not mdlstudy.evaluate("model.json", "rows.csv").unseen.any()


@pytest.mark.parametrize(
    ("column", "values"),
    [("dates", SERIAL_NUMBERS), ("dates", ["2020-01-05", "44000.5"]), ("serial", DATES)],
)
def test_serial_numbers_do_not_match_dates(column, values):
    with pytest.raises(mdlstudy.InputError, match=r"column 'x'.*serial number"):
        predict_labels(column, values)


def test_a_code_among_dates_is_an_unseen_label():
    assert predict_labels("dates", ["2020-01-05", "-99"])[0] == "short"


@pytest.mark.parametrize("dtype", [np.float64, np.float32, object])
def test_negative_zero_has_the_label_of_zero(dtype):
    frame = pd.DataFrame({"x": np.array([-0.0, 0.0, 1.0], dtype)})
    assert sorted(convert_frame(frame).columns["x"].labels) == ["0", "1"]
