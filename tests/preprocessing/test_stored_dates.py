"""Dates and times in new rows are read as those of the training table were."""

from datetime import date, timedelta

import pandas as pd
import pytest

import mdlstudy
from mdlstudy.preprocessing import centuries

BIRTHS = [date(1940, 1, 1) + timedelta(days=365 * index) for index in range(60)]


def learn_halves(labels, **options):
    """Learn a model in which `y` tells the first half of `labels` from the second."""
    frame = pd.DataFrame({"x": labels, "y": ["low"] * 30 + ["high"] * 30})
    return mdlstudy.learn(frame, probabilities=False, **options).network


def predict_half(model, value, **options):
    probabilities = mdlstudy.query(model, "y", {"x": value}, **options).probabilities
    return max(probabilities, key=probabilities.get)


@pytest.mark.parametrize("suffix", ["json", "bif"])
@pytest.mark.parametrize("date_format", ["%m/%d/%y", "%Y-%m-%d", "%m%d%Y"])
def test_century_is_stored_and_does_not_depend_on_the_clock(
    tmp_path, monkeypatch, date_format, suffix
):
    monkeypatch.setattr(centuries, "get_current_year", lambda: 2027)
    path = tmp_path / f"model.{suffix}"
    mdlstudy.write_network(learn_halves([day.strftime(date_format) for day in BIRTHS]), path)
    monkeypatch.delattr(centuries, "get_current_year")
    values = ["1950-06-01", "06/21/50", "06211950", "06/21/25", "06/21/95", "06/21/05"]
    assert [predict_half(path, value) for value in values] == ["low"] * 4 + ["high"] * 2
    assert predict_half(path, "06/21/25", latest_year=2030) == "high"


def test_model_without_a_stored_century_keeps_the_posix_rule():
    schema = mdlstudy.Schema.of(["x"], [["(-inf, 1970-01-01]", "(1970-01-01, inf)"]])
    assert schema.encode(pd.DataFrame({"x": ["06/21/50", "06/21/69"]})).codes.tolist() == [[1, 0]]


@pytest.mark.parametrize(("date_format", "cut"), [("%Y%m%d", "19691231"), ("%m/%d/%y", "12/31/69")])
def test_cut_is_read_in_the_notation_of_its_column(date_format, cut):
    labels = [day.strftime(date_format) for day in BIRTHS]
    model = learn_halves(labels, cut={"x": cut}, latest_year=2000)
    assert model.schema.bins[0].cut_labels == ["1969-12-31"]


def test_minutes_beside_hours_are_stored(tmp_path):
    labels = [f"{minute}:12" for minute in range(30, 60)]
    labels += [f"1:{minute:02}:12" for minute in range(30)]
    mdlstudy.write_network(learn_halves(labels), tmp_path / "model.json")
    halves = [predict_half(tmp_path / "model.json", time) for time in ("0:46:00", "46:00", "75:00")]
    assert halves == ["low", "low", "high"]


def test_negative_durations_are_numbers():
    model = learn_halves(pd.to_timedelta(range(-30, 30), unit="h"))
    assert predict_half(model, timedelta(hours=-5)) == "low"
    assert predict_half(model, "5:00") == "high"
