"""A directed acyclic graph as SVG, with a chart of each variable's distribution in its node."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.drawing import svg
from mdlstudy.drawing.distributions import DistributionChart
from mdlstudy.drawing.layout import (
    Layout,
    compute_layout,
    compute_line_widths,
    find_label_position,
    list_control_points,
)

MAX_DRAWN_EDGES = 600  # more are illegible, and the layout takes long

_PADDING = 7
_TITLE_HEIGHT = 22
_TITLE_FONT_SIZE = 12
_BOLD_FONT_SIZE = 13  # of regular text that is as wide as a title
_MIN_NODE_WIDTH = 112
_MAX_NODE_WIDTH = 190
_LAYER_SPACING = 50
_COMPONENT_SPACING = 24
_MIN_ROW_WIDTH = 900  # of a row of components
_MARGIN = 12
_ARROWHEAD_LENGTH = 7
_CAPTION_LINE_HEIGHT = 15
_EDGE_COLOR = "#52606D"
_NODE_COLORS = (svg.SERIES_COLORS[0], "#E8F1F8")  # the outline, and the title's background
_INDICATOR_COLORS = ("#B36B00", "#FDF0D5")


class Node(NamedTuple):
    """A variable, or a missingness indicator."""

    name: str
    chart: DistributionChart
    is_indicator: bool = False


class Arrow(NamedTuple):
    """An edge between two node indices. One with a larger `weight` is thicker."""

    parent: int
    child: int
    weight: float = 0.0
    is_dashed: bool = False
    label: str = ""
    tooltip: str = ""


def draw_graph(nodes: Sequence[Node], arrows: Sequence[Arrow], caption: Sequence[str] = ()) -> str:
    """Draw the graph above the lines of `caption`. Of too many `arrows`, the heaviest are drawn."""
    if len(arrows) > MAX_DRAWN_EDGES:
        caption = [*caption, f"Only {MAX_DRAWN_EDGES} of {len(arrows):,} edges are drawn."]
        arrows = sorted(arrows, key=lambda arrow: -arrow.weight)[:MAX_DRAWN_EDGES]
    box_sizes = np.array([*map(_measure_node, nodes)])
    layout, (width, height) = _pack_components(box_sizes, arrows)
    elements = [*_draw_arrows(arrows, layout.routes)]
    corners = layout.centers * (1, -1) - box_sizes / 2
    elements += map(_draw_node, range(len(nodes)), nodes, corners, box_sizes, strict=True)
    for line in caption:
        height += _CAPTION_LINE_HEIGHT
        width = max(width, svg.estimate_width(line) + 2 * _MARGIN)
        elements.append(svg.create_text(line, _MARGIN, height - 4, fill=svg.MUTED_COLOR))
    background = svg.create_element("rect", width="100%", height="100%", fill="white")
    return svg.create_svg([background, *elements], width, height, "The graph of the network")


def _measure_node(node: Node) -> tuple[float, float]:
    title_width = svg.estimate_width(node.name, _BOLD_FONT_SIZE)
    width = math.ceil(max(title_width, node.chart.preferred_width)) + 2 * _PADDING
    height = _TITLE_HEIGHT + node.chart.height + _PADDING
    return min(max(width, _MIN_NODE_WIDTH), _MAX_NODE_WIDTH), height


def _pack_components(box_sizes: FloatArray, arrows: Sequence[Arrow]) -> tuple[Layout, FloatArray]:
    """Lay out each connected component, and put them in rows, the largest first.

    Return the layout, whose upper left corner is the origin, and its width and height.
    """
    node_count = len(box_sizes)
    edges = np.array([arrow[:2] for arrow in arrows], int).reshape(-1, 2)
    adjacency = coo_array((np.ones(len(edges)), edges.T), shape=(node_count, node_count))
    _, components = connected_components(adjacency, directed=False)
    centers = np.zeros((node_count, 2))
    routes = [np.zeros((0, 2))] * len(edges)
    row_width = max(_MIN_ROW_WIDTH, 1.6 * math.sqrt(box_sizes.prod(axis=1).sum()))
    position = np.zeros(2)  # from the upper left corner, downwards
    size = np.zeros(2)
    for component in np.argsort(-np.bincount(components), kind="stable"):
        members = np.flatnonzero(components == component)
        edge_indices = np.flatnonzero(components[edges[:, 0]] == component)
        local_edges = members.searchsorted(edges[edge_indices]).tolist()
        layout = compute_layout(box_sizes[members], local_edges, _LAYER_SPACING)
        low, high = layout.compute_bounds(box_sizes[members])
        if position[0] and position[0] + high[0] - low[0] > max(row_width, size[0]):
            position = np.array([0, size[1] + _COMPONENT_SPACING])
        offset = (position + _MARGIN) * (1, -1) - (low[0], high[1])
        centers[members] = layout.centers + offset
        for index, route in zip(edge_indices, layout.routes, strict=True):
            routes[index] = route + offset
        size = np.maximum(size, position + high - low)
        position[0] += high[0] - low[0] + _COMPONENT_SPACING
    return Layout(centers, routes), size + 2 * _MARGIN


def _draw_node(index: int, node: Node, corner: FloatArray, box_size: FloatArray) -> str:
    width, height = box_size
    outline_color, title_color = _INDICATOR_COLORS if node.is_indicator else _NODE_COLORS
    inner_width = width - 2 * _PADDING
    title = svg.truncate_text(node.name, inner_width, _BOLD_FONT_SIZE)
    return svg.create_element(
        "g",
        svg.create_tooltip(node.name),
        svg.create_element(
            "rect", width=width, height=height, rx=4, fill="white", stroke=outline_color
        ),
        svg.create_element(
            "rect", x=1, y=1, width=width - 2, height=_TITLE_HEIGHT - 2, rx=3, fill=title_color
        ),
        svg.create_text(
            title,
            width / 2,
            15,
            text_anchor="middle",
            font_size=_TITLE_FONT_SIZE,
            font_weight="bold",
        ),
        svg.create_element(
            "g",
            *node.chart.draw(inner_width),
            transform=f"translate({_PADDING},{_TITLE_HEIGHT + 3})",
        ),
        class_="node",
        data_index=index,
        transform=f"translate({svg.format_points(corner[:1], corner[1:])})",
    )


def _draw_arrows(arrows: Sequence[Arrow], routes: Sequence[FloatArray]) -> Iterator[str]:
    """Draw every arrow, and then the labels, so that no arrow covers a label."""
    line_widths = 1.3 * compute_line_widths([arrow.weight for arrow in arrows])
    yield from map(_draw_arrow, arrows, routes, line_widths, strict=True)
    used_positions: list[FloatArray] = []
    for arrow, route in zip(arrows, routes, strict=True):
        if arrow.label:
            label_size = np.array([1.5 * svg.estimate_width(arrow.label), svg.FONT_SIZE + 2])
            x, y = position = find_label_position(route, label_size, used_positions)
            used_positions.append(position)
            label = svg.create_text(arrow.label, x, 4 - y, text_anchor="middle")
            yield _group_edge(arrow, label, stroke="white", stroke_width=4, paint_order="stroke")


def _draw_arrow(arrow: Arrow, route: FloatArray, line_width: float) -> str:
    head_length = _ARROWHEAD_LENGTH + line_width
    x, y = list_control_points(route, head_length).T
    curve = svg.create_element(
        "path",
        d=f"M{svg.format_points(x[:1], -y[:1])}C{svg.format_points(x[1:], -y[1:])}",
        fill="none",
        stroke=_EDGE_COLOR,
        stroke_width=line_width,
        stroke_dasharray="6 3" if arrow.is_dashed else None,
    )
    x, y = (route[-1] + head_length * np.array([(0, 0), (-0.4, 1), (0.4, 1)])).T
    head = svg.create_element("polygon", points=svg.format_points(x, -y), fill=_EDGE_COLOR)
    return _group_edge(arrow, curve, head)


def _group_edge(arrow: Arrow, *children: str, **attributes: str | float) -> str:
    tooltip = svg.create_tooltip(arrow.tooltip) if arrow.tooltip else ""
    return svg.create_element(
        "g",
        tooltip,
        *children,
        class_="edge",
        data_parent=arrow.parent,
        data_child=arrow.child,
        **attributes,
    )
