"""Parsing of dates and times, and the choice of the date order."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest

from mdlstudy import InputError
from mdlstudy.preprocessing.date_parsing import has_digit_dates, is_date_or_time, parse_dates
from mdlstudy.preprocessing.parsing import ParseSettings

from support.reading import format_column_file

TIMESTAMPS = [datetime(2023, 12, 1) + timedelta(days=3 * index) for index in range(30)]


def count_days_since_epoch(iso_date):
    return (date.fromisoformat(iso_date) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d.%m.%y",
        "%m.%d.%Y",
        "%d%m%Y",
        "%m%d%Y",
        "%-d%m%Y",
        "%Y%m%d",
        "%m%d%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d 02:00 +0200",
        "%m/%d/%Y %I:%M %p",
        "%Y年%m月%d日",
    ],
)
def test_common_date_formats_are_parsed(read_content, date_format):
    content = format_column_file(*(timestamp.strftime(date_format) for timestamp in TIMESTAMPS))
    result = read_content(content, bins=2).binned
    assert result.bins[0].is_date
    assert result.bins[0].cuts == ((TIMESTAMPS[14] - datetime(1970, 1, 1)).days,)
    assert np.bincount(result.dataset.codes[0]).tolist() == [15, 15]


def test_months_and_quarters_are_parsed_as_their_first_day():
    labels = ["2024-04", "04/2024", "April 2024", "Apr-24", "2024Q2", "Q2 2024", "2024M04"]
    values = parse_dates(labels, ParseSettings()).values
    assert values.tolist() == [count_days_since_epoch("2024-04-01")] * 7


@pytest.mark.parametrize("label", ["1.2.10", "2024-02-30", "12 Main 2024"])
def test_similar_text_is_not_a_date(label):
    assert not is_date_or_time(label)


def test_date_order_is_never_guessed(read_content):
    content = format_column_file(*(f"{number}/{13 - number}/2024" for number in range(1, 13)))
    with pytest.raises(InputError, match="date_order='dmy' or date_order='mdy'"):
        read_content(content)
    result = read_content(content, date_order="mdy", bins=2).binned
    assert result.bins[0].cut_labels == ["2024-06-07"]
    assert parse_dates(["2/1/1970"], ParseSettings(date_order="dmy")).values == 1
    assert parse_dates(["2/1/1970"], ParseSettings(date_order="mdy")).values == 31
    with pytest.raises(InputError, match="different orders"):
        read_content(content + "13/1/2024;same\n1/13/2024;same\n")
    with pytest.raises(InputError, match="not a date in the date_order='mdy'"):
        read_content(content + "13/1/2024;same\n", date_order="mdy")


@pytest.mark.parametrize(
    ("labels", "requested_order", "expected_order"),
    [
        (["2023-03-11"], None, None),
        (["2023-03-11"], "mdy", None),
        (["Mar 11, 2023"], None, None),
        (["01/01/2023", "02/02/2023"], None, None),
        (["03/11/2023", "03/25/2023"], None, "mdy"),
        (["03/11/2023", "25/03/2023"], None, "dmy"),
        (["03.11.2023"], None, "dmy"),
        (["03-11-23"], "ymd", "ymd"),
    ],
)
def test_date_order_is_reported_only_if_it_was_decided(labels, requested_order, expected_order):
    parsed = parse_dates(labels, ParseSettings(date_order=requested_order))
    assert parsed.date_order == expected_order


@pytest.mark.parametrize(
    ("labels", "settings", "expected_first_date"),
    [
        (["03/11/2023"], ParseSettings(stored_date_order="mdy"), "2023-03-11"),
        (["03/11/2023"], ParseSettings(stored_date_order="dmy"), "2023-11-03"),
        (["03.11.2023"], ParseSettings(stored_date_order="mdy"), "2023-03-11"),
        (["03-11-23"], ParseSettings(stored_date_order="ymd"), "2003-11-23"),
        (["03/11/2023", "99/99/2023"], ParseSettings(stored_date_order="mdy"), "2023-03-11"),
        # The text has only one valid reading.
        (["03/11/2023", "25/11/2023"], ParseSettings(stored_date_order="mdy"), "2023-11-03"),
        (["3 Nov 2023"], ParseSettings(stored_date_order="mdy"), "2023-11-03"),
        # The option takes precedence.
        (["03/11/2023"], ParseSettings(date_order="dmy", stored_date_order="mdy"), "2023-11-03"),
    ],
)
def test_stored_date_order_decides_only_ambiguous_text(labels, settings, expected_first_date):
    assert parse_dates(labels, settings).values[0] == count_days_since_epoch(expected_first_date)


def test_inapplicable_stored_order_leaves_the_date_ambiguous():
    with pytest.raises(InputError, match="more than one way"):
        parse_dates(["03/11/2023"], ParseSettings(stored_date_order="ymd"))


@pytest.mark.parametrize(
    ("date_format", "order"),
    [("%y/%m/%d", "ymd"), ("%y%m%d", "ymd"), ("%d%m%y", "dmy"), ("%d-%m-%y", "dmy")],
)
def test_year_at_either_end_needs_the_order(read_content, date_format, order):
    content = format_column_file(*(timestamp.strftime(date_format) for timestamp in TIMESTAMPS))
    with pytest.raises(InputError, match="date_order='dmy' or date_order='ymd'"):
        read_content(content)
    assert read_content(content, date_order=order, bins=2).binned.bins[0].cut_labels == [
        "2024-01-12"
    ]


def test_monthly_dates_do_not_suggest_a_leading_year():
    labels = [f"31/{month}/{year:02}" for year in range(1, 25) for month in ("01", "03", "05")]
    assert parse_dates(labels, ParseSettings()).date_order == "dmy"


def test_invalid_date_is_not_read_in_an_unconventional_order():
    assert np.isnan(parse_dates(["31/02/15"], ParseSettings(stored_date_order="dmy")).values)


@pytest.mark.parametrize(
    "numbers",
    [
        range(101001, 101060),
        [21000, 22000, 33000, 41000, 52000, 103000],
        range(20230101, 20230190),
        range(1_000_000, 90_000_000, 1_234_567),
        [100 * year + month for year in (2010, 2011, 2012) for month in range(1, 13)],
        [10101 + 10000 * region + 100 * ward for region in range(9) for ward in range(9)],
    ],
)
def test_other_digits_are_not_dates(numbers):
    assert not has_digit_dates([*map(str, numbers)])


def test_digit_dates_may_include_a_marker():
    labels = [f"{timestamp:%d%m%Y}" for timestamp in TIMESTAMPS]
    assert has_digit_dates([*labels, "99999999", ""])


@pytest.mark.parametrize(
    ("settings", "expected_date"),
    [
        (ParseSettings(stored_latest_year=2068), "2052-01-15"),
        (ParseSettings(stored_latest_year=2019), "1952-01-15"),
        (ParseSettings(latest_year=1900, stored_latest_year=2019), "1852-01-15"),
    ],
)
def test_latest_year_decides_the_century(settings, expected_date):
    values = parse_dates(["01/15/52", "15-Jan-52", "011552"], settings).values
    assert values.tolist() == [count_days_since_epoch(expected_date)] * 3
