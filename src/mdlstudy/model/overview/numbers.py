"""The simulated numbers of one variable, as a histogram and as the axis of a plot."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.drawing.distributions import Histogram
from mdlstudy.drawing.responses import Axis, list_ticks
from mdlstudy.model.values.formatting import NumberFormat

_RANGE_LEVELS = (0.01, 0.99)
_MAX_HISTOGRAM_BARS = 24
_MIN_DAYS_WITHOUT_TIME = 7  # dates over a longer range are labelled without their time of day
_MIN_DAYS_WITH_MONTHS = 92  # and over a longer one still, each tick starts a month
_MIN_GROUPED_NUMBER = 10_000  # so that a year has no thousands separator
_LONG_INTEGER = re.compile(r"(?<![\d.])\d{4,}")


@dataclass(frozen=True, eq=False)
class NumberSample:
    """`numbers` that are drawn from a model. NaN is a label, and at least one is a number."""

    numbers: FloatArray
    format: NumberFormat

    @cached_property
    def central_range(self) -> tuple[float, float]:
        """The 1st and 99th percentiles, at least one step of the grid apart."""
        low, high = np.nanquantile(self.numbers, _RANGE_LEVELS, method="nearest").tolist()
        return low, max(high, low + self.format.grid.resolution)

    def create_histogram(self) -> Histogram:
        """Count the numbers in the central range. Every bar spans equally many grid points."""
        low, high = self.central_range
        resolution = self.format.grid.resolution
        point_count = round((high - low) / resolution) + 1
        points_per_bar = math.ceil(point_count / _MAX_HISTOGRAM_BARS)
        bar_count = math.ceil(point_count / points_per_bar)
        steps = np.rint((self.numbers - low) / resolution)
        heights, _ = np.histogram(steps + 0.5, bar_count, (0, float(bar_count * points_per_bar)))
        # Three digits of the range suffice, and a grid may have many more.
        decimal_count = 2 - math.floor(math.log10(high - low))
        ends = np.array([low, high])
        if not self.format.is_temporal:
            ends = ends.round(decimal_count)
        return Histogram(heights.astype(float), *self._format_labels(ends, high - low))

    def create_axis(self, low: float, high: float) -> Axis:
        """Create an axis in this variable's units, at least one step of the grid long."""
        high = max(high, low + self.format.grid.resolution)
        if self.format.is_date and high - low >= _MIN_DAYS_WITH_MONTHS:
            return Axis(low, high, _list_month_ticks(low, high))
        has_times = self.format.is_date and high - low < _MIN_DAYS_WITHOUT_TIME
        tick_unit = 1 / 24 if has_times else 1
        ticks = tick_unit * np.array(list_ticks(low / tick_unit, high / tick_unit))
        labels = self._format_labels(ticks, high - low)
        return Axis(low, high, dict(zip(ticks.tolist(), labels, strict=True)))

    def _format_labels(self, numbers: FloatArray, span: float) -> list[str]:
        labels = self.format.format(np.array([float(f"{number:.14g}") for number in numbers]))
        if self.format.is_date:
            return [_shorten_timestamp(label, span) for label in labels]
        if self.format.is_temporal or np.abs(numbers).max(initial=0) < _MIN_GROUPED_NUMBER:
            return labels
        return [_LONG_INTEGER.sub(lambda match: f"{int(match[0]):,}", label) for label in labels]


def _shorten_timestamp(timestamp: str, span: float) -> str:
    """Keep the part of an ISO `timestamp` that varies within `span` days."""
    date, _, time = timestamp.partition("T")
    if span >= _MIN_DAYS_WITHOUT_TIME or not time:
        return date
    return time if span < 1 else f"{date[-5:]} {time[:5]}"


def _list_month_ticks(low: float, high: float) -> dict[float, str]:
    """Label up to five starts of months or years, between the days `low` and `high`."""
    ends = np.array([low, high]).astype("datetime64[D]").astype("datetime64[M]").astype(int)
    first_month, last_month = ends.tolist()
    step = next((step for step in (1, 3, 6) if last_month - first_month <= 5 * step), None)
    if step:
        months = np.arange(first_month // step + 1, last_month // step + 1) * step
        dates = months.astype("datetime64[M]")
    else:
        ticks = list_ticks(1970 + (first_month + 1) / 12, 1970 + last_month / 12)
        years = [round(tick) - 1970 for tick in ticks if tick.is_integer()]
        dates = np.array(years, "datetime64[Y]")
    days = dates.astype("datetime64[D]").astype(float)
    return dict(zip(days.tolist(), np.datetime_as_string(dates).tolist(), strict=True))
