"""Small SVG charts of one variable's distribution."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.drawing import svg

_ROW_HEIGHT = 15
_PERCENT_WIDTH = 36
_MIN_BAR_WIDTH = 36
_HISTOGRAM_HEIGHT = 30
_LABEL_SPACING = 6
_BAR_COLOR = "#7FB8D8"
_TRACK_COLOR = "#F0F3F6"


class Histogram(NamedTuple):
    """The `heights` of equal intervals, from the number `low_label` to `high_label`."""

    heights: FloatArray
    low_label: str
    high_label: str


class DistributionChart(NamedTuple):
    """A `histogram` of a variable's numbers, if it has any, above a bar for each label."""

    histogram: Histogram | None
    labels: list[str]
    probabilities: list[float]

    @property
    def height(self) -> float:
        """The height of the drawing."""
        histogram_height = _HISTOGRAM_HEIGHT + _ROW_HEIGHT if self.histogram else 0
        return histogram_height + _ROW_HEIGHT * len(self.labels)

    @property
    def preferred_width(self) -> float:
        """The least width at which no label is truncated."""
        width = self._label_width + _MIN_BAR_WIDTH + _PERCENT_WIDTH
        if not self.histogram:
            return width
        range_width = svg.estimate_width(self.histogram.low_label + self.histogram.high_label)
        return max(width, range_width + 2 * _LABEL_SPACING)

    @property
    def _label_width(self) -> float:
        return max(map(svg.estimate_width, self.labels), default=0) + _LABEL_SPACING

    def draw(self, width: float) -> list[str]:
        """Create the elements, with the upper left corner at the origin."""
        elements = _draw_histogram(self.histogram, width) if self.histogram else []
        top = self.height - _ROW_HEIGHT * len(self.labels)
        bar_left = min(self._label_width, width - _MIN_BAR_WIDTH - _PERCENT_WIDTH)
        full_width = width - _PERCENT_WIDTH - bar_left
        for label, probability in zip(self.labels, self.probabilities, strict=True):
            bar = {"x": bar_left, "y": top + 2, "height": 10}
            elements += [
                svg.create_text(svg.truncate_text(label, bar_left - _LABEL_SPACING), 0, top + 11),
                svg.create_element("rect", **bar, width=full_width, fill=_TRACK_COLOR),
                svg.create_element("rect", **bar, width=full_width * probability, fill=_BAR_COLOR),
                svg.create_text(format_percentage(probability), width, top + 11, text_anchor="end"),
            ]
            top += _ROW_HEIGHT
        return elements


def format_percentage(probability: float, decimal_count: int = 0) -> str:
    """Format `probability` as a percentage, which is 0% or 100% only if that is exact."""
    step = 0.01 / 10**decimal_count
    if 0 < probability <= step / 2:
        return f"<{step:.{decimal_count}%}"
    if 1 - step / 2 <= probability < 1:
        return f">{1 - step:.{decimal_count}%}"
    return f"{probability:.{decimal_count}%}"


def _draw_histogram(histogram: Histogram, width: float) -> list[str]:
    heights, low_label, high_label = histogram
    tops = _HISTOGRAM_HEIGHT * (1 - 0.95 * heights / heights.max())
    x = np.linspace(0, width, len(heights) + 1).repeat(2)
    y = [_HISTOGRAM_HEIGHT, *tops.repeat(2), _HISTOGRAM_HEIGHT]
    baseline = _HISTOGRAM_HEIGHT + 12
    if svg.estimate_width(low_label + high_label) + _LABEL_SPACING > width:
        low_label = svg.truncate_text(low_label, width / 2)
        high_label = svg.truncate_text(high_label, width / 2)
    return [
        svg.create_element("polygon", points=svg.format_points(x, y), fill=_BAR_COLOR),
        svg.create_text(low_label, 0, baseline, fill=svg.MUTED_COLOR),
        svg.create_text(high_label, width, baseline, fill=svg.MUTED_COLOR, text_anchor="end"),
    ]
