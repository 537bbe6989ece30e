"""What a numeric column says by itself: its resolution, its spike and its useful transforms."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.bins import Bins
from mdlstudy.data.quantiles import create_round_bins, find_symmetric_quantiles
from mdlstudy.model.distributions.number import NumberGrid
from mdlstudy.model.distributions.transform import PowerTransform

_SECONDS_PER_HOUR = 3600
_SECONDS_PER_DAY = 86_400
_MIN_RELATIVE_RESOLUTION = 1e-6  # of the interquartile range: further digits are not coded
_MIN_SPIKE_FRACTION = 0.05
_MIN_SPIKE_WEIGHT = 10
_MIN_SPIKE_RATIO = 3  # to the weight of any other value
_MIN_SKEW = 0.5
_MIN_BINS = 3
_MAX_BINS = 8


class Histogram(NamedTuple):
    """The distinct values of a column, in ascending order, with their total weights."""

    values: FloatArray
    weights: FloatArray

    @classmethod
    def from_numbers(cls, numbers: FloatArray, weights: FloatArray) -> Histogram:
        """Tally `numbers`, without those that are NaN."""
        is_number = ~np.isnan(numbers)
        values, indices = np.unique(numbers[is_number], return_inverse=True)
        return cls(values, np.bincount(indices, weights[is_number]))

    def compute_mean(self) -> float:
        """Compute the weighted mean."""
        return float(np.average(self.values, weights=self.weights))

    def compute_deviation(self) -> float:
        """Compute the standard deviation, or 1 for a single value."""
        value_range = float(self.values[-1] - self.values[0])
        if not value_range:
            return 1.0
        deviations = (self.values - self.compute_mean()) / value_range  # no square overflows
        return value_range * float(np.average(deviations**2, weights=self.weights)) ** 0.5

    def compute_skew(self) -> float:
        """Compute the skewness."""
        deviations = (self.values - self.compute_mean()) / self.compute_deviation()
        return float(np.average(deviations**3, weights=self.weights))

    def compute_quantile(self, fraction: float) -> float:
        """Return the least value with at least `fraction` of the weight at or below it."""
        cumulative_weights = self.weights.cumsum()
        return float(
            self.values[cumulative_weights.searchsorted(fraction * cumulative_weights[-1])]
        )

    def negate(self) -> Histogram:
        """Return the histogram of the negated column."""
        return Histogram(-self.values[::-1], self.weights[::-1])


def find_grid(values: FloatArray, bins: Bins) -> NumberGrid:
    """Find the grid of the sorted distinct `values`. Its bounds keep their sign."""
    is_date = bins.is_date
    resolution = find_resolution(values, is_date)
    while resolution > 1.01 * np.diff(bins.cuts).min(initial=np.inf):  # each bin needs a point
        resolution /= 10
    minimum = float(values[0])
    maximum = float(values[-1])
    margin = max(maximum - minimum, resolution)
    lower_margin = margin if minimum < 0 or is_date else min(margin, minimum)
    upper_margin = margin if maximum > 0 or is_date else min(margin, -maximum)
    # The tolerance keeps a bound of exactly 0, where the quotient is a whole number.
    lower = minimum - resolution * np.floor(lower_margin / resolution + 1e-6)
    upper = maximum + resolution * np.floor(upper_margin / resolution + 1e-6)
    return NumberGrid(resolution, float(lower), float(upper))


def find_resolution(values: FloatArray, is_date: bool) -> float:
    """Find the step at which the sorted distinct `values` were recorded."""
    if is_date:
        return _find_resolution(values, _SECONDS_PER_DAY)
    decimal_resolution = _find_resolution(values, 1)
    sexagesimal_resolution = _find_resolution(values, _SECONDS_PER_HOUR)  # a duration is in hours
    is_coarser = sexagesimal_resolution > 10 * decimal_resolution
    return sexagesimal_resolution if is_coarser else decimal_resolution


def _find_resolution(values: FloatArray, subdivision: int) -> float:
    """Find the largest decimal multiple of 1 / `subdivision` that divides every difference."""
    if len(values) < 2:
        return 1.0
    quartile_index = len(values) // 4
    spread = values[-1 - quartile_index] - values[quartile_index]
    # A double has no digits below the second term, so an interval that narrow would be empty.
    finest_resolution = max(spread * _MIN_RELATIVE_RESOLUTION, np.abs(values).max() * 1e-12)
    offsets = (values - values[0]) * subdivision
    min_gap = max(np.diff(offsets).min(), finest_resolution * subdivision)
    first_exponent = int(np.floor(np.log10(min_gap) + 1e-3))
    last_exponent = int(np.floor(np.log10(finest_resolution * subdivision)))
    for exponent in range(first_exponent, last_exponent - 1, -1):
        multiples = offsets / 10.0**exponent
        whole_multiples = np.rint(multiples)
        if np.abs(multiples - whole_multiples).max() < 1e-3:
            common_factor = int(np.gcd.reduce(whole_multiples.astype(np.int64)))
            return float(f"{common_factor}e{exponent}") / subdivision
    return 10.0**last_exponent / subdivision


def find_spike(histogram: Histogram) -> float | None:
    """Find the value, if any, that is far more frequent than every other."""
    if len(histogram.values) < 3:
        return None
    second_weight, largest_weight = np.partition(histogram.weights, -2)[-2:]
    min_weight = max(
        _MIN_SPIKE_WEIGHT,
        _MIN_SPIKE_FRACTION * histogram.weights.sum(),
        _MIN_SPIKE_RATIO * second_weight,
    )
    if largest_weight < min_weight:
        return None
    return float(histogram.values[histogram.weights.argmax()])


def choose_bins(histogram: Histogram, is_date: bool) -> Bins:
    """Choose bins with about equal weights. More rows get more bins."""
    cumulative_weights = histogram.weights.cumsum()
    if len(cumulative_weights) < 2:
        return Bins((), is_date)
    size = cumulative_weights[-1]
    bin_count = int(np.clip(round(size ** (1 / 3) / 2), _MIN_BINS, _MAX_BINS))
    indices = find_symmetric_quantiles(cumulative_weights, bin_count)
    # Values that are nearer than the resolution could leave a bin without a grid point.
    min_gap = 0.99 * find_resolution(histogram.values, is_date)
    indices = indices[np.diff(histogram.values)[indices] > min_gap]
    return create_round_bins(histogram.values, indices, is_date)


def create_standardization(histogram: Histogram) -> PowerTransform:
    """Create the linear transform to a mean of 0 and a standard deviation of 1."""
    return PowerTransform(1.0, histogram.compute_mean(), histogram.compute_deviation())


def create_logarithm(histogram: Histogram) -> PowerTransform | None:
    """Create a logarithm that shortens the long tail of a skewed column. Else return None."""
    skew = histogram.compute_skew()
    if abs(skew) < _MIN_SKEW:
        return None
    sign = 1 if skew > 0 else -1
    right_skewed = histogram if skew > 0 else histogram.negate()
    minimum = float(right_skewed.values[0])
    is_near_zero = 0 <= minimum < right_skewed.compute_quantile(0.5) / 2
    center = 0.0 if is_near_zero else minimum
    is_above = right_skewed.values > center
    distances = Histogram(right_skewed.values[is_above] - center, right_skewed.weights[is_above])
    # Within `scale` of the centre the transform is linear, which matters only if values lie there.
    scale = distances.compute_quantile(0.1) / (16 if minimum > center else 1)
    return PowerTransform(0.0, sign * center, scale)
