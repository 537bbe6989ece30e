"""Parsing of clock times and durations, and the choice between hours and minutes."""

from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import InputError
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.time_parsing import parse_times


def parse_minutes(labels, **fields):
    return (60 * parse_times(labels, ParseSettings(**fields)).values).tolist()


def test_times_and_durations_are_parsed_as_hours():
    labels = ["8:30", "1:15 PM", "1 days 02:00:00", "-0:30", "−1:30:00", "PT1H30M", "-PT15M"]
    values = parse_times(labels, ParseSettings()).values
    assert values.tolist() == [8.5, 13.25, 26, -0.5, -1.5, 1.5, -0.25]


@settings(derandomize=True, deadline=None)
@given(st.timedeltas(timedelta(days=-9999), timedelta(days=9999)))
def test_durations_are_read_as_python_and_pandas_write_them(duration):
    labels = [str(duration), str(pd.Timedelta(duration)), pd.Timedelta(duration).isoformat()]
    values = parse_times(labels, ParseSettings()).values
    assert values.tolist() == [duration / timedelta(hours=1)] * 3


@pytest.mark.parametrize(
    ("labels", "expected_minutes", "expected_format"),
    [
        (["58:12", "45:30", "1:07:30"], [58.2, 45.5, 67.5], "mm:ss"),
        (["2:30", "1:58.5"], [2.5, 1.975], "mm:ss"),
        (["8:30", "23:15", "9:00:30"], [510, 1395, 540.5], "h:mm"),
        (["37:30", "40:00:30"], [2250, 2400.5], "h:mm"),
        (["8:30", "1:15 AM"], [510, 75], "h:mm"),
        (["58:12"], [3492], "h:mm"),
        (["0:58:12"], [58.2], None),
    ],
)
def test_other_times_decide_what_two_fields_mean(labels, expected_minutes, expected_format):
    assert parse_minutes(labels) == pytest.approx(expected_minutes)
    assert parse_times(labels, ParseSettings()).time_format == expected_format


@pytest.mark.parametrize("labels", [["12:30", "1:07:30"], ["75:30", "1:07:30"]])
def test_undecided_format_is_an_error_that_the_option_resolves(labels):
    with pytest.raises(InputError, match="time_format='h:mm' or time_format='mm:ss'"):
        parse_minutes(labels)
    minutes = int(labels[0][:2]) + 0.5
    assert parse_minutes(labels, time_format="mm:ss") == pytest.approx([minutes, 67.5])
    assert parse_minutes(labels, time_format="h:mm") == pytest.approx([60 * minutes, 67.5])


def test_stored_format_applies_to_a_single_time():
    assert parse_minutes(["46:30"], stored_time_format="mm:ss") == pytest.approx([46.5])


def test_new_times_that_contradict_the_cuts_are_rejected():
    with pytest.raises(InputError, match="learn it with time_format='mm:ss'"):
        parse_minutes(["0:46:00"], stored_time_format="h:mm", reference_values=(50.0,))
    with pytest.raises(InputError, match="'46:00' may be hours and minutes"):
        parse_minutes(["46:00"], reference_values=(0.9,))
    assert parse_minutes(["0:46"], reference_values=(0.9,)) == pytest.approx([46])
    assert parse_minutes(["46:00", "1:02:00"], reference_values=(0.9,)) == pytest.approx([46, 62])
