"""The drawing of a directed acyclic graph. Lengths are in points."""

from collections.abc import Collection, Mapping, Sequence
from io import BytesIO
from textwrap import fill

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.drawing.layout import (
    Layout,
    NodePair,
    compute_layout,
    compute_line_widths,
    find_label_position,
    list_control_points,
)
from mdlstudy.reporting.plots import style

_POINTS_PER_INCH = 72
_BOX_PADDING = 5.0
_LAYER_SPACING = 32.0
_MARGIN = 8.0
_ARROWHEAD_LENGTH = 5.0
_LINE_HEIGHT = 1.25  # times the font size
_MAX_LINE_CHARACTERS = 22
_MAX_PIXELS = 8000  # along the longer side of a bitmap
_NOTEBOOK_DPI = 120
_BOX_COLOR = "#E8F1F8"


class _DisplayableFigure(Figure):
    """A figure that a notebook shows even if pyplot has not registered its formatters."""

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=_NOTEBOOK_DPI)
        return buffer.getvalue()


def plot_network(
    names: Sequence[str],
    edges: Sequence[NodePair],
    *,
    edge_weights: Sequence[float] | None = None,
    dashed_edges: Collection[NodePair] = (),
    edge_labels: Mapping[NodePair, str] | None = None,
    caption: str = "",
) -> Figure:
    """Plot a graph in a figure that is just large enough. `edges` are pairs of indices in `names`.

    An edge with a larger weight is thicker.
    """
    font_size = mpl.rcParams["font.size"]
    caption_font_size = font_size - 1
    node_labels = [fill(name, _MAX_LINE_CHARACTERS, max_lines=3, placeholder="…") for name in names]
    text_sizes = np.array([_measure_text(label, font_size) for label in node_labels])
    box_sizes = text_sizes + 2 * _BOX_PADDING
    layout = compute_layout(box_sizes, edges, _LAYER_SPACING * (1.6 if edge_labels else 1))

    low, high = _compute_bounds(layout, box_sizes, caption, caption_font_size)
    max_length = _MAX_PIXELS * _POINTS_PER_INCH / mpl.rcParams["savefig.dpi"]
    scale = min(1.0, max_length / (high - low).max())
    figure = _DisplayableFigure(figsize=tuple((high - low) * scale / _POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()

    line_widths = compute_line_widths(edge_weights or [0.0] * len(edges))
    for edge, route, line_width in zip(edges, layout.routes, line_widths, strict=True):
        _draw_arrow(axes, route, line_width * scale, is_dashed=edge in dashed_edges)
    if edge_labels:
        labels = [edge_labels.get(edge, "") for edge in edges]
        _draw_edge_labels(axes, layout.routes, labels, font_size - 3, scale)
    for center, box_size, label in zip(layout.centers, box_sizes, node_labels, strict=True):
        _draw_box(axes, center, box_size, scale)
        axes.text(center[0], center[1], label, ha="center", va="center", size=font_size * scale)
    axes.text(
        (low[0] + high[0]) / 2,
        low[1] + _MARGIN,
        caption,
        ha="center",
        va="bottom",
        multialignment="left",
        color=style.GREY,
        size=caption_font_size * scale,
    )
    return figure


def _measure_text(text: str, font_size: float) -> tuple[float, float]:
    """Measure the width and height of `text`."""
    font = FontProperties(size=font_size)
    lines = text.splitlines()
    widths = (
        text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines
    )
    return max(widths, default=0.0), len(lines) * font_size * _LINE_HEIGHT


def _compute_bounds(
    layout: Layout, box_sizes: FloatArray, caption: str, font_size: float
) -> tuple[FloatArray, FloatArray]:
    """Compute the lower left and upper right corners of the graph with `caption` below it."""
    low, high = layout.compute_bounds(box_sizes)
    low -= _MARGIN
    high += _MARGIN
    caption_width, caption_height = _measure_text(caption, font_size)
    side_padding = max(caption_width + 2 * _MARGIN - (high[0] - low[0]), 0) / 2
    bottom_padding = caption_height + _MARGIN if caption else 0
    return low - np.array([side_padding, bottom_padding]), high + np.array([side_padding, 0])


def _draw_box(axes: Axes, center: FloatArray, box_size: FloatArray, scale: float) -> None:
    left, bottom = center - box_size / 2
    width, height = box_size
    box = FancyBboxPatch(
        (left, bottom),
        width,
        height,
        boxstyle="round,pad=0,rounding_size=4",
        linewidth=0.7 * scale,
        facecolor=_BOX_COLOR,
        edgecolor=style.BLUE,
    )
    axes.add_artist(box)


def _draw_arrow(axes: Axes, route: FloatArray, line_width: float, *, is_dashed: bool) -> None:
    """Draw Bézier curves that are vertical at each point of `route`, and a head at the last."""
    tip = route[-1]
    head_length = _ARROWHEAD_LENGTH + line_width
    vertices = list_control_points(route, head_length)
    curve = Path(vertices, [Path.MOVETO] + [Path.CURVE4] * (len(vertices) - 1))
    color = style.GREY if is_dashed else style.BLACK
    dashes = (0, (3, 1.5)) if is_dashed else "-"
    axes.add_artist(
        PathPatch(curve, fill=False, color=color, linewidth=line_width, linestyle=dashes)
    )
    head_vertices = tip + head_length * np.array([(0, 0), (-0.4, 1), (0.4, 1)])
    axes.add_artist(Polygon(head_vertices, color=color, linewidth=0))


def _draw_edge_labels(
    axes: Axes, routes: list[FloatArray], labels: list[str], font_size: float, scale: float
) -> None:
    background = {"facecolor": "white", "linewidth": 0, "pad": 0.4 * scale, "alpha": 0.9}
    text_style = {"ha": "center", "va": "center", "linespacing": 1.0, "bbox": background}
    used_positions: list[FloatArray] = []
    for route, label in zip(routes, labels, strict=True):
        if label:
            label_size = np.array(_measure_text(label, font_size))
            position = find_label_position(route, label_size, used_positions)
            used_positions.append(position)
            axes.text(position[0], position[1], label, text_style, size=font_size * scale)
