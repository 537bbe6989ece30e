"""The layered layout of a directed acyclic graph, by Sugiyama's method. Lengths are in points."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from mdlstudy._runtime.arrays import FloatArray, IntArray

type NodePair = tuple[int, int]  # the node indices of an edge's parent and child

_NODE_SPACING = 12.0
_SWEEPS_PER_PHASE = 12


class Layout(NamedTuple):
    """The positions of a graph's nodes and edges, with parents above their children."""

    centers: FloatArray  # (x, y) of each node
    routes: list[FloatArray]  # for each edge, the (x, y) points that it passes, from the parent

    def compute_bounds(self, box_sizes: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Compute the lower left and upper right corners of the nodes and edges."""
        corners = [self.centers - box_sizes / 2, self.centers + box_sizes / 2]
        points = np.concatenate([*corners, *self.routes])
        return points.min(axis=0), points.max(axis=0)


def compute_layout(
    box_sizes: FloatArray, edges: Sequence[NodePair], min_layer_spacing: float
) -> Layout:
    """Position nodes that have the (width, height) of `box_sizes`, and route `edges`."""
    node_count = len(box_sizes)
    widths, heights = box_sizes.T
    depths, chains = _insert_dummy_nodes(_assign_depths(node_count, edges), edges)
    segments = np.array([pair for chain in chains for pair in pairwise(chain)], int).reshape(-1, 2)
    layers = [np.flatnonzero(np.equal(depths, depth)) for depth in range(max(depths) + 1)]
    dummy_widths = np.full(len(depths) - node_count, _NODE_SPACING / 2)
    x = _assign_x_positions(
        layers, segments, np.concatenate([widths + _NODE_SPACING, dummy_widths])
    )

    layer_heights = np.array(
        [heights[layer[layer < node_count]].max(initial=0) for layer in layers]
    )
    max_segment_width = np.abs(np.diff(x[segments])).max(initial=0)
    layer_spacing = max(min_layer_spacing, 0.12 * max_segment_width)
    y = (layer_heights / 2 - (layer_heights + layer_spacing).cumsum())[depths]

    tail_positions = _assign_ports(chains, x, widths)
    head_positions = _assign_ports([chain[::-1] for chain in chains], x, widths)
    routes = []
    for chain, tail_x, head_x in zip(chains, tail_positions, head_positions, strict=True):
        parent, *dummies, child = chain
        points = [(tail_x, y[parent] - heights[parent] / 2)]
        for dummy in dummies:
            half_height = layer_heights[depths[dummy]] / 2
            points += [(x[dummy], y[dummy] + half_height), (x[dummy], y[dummy] - half_height)]
        points.append((head_x, y[child] + heights[child] / 2))
        routes.append(np.array(points))
    return Layout(np.column_stack([x, y])[:node_count], routes)


def compute_line_widths(edge_weights: Sequence[float]) -> FloatArray:
    """Compute a width for each edge, which grows with its weight."""
    strengths = np.sqrt(np.nan_to_num(edge_weights, posinf=0).clip(min=0))
    return 0.7 + 1.5 * strengths / (strengths.max(initial=0) or 1)


def list_control_points(route: FloatArray, head_length: float) -> FloatArray:
    """List the points of cubic Bézier curves that are vertical at each point of `route`.

    They end `head_length` above its last point, where an arrowhead starts.
    """
    head_base = route[-1] + np.array([0, head_length])
    points = [route[0]]
    for start, end in pairwise([*route[:-1], head_base]):
        middle_y = (start[1] + end[1]) / 2
        points += [(start[0], middle_y), (end[0], middle_y), end]
    return np.array(points)


def find_label_position(
    route: FloatArray, label_size: FloatArray, used_positions: list[FloatArray]
) -> FloatArray:
    """Find the point on an edge where a label overlaps least with those at `used_positions`."""
    # The Bézier curves at parameter t, as fractions of a segment's width and height.
    t = np.array([0.74, 0.6, 0.45, 0.3])[:, None]
    fractions = np.hstack([t**2 * (3 - 2 * t), t * (1.5 - 1.5 * t + t**2)])
    segments = list(pairwise(route))[::-1]  # edges are furthest apart near their heads
    candidates = np.concatenate([start + fractions * (end - start) for start, end in segments])
    offsets = np.abs(candidates[:, None] - np.reshape(used_positions, (1, -1, 2)))
    distances = (offsets / (label_size + 1)).max(axis=2)  # 1 or more if there is no overlap
    return candidates[distances.min(axis=1, initial=1.0).argmax()]


def _assign_depths(node_count: int, edges: Sequence[NodePair]) -> list[int]:
    parents: dict[int, list[int]] = {node: [] for node in range(node_count)}
    children: dict[int, list[int]] = {node: [] for node in range(node_count)}
    for parent, child in edges:
        parents[child].append(parent)
        children[parent].append(child)
    order = list(TopologicalSorter(parents).static_order())
    depths = [0] * node_count
    for node in order:
        depths[node] = max((depths[parent] + 1 for parent in parents[node]), default=0)
    for node in reversed(order):
        # Moving such a node down shortens more edges than it lengthens.
        if len(children[node]) > len(parents[node]):
            depths[node] = min(depths[child] for child in children[node]) - 1
    return depths


def _insert_dummy_nodes(
    node_depths: list[int], edges: Sequence[NodePair]
) -> tuple[list[int], list[list[int]]]:
    """Give each edge a dummy node in every layer that it crosses.

    Return the depths of all nodes, dummies last, and the chain of nodes along each edge.
    """
    depths = list(node_depths)
    chains = []
    for parent, child in edges:
        crossed_depths = range(depths[parent] + 1, depths[child])
        dummies = range(len(depths), len(depths) + len(crossed_depths))
        chains.append([parent, *dummies, child])
        depths.extend(crossed_depths)
    return depths, chains


def _assign_x_positions(
    layers: list[IntArray], segments: IntArray, slot_widths: FloatArray
) -> FloatArray:
    """Sweep down and up, moving each node as near to the barycenter of its neighbors as fits."""
    x = np.zeros(len(slot_widths))
    reversed_segments = segments[:, ::-1]
    # Following the neighbors on one side reduces crossings.
    for _ in range(_SWEEPS_PER_PHASE // 2):
        _move_to_barycenters(x, layers, segments, slot_widths)
        _move_to_barycenters(x, layers[::-1], reversed_segments, slot_widths)
    # Following those on both sides then straightens the edges.
    undirected_segments = np.concatenate([segments, reversed_segments])
    for _ in range(_SWEEPS_PER_PHASE // 2):
        _move_to_barycenters(x, layers, undirected_segments, slot_widths)
        _move_to_barycenters(x, layers[::-1], undirected_segments, slot_widths)
    return x


def _move_to_barycenters(
    x: FloatArray, layers: list[IntArray], segments: IntArray, slot_widths: FloatArray
) -> None:
    """Update `x` in place, layer by layer. Each segment is (neighbor, node that moves)."""
    neighbors, nodes = segments.T
    degrees = np.bincount(nodes, minlength=len(x))
    for layer in layers:
        neighbor_sums = np.bincount(nodes, weights=x[neighbors], minlength=len(x))[layer]
        barycenters = np.where(degrees[layer], neighbor_sums / degrees[layer].clip(min=1), x[layer])
        order = np.lexsort((x[layer], barycenters))
        widths = slot_widths[layer[order]]
        packed_x = widths.cumsum() - widths / 2
        # Offsets from the packed positions that never decrease leave no two nodes overlapping.
        x[layer[order]] = isotonic_regression(barycenters[order] - packed_x).x + packed_x


def _assign_ports(chains: list[list[int]], x: FloatArray, widths: FloatArray) -> FloatArray:
    """Compute the x at which each chain meets its first node, spread so that none cross there."""
    ports = np.empty(len(chains))
    chain_indices_by_node: dict[int, list[int]] = {}
    for index in sorted(range(len(chains)), key=lambda index: x[chains[index][1]]):
        chain_indices_by_node.setdefault(chains[index][0], []).append(index)
    for node, indices in chain_indices_by_node.items():
        ports[indices] = x[node] + widths[node] * np.linspace(-0.5, 0.5, len(indices) + 2)[1:-1]
    return ports
