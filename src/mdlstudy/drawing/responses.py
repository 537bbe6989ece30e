"""SVG plots of how a variable responds to one of its parents."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.drawing import svg

_WIDTH = 280
_CURVE_HEIGHT = 120
_TITLE_HEIGHT = 24
_TICK_LABEL_HEIGHT = 18
_ROW_HEIGHT = 18
_MAX_LABEL_WIDTH = 110
_RIGHT_MARGIN = 10


class Axis(NamedTuple):
    """The range from `low` to `high`, and the label of each tick in it."""

    low: float
    high: float
    ticks: dict[float, str]

    def scale(self, values: FloatArray | float, start: float, end: float) -> FloatArray:
        """Map `values` to the pixels from `start` to `end`."""
        return np.asarray(np.interp(values, (self.low, self.high), (start, end)))


class Response(NamedTuple):
    """A child's `values`, shaped (series, points), and perhaps the bounds of a `band` of them."""

    values: FloatArray
    band: FloatArray | None = None  # shaped (2, points)


def list_ticks(low: float, high: float) -> list[float]:
    """List two to five round numbers from `low` to `high`, where `low` < `high`."""
    power = 10.0 ** math.floor(math.log10((high - low) / 4.5))
    step = next(power * factor for factor in (1, 2, 5, 10) if high - low <= 5 * power * factor)
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def draw_curves(title: str, x: FloatArray, x_axis: Axis, response: Response, y_axis: Axis) -> str:
    """Plot `response` against the numbers `x` of the parent `title`."""
    left = _measure_labels(list(y_axis.ticks.values()))
    right = _WIDTH - _RIGHT_MARGIN
    bottom = _TITLE_HEIGHT + _CURVE_HEIGHT
    elements = [*_draw_x_axis(x_axis, left, bottom)]
    for tick, label in y_axis.ticks.items():
        y = float(y_axis.scale(tick, bottom, _TITLE_HEIGHT))
        elements.append(_draw_grid_line(left, y, right, y))
        elements.append(_draw_left_label(label, left, y, svg.MUTED_COLOR))
    x = x_axis.scale(x, left, right)
    if response.band is not None:
        lower, upper = y_axis.scale(response.band, bottom, _TITLE_HEIGHT)
        outline = svg.format_points([*x, *x[::-1]], [*lower, *upper[::-1]])
        elements.append(
            svg.create_element("polygon", points=outline, fill=svg.SERIES_COLORS[0], opacity=0.2)
        )
    for values, color in zip(response.values, svg.SERIES_COLORS, strict=False):
        points = svg.format_points(x, y_axis.scale(values, bottom, _TITLE_HEIGHT))
        elements.append(
            svg.create_element("polyline", points=points, fill="none", stroke=color, stroke_width=2)
        )
    return _create_panel(title, elements, bottom)


def draw_dots(title: str, labels: Sequence[str], response: Response, axis: Axis) -> str:
    """Plot `response` in a row for each of the `labels` of the parent `title`."""
    left = _measure_labels(labels)
    right = _WIDTH - _RIGHT_MARGIN
    bottom = _TITLE_HEIGHT + _ROW_HEIGHT * len(labels)
    elements = [*_draw_x_axis(axis, left, bottom)]
    for row, label in enumerate(labels):
        y = _TITLE_HEIGHT + _ROW_HEIGHT * (row + 0.5)
        elements.append(_draw_left_label(label, left, y, None))
        if response.band is not None:
            start, end = axis.scale(response.band[:, row], left, right)
            box = {"x": start, "y": y - 5, "width": end - start, "height": 10}
            elements.append(
                svg.create_element("rect", **box, fill=svg.SERIES_COLORS[0], opacity=0.2)
            )
        centers = axis.scale(response.values[:, row], left, right)
        for x, color in zip(centers, svg.SERIES_COLORS, strict=False):
            elements.append(svg.create_element("circle", cx=x, cy=y, r=4, fill=color))
    return _create_panel(title, elements, bottom)


def _measure_labels(labels: Sequence[str]) -> float:
    return min(max(map(svg.estimate_width, labels), default=0), _MAX_LABEL_WIDTH) + 8


def _draw_left_label(label: str, left: float, y: float, color: str | None) -> str:
    text = svg.truncate_text(label, _MAX_LABEL_WIDTH)
    return svg.create_text(text, left - 6, y + 4, text_anchor="end", fill=color)


def _draw_grid_line(x1: float, y1: float, x2: float, y2: float) -> str:
    return svg.create_element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=svg.GRID_COLOR)


def _draw_x_axis(axis: Axis, left: float, bottom: float) -> Iterator[str]:
    """Draw a grid line at each tick, and each label that does not touch the previous one."""
    previous_end = -math.inf
    for tick, label in axis.ticks.items():
        x = float(axis.scale(tick, left, _WIDTH - _RIGHT_MARGIN))
        yield _draw_grid_line(x, _TITLE_HEIGHT, x, bottom)
        half_width = svg.estimate_width(label) / 2
        x = min(max(x, half_width), _WIDTH - half_width)
        if x - half_width > previous_end + 4:
            yield svg.create_text(label, x, bottom + 13, text_anchor="middle", fill=svg.MUTED_COLOR)
            previous_end = x + half_width


def _create_panel(title: str, elements: list[str], bottom: float) -> str:
    text = svg.truncate_text(title, 0.9 * _WIDTH)
    heading = svg.create_text(text, _WIDTH / 2, 14, text_anchor="middle", font_weight="bold")
    children = [svg.create_tooltip(title), heading, *elements]
    return svg.create_svg(children, _WIDTH, bottom + _TICK_LABEL_HEIGHT, title)
