"""A variable's numbers as a user writes them: with a unit, or as dates or durations."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy.data.variables import NumericVariable
from mdlstudy.model.distributions.number import NumberGrid

_SECONDS_PER_UNIT = {"hour": 3600, "day": 86_400}
_MAX_SECONDS = 9e12  # in magnitude, so that microseconds fit an int64
_MAX_CLOCK_HOURS = 9999  # that the parser of times reads
_SIGNIFICANT_DIGITS = 14  # arithmetic on the grid disturbs later ones
_CURRENCY_PREFIX = re.compile(r"(?:[a-z]{0,2}\$|[€£¥₹₩₽₺₪₫₱฿])?")


@dataclass(frozen=True)
class NumberFormat:
    """The numbers of `variable`, which are in `unit` and were recorded on `grid`."""

    variable: NumericVariable
    unit: str
    grid: NumberGrid

    @property
    def is_date(self) -> bool:
        """Whether the numbers are days since 1970-01-01."""
        return self.variable.kind == "date"

    @property
    def is_temporal(self) -> bool:
        """Whether the numbers are dates or durations."""
        return self.is_date or self.unit in _SECONDS_PER_UNIT

    @property
    def _has_whole_numbers(self) -> bool:
        return self.grid.resolution.is_integer() and self.grid.lower.is_integer()

    @cached_property
    def _decimal_count(self) -> int:
        grid = self.grid
        magnitude = max(abs(grid.lower), abs(grid.upper), grid.resolution)
        max_count = _SIGNIFICANT_DIGITS - math.ceil(math.log10(magnitude))
        resolution_count = -math.floor(math.log10(grid.resolution) + 1e-6)
        is_short = round(grid.lower, resolution_count + 3) == round(grid.lower, max_count)
        # The grid of unrounded numbers starts at a training value, whose last digits mean nothing.
        return max_count if is_short or self.is_temporal else min(resolution_count, max_count)

    def trim_digits(self, numbers: FloatArray) -> FloatArray:
        """Round grid points, so that 0.30000000000000004 becomes 0.3."""
        return numbers.round(self._decimal_count) + 0.0  # adding zero turns −0 into 0

    def convert(self, numbers: FloatArray) -> NDArray[Any]:
        """Convert dates to datetime64, and durations to timedelta64. Other numbers stay."""
        if not self.is_temporal:
            return numbers
        unit_seconds = _SECONDS_PER_UNIT["day" if self.is_date else self.unit]
        if self.is_date and self._has_whole_numbers:
            numbers = numbers.round()
        decimal_count = -math.floor(math.log10(self.grid.resolution * unit_seconds) + 1e-6)
        seconds = (numbers * unit_seconds).round(min(max(decimal_count, 0), 6))
        microseconds = (seconds.clip(-_MAX_SECONDS, _MAX_SECONDS) * 1e6).round()
        return microseconds.astype("datetime64[us]" if self.is_date else "timedelta64[us]")

    def format(self, numbers: FloatArray) -> list[str]:
        """Format `numbers`, none of which is NaN, as text that the variable's parser reads."""
        if self.is_date:
            dates = self.convert(numbers)
            if self._has_whole_numbers:
                return np.datetime_as_string(dates, unit="D").tolist()
            return [text.rstrip("0").rstrip(".") for text in np.datetime_as_string(dates).tolist()]
        if self.unit == "hour":
            return [*map(_format_duration, self.convert(numbers).astype(np.int64).tolist())]
        numerals = [str(number).removesuffix(".0") for number in numbers.tolist()]
        return _attach_unit(numerals, self.unit) if self.unit else numerals

    def format_grid_points(self, numbers: FloatArray) -> list[str]:
        """Format `numbers` that are on the grid."""
        return self.format(self.trim_digits(numbers))

    def round_quantiles(self, quantiles: FloatArray) -> FloatArray:
        """Return the grid point that each of `quantiles`, which are interpolated, falls on."""
        return self.trim_digits(self.grid.round(quantiles))

    def create_column(self, codes: CodeArray, numbers: FloatArray) -> NDArray[Any]:
        """Create a DataFrame's column from sampled cells. NaN is a label or a blank."""
        numbers = self.trim_digits(numbers)
        is_number = ~np.isnan(numbers)
        values = self.convert(numbers[is_number])
        if self.unit and not self.is_temporal:
            values = np.array(self.format(values), object)
        elif self._has_whole_numbers and not self.is_temporal and (np.abs(values) < 2**53).all():
            values = values.astype(np.int64)
        if values.dtype != object and not self.variable.label_states:
            return values if is_number.all() else self.convert(numbers)
        column = np.array([*self.variable.states, None], object).take(codes, mode="clip")
        column[is_number] = values.astype(object)
        return column


def _attach_unit(numerals: list[str], unit: str) -> list[str]:
    match = _CURRENCY_PREFIX.match(unit)
    assert match
    currency = match[0].upper()
    suffix = unit[match.end() :]
    if suffix == "day" or (len(suffix) > 2 and suffix.endswith("s")):
        suffix += "s"  # the parser takes one off
    if suffix[:1].isalpha():
        suffix = f" {suffix}"
    return [
        f"-{currency}{numeral[1:]}{suffix}" if numeral[0] == "-" else f"{currency}{numeral}{suffix}"
        for numeral in numerals
    ]


def _format_duration(microseconds: int) -> str:
    seconds, fraction = divmod(abs(microseconds), 1_000_000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    sign = "-" if microseconds < 0 else ""
    tail = f"{minutes:02}:{seconds:02}.{fraction:06}".rstrip("0").rstrip(".")
    if hours <= _MAX_CLOCK_HOURS:
        return f"{sign}{hours}:{tail}"
    days, hours = divmod(hours, 24)
    return f"{sign}{days} days {sign}{hours}:{tail}"
