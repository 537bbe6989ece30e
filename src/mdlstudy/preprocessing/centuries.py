"""The century of two-digit years, which are read in the 100 years that end with `latest_year`."""

from collections.abc import Collection
from datetime import UTC, datetime
from itertools import pairwise

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option

POSIX_LATEST_YEAR = 2068  # for a model that stores none

_MIN_LATEST_YEAR = 1000
_MAX_LATEST_YEAR = 9999
_CENTURY = 100
_NEAR_FUTURE_YEARS = 10  # as of appointments and expiry dates
_FAR_FUTURE_YEARS = 40  # as of the last payments of mortgages
_MIN_GAP_RATIO = 3  # a gap between years that is less distinct may be due to a small sample
_MAX_STORED_MARGIN = 20


def get_current_year() -> int:
    """Return the year of the clock, which only the inference for a training column depends on."""
    return datetime.now(UTC).year


def is_latest_year(value: object) -> bool:
    """Test whether `value` is valid as a `latest_year`."""
    return isinstance(value, int) and _MIN_LATEST_YEAR <= value <= _MAX_LATEST_YEAR


def expand_year(year: int, latest_year: int) -> int:
    """Return the last year up to `latest_year` that ends in the same two digits as `year`."""
    return latest_year - (latest_year - year) % _CENTURY


def infer_latest_year(short_years: Collection[int]) -> int:
    """Return the latest of the years that `short_years` stand for, or reject two likely readings.

    They are in the past, unless they run on from the recent past into the near future.
    """
    current_year = get_current_year()
    years = sorted({expand_year(year, current_year) for year in short_years})
    gaps = {year: following - year for year, following in pairwise(years)}
    present_gap = years[0] + _CENTURY - years[-1]
    last_year = max(gaps, key=gaps.__getitem__, default=years[-1])
    if present_gap <= _NEAR_FUTURE_YEARS and gaps[last_year] >= _MIN_GAP_RATIO * present_gap:
        # The years run across the present one, so the column starts after its widest gap.
        years = sorted(expand_year(year, last_year) for year in years)
    elif present_gap == 1:
        raise _create_ambiguous_century_error(years[0], current_year, years[0] + _CENTURY)

    later_years = [year + _CENTURY for year in years]
    if (
        later_years[0] > current_year + _NEAR_FUTURE_YEARS
        or later_years[-1] > current_year + _FAR_FUTURE_YEARS
    ):
        return years[-1]
    is_mostly_past = later_years[len(later_years) // 2] <= current_year
    if is_mostly_past and later_years[-1] <= current_year + _NEAR_FUTURE_YEARS:
        return later_years[-1]
    raise _create_ambiguous_century_error(years[-1], years[-1], later_years[-1])


def choose_stored_latest_year(first_year: int, last_year: int) -> int:
    """Choose the `latest_year` for new rows, given the range of the training column's years.

    A year outside that range is read as near to it as possible, but not far into the future.
    """
    if last_year - first_year >= _CENTURY:  # such as with the placeholder 9999-12-31
        return POSIX_LATEST_YEAR
    centered_year = (first_year + last_year + _CENTURY) // 2
    latest_year = min(centered_year, max(last_year, 2000) + _MAX_STORED_MARGIN)
    return min(max(latest_year, _MIN_LATEST_YEAR), _MAX_LATEST_YEAR)


def _create_ambiguous_century_error(year: int, early_limit: int, late_limit: int) -> InputError:
    return InputError(
        t"the year '{year % _CENTURY:02}' may be {year} or {year + _CENTURY}: pass the last year "
        t"that the dates can have, such as {Option('latest_year', early_limit)} or "
        t"{Option('latest_year', late_limit)}"
    )
