"""The bits that a model spends on a number's digits, given its cell on the fine grid.

A binned model stops at the cell. Without these bits, a model of exact numbers is comparable.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mdlstudy._runtime.arrays import MISSING, FloatArray
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.rows import Rows
from mdlstudy.learners.discretization.views import get_initial_bins
from mdlstudy.model.base import Model

if TYPE_CHECKING:
    from mdlstudy.model.distributions.number import NumberGrid
    from mdlstudy.model.distributions.regression import NumericRegression


def compute_within_cell_bits(
    model: Model, training: Dataset, held_out: Dataset, variable: int
) -> FloatArray:
    """Compute −log₂ P(number | its cell, its parents) in each row of `held_out`.

    `held_out` has the schema of `model`, and the cells are those of `training`. Where a parent is
    missing, the numbers of a cell are equally probable. A label or a missing value costs nothing.
    """
    mixture = model.mixture
    regression = mixture.networks[int(np.argmax(mixture.log_weights))].regressions[variable]
    numbers = {index: held_out.numeric_columns[index].values for index in model.number_formats}
    rows = Rows(held_out.codes, numbers)
    has_number = ~np.isnan(numbers[variable])
    has_parents = (held_out.codes[list(regression.parents)] != MISSING).all(axis=0)
    cuts = get_initial_bins(training)[variable].cuts
    bits = np.zeros(held_out.row_count)
    if (mask := has_number & has_parents).any():
        bits[mask] = _compute_conditional_bits(regression, rows.select_rows(mask), cuts)
    if (mask := has_number & ~has_parents).any():
        grid = regression.number.grid
        training_numbers = training.numeric_columns[variable].values
        bounds = [np.nanmin(training_numbers), *cuts, np.nanmax(training_numbers)]
        lower, upper = _find_cells(numbers[variable][mask], bounds, grid)
        bits[mask] = np.log2((upper - lower) / grid.resolution)
    return bits


def _compute_conditional_bits(
    regression: NumericRegression, rows: Rows, cuts: Sequence[float]
) -> FloatArray:
    child = regression.child
    grid = regression.number.grid
    lower, upper = _find_cells(rows.numbers[child], [grid.lower, *cuts, grid.upper], grid)
    midpoint_rows = Rows(rows.codes, {**rows.numbers, child: (lower + upper) / 2})
    cell_log_probs = regression.compute_log_probs(midpoint_rows, (upper - lower) / 2)
    return (cell_log_probs - regression.compute_log_probs(rows)) / np.log(2)


def _find_cells(
    numbers: FloatArray, bounds: Sequence[float], grid: NumberGrid
) -> tuple[FloatArray, FloatArray]:
    """Find the interval around each of `numbers`. `bounds` are a minimum, the cuts and a maximum.

    An interval ends halfway between two points of `grid`, or else just past its number.
    """
    steps = np.floor((np.array(bounds) - grid.lower) / grid.resolution + 1e-3)
    steps[0] -= 1  # unlike a cut, the minimum belongs to the cell above it
    edges = grid.lower + (steps + 0.5) * grid.resolution
    cells = np.searchsorted(bounds[1:-1], numbers)
    lower = np.minimum(edges[cells], numbers - grid.resolution / 2)
    upper = np.maximum(edges[cells + 1], numbers + grid.resolution / 2)
    return lower, upper
