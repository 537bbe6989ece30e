"""The density that a learned model gives to rows with exact numbers."""

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.bins import Bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.rows import Rows
from mdlstudy.evaluation.truth import compute_row_log_probs
from mdlstudy.learners.discretization.views import get_bins
from mdlstudy.model.base import Model
from mdlstudy.model.distributions.noise import NormalMixture
from mdlstudy.model.hybrid.network import HybridNetwork
from mdlstudy.simulate.gaussian import compute_normal_log_densities


def compute_log_densities(model: Model, rows: Dataset, training: Dataset) -> FloatArray:
    """Compute the base-2 log density of each of the complete `rows` under `model`.

    A model of bins has no density, so within a bin each number follows the normal distribution
    that is fitted to its column in `training`.
    """
    learned_bins = get_bins(model.schema, rows.schema.unbinned_variables)
    codes = apply_bins(rows, learned_bins).codes
    numbers = {variable: column.values for variable, column in rows.numeric_columns.items()}
    log_densities = compute_row_log_probs(model, Rows(codes, numbers))
    if isinstance(model, HybridNetwork):  # it gives the probability of a cell of its grids
        grids = (regression.number.grid for regression in model.factorization.regressions.values())
        return log_densities - sum(np.log2(grid.resolution) for grid in grids)
    for variable, values in numbers.items():
        bins = learned_bins.get(variable, Bins(()))
        training_values = training.numeric_columns[variable].values
        log_densities += _compute_within_bin_log_densities(values, bins, training_values)
    return log_densities


def _compute_within_bin_log_densities(
    values: FloatArray, bins: Bins, training_values: FloatArray
) -> FloatArray:
    mean = np.nanmean(training_values)
    deviation = float(np.nanstd(training_values)) or 1.0
    edges = (np.array([-np.inf, *bins.cuts, np.inf]) - mean) / deviation
    bin_log_probs = NormalMixture().compute_log_probs(edges[:-1], edges[1:]) / np.log(2)
    log_densities = compute_normal_log_densities(values - mean, deviation)
    return log_densities - bin_log_probs[bins.find_indices(values)]
