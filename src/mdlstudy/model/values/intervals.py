"""Partitions of a numeric variable's grid into intervals, over which a query sums."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.number import NumberGrid
from mdlstudy.model.distributions.regression import NumericRegression

_NODE_DEVIATIONS = 4.5  # the nodes of each component of the noise reach this far
_COARSE_EDGE_COUNT = 13


class Intervals(NamedTuple):
    """For each row: ascending intervals, each within a bin, and then the variable's labels."""

    codes: CodeArray
    numbers: FloatArray  # the midpoints; NaN for a label
    half_widths: FloatArray  # 0 for an interval that only pads its row


def list_initial_edges(
    regression: NumericRegression, rows: Rows, row_count: int, node_count: int
) -> FloatArray:
    """Return edges that are dense where `regression` is probable, for `rows` of shape (rows, 1).

    The bins, the spike and the grid's bounds get edges of their own.
    """
    number = regression.number
    grid = number.grid
    atoms = np.array([grid.lower, grid.upper, *filter(np.isscalar, [regression.spike])])
    fixed_edges = [
        atoms - grid.resolution / 2,
        atoms + grid.resolution / 2,
        regression.bin_edges,
        np.linspace(grid.lower, grid.upper, _COARSE_EDGE_COUNT),
    ]
    noise = number.noise
    nodes = np.linspace(-1, 1, max(node_count // len(noise.weights), node_count // 2))
    noise_values = np.outer(nodes * _NODE_DEVIATIONS, noise.deviations) + noise.means
    location, scale = number.compute_location_and_scale(rows)
    row_edges = number.transform.invert(location + scale * noise_values.ravel())
    blocks = [np.concatenate(fixed_edges), row_edges]
    edges = np.hstack([np.broadcast_to(block, (row_count, block.shape[-1])) for block in blocks])
    return align_edges(edges, grid)


def align_edges(edges: FloatArray, grid: NumberGrid) -> FloatArray:
    """Move `edges` halfway between points of `grid`, within its bounds, and sort each row."""
    half_step = grid.resolution / 2
    edges = edges.clip(grid.lower - half_step, grid.upper + half_step)
    return np.sort(grid.round(edges + half_step) - half_step, axis=1)


def create_intervals(regression: NumericRegression, edges: FloatArray) -> Intervals:
    """Create the intervals between the aligned `edges` of each row."""
    numbers = (edges[:, 1:] + edges[:, :-1]) / 2
    intervals = Intervals(regression.find_states(numbers), numbers, np.diff(edges) / 2)
    label_states = regression.variable.label_states
    if not label_states:
        return intervals
    shape = (len(edges), len(label_states))
    return Intervals(
        np.hstack([intervals.codes, np.full(shape, label_states, np.uint16)]),
        np.hstack([intervals.numbers, np.full(shape, np.nan)]),
        np.hstack([intervals.half_widths, np.zeros(shape)]),
    )
