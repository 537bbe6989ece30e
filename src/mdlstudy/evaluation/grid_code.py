"""The code for a number on a fine grid: first its bin in a model, then its cell within that bin.

Models with different bins are comparable under it, since they share the training rows' grid.
"""

from collections.abc import Mapping

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.bins import Bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.learners.discretization.views import get_initial_bins


def compute_within_bin_bits(
    training: Dataset, held_out: Dataset, bins_by_index: Mapping[int, Bins]
) -> FloatArray:
    """Compute the bits that identify each held-out row's grid cells, given their bins.

    Within a bin, the cells have the probabilities that Laplace's rule gives from `training`. The
    cuts of `bins_by_index` must be on the grids. A label or a missing value costs nothing.
    """
    bits = np.zeros(held_out.row_count)
    if not bins_by_index:
        return bits
    grids = get_initial_bins(training)
    for variable, bins in sorted(bins_by_index.items()):
        grid = grids[variable]
        smoothed_counts = _count_cells(training, variable, grid) + 1
        cell_bins = bins.find_indices(np.array([*grid.cuts, np.inf]))
        bin_totals = np.bincount(cell_bins, smoothed_counts)
        cell_bits = np.log2(bin_totals[cell_bins] / smoothed_counts)
        values = held_out.numeric_columns[variable].values
        bits += np.where(np.isnan(values), 0, cell_bits.take(grid.find_indices(values)))
    return bits


def _count_cells(dataset: Dataset, variable: int, grid: Bins) -> FloatArray:
    """Count the observations of `variable` in each cell of `grid`."""
    values, row_indices = dataset.numeric_columns[variable]
    value_counts = np.bincount(row_indices, dataset.weights, len(values))
    is_number = ~np.isnan(values)
    cells = grid.find_indices(values[is_number])
    return np.bincount(cells, value_counts[is_number], len(grid.cuts) + 1).astype(np.float64)
