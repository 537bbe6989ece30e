"""Numbers for a model that has only their bins: each column's distribution, fitted by itself."""

from dataclasses import replace

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy._runtime.progress import suppress_progress
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.variables import NumericVariable
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.regression import NumericRegression
from mdlstudy.model.hybrid.network import HybridNetwork
from mdlstudy.model.network import Network
from mdlstudy.regression.families import fit_regression
from mdlstudy.regression.numbers import Histogram
from mdlstudy.regression.selection import SelectionSettings
from mdlstudy.regression.table import RegressionTable

_MAX_SAMPLE_SIZE = 4096  # quantiles that stand for a longer column
_MAX_MAGNITUDE = 1e90  # beyond it, or with a range below its inverse, the third moment is no float
_SETTINGS = SelectionSettings(max_rounds=0)


@limit_blas_threads()
def attach_marginals(model: Network | Average, dataset: Dataset) -> Network | Average:
    """Return `model` with numbers for each binned variable whose numbers are in `dataset`.

    The probabilities of the states do not change.
    """
    marginals = {}
    for index in sorted(dataset.numeric_columns.keys() - model.number_formats.keys()):
        with suppress_progress():
            marginal = _fit_marginal(model, dataset, index)
        if marginal:
            marginals[index] = marginal
    if not marginals:
        return model

    def attach(network: Network) -> Network:
        return HybridNetwork(network.schema, network.families, {**network.marginals, **marginals})

    if isinstance(model, Average):
        average = Average([*map(attach, model.networks)], model.weights.tolist())
        return average.replace_indicators(model.indicators)
    return attach(model).replace_indicators(model.indicators)


def _fit_marginal(
    model: Network | Average, dataset: Dataset, index: int
) -> NumericRegression | None:
    """Fit the variable at `index`, unless it has a single number or numbers of extreme size."""
    variable = model.schema.variables[index]
    if not isinstance(variable, NumericVariable) or variable.bins is None:
        return None
    dictionary, indices = dataset.numeric_columns[index]
    weights = np.bincount(indices, dataset.weights, len(dictionary)).astype(np.float64)
    histogram = Histogram.from_numbers(dictionary[weights > 0], weights[weights > 0])
    values = histogram.values
    if len(values) < 2 or np.abs(values).max() > _MAX_MAGNITUDE:
        return None
    if np.ptp(values) < 1 / _MAX_MAGNITUDE:
        return None
    numbers = _list_quantiles(histogram)
    first_bin = variable.states.index(variable.bin_labels[0])
    # One row for each label suffices, since only the numbers within a bin are ever read.
    label_states = np.array(variable.label_states, np.int64)
    codes = np.append(first_bin + variable.bins.find_indices(numbers), label_states)
    numbers = np.append(numbers, np.full(len(label_states), np.nan))
    column = Dataset(
        model.schema.replace_variables([variable]), codes[np.newaxis].astype(np.uint16)
    )
    table = RegressionTable(column, {0: numbers})
    marginal = fit_regression(table, 0, (), np.zeros(1), _SETTINGS).regression
    assert isinstance(marginal, NumericRegression)
    return replace(marginal, child=index)


def _list_quantiles(histogram: Histogram) -> FloatArray:
    """List equally spaced quantiles, with both extremes. A short column is reproduced exactly."""
    cumulative_weights = histogram.weights.cumsum()
    size = min(max(round(cumulative_weights[-1]), 2), _MAX_SAMPLE_SIZE)
    positions = (np.arange(size) + 0.5) * cumulative_weights[-1] / size
    indices = cumulative_weights.searchsorted(positions)
    indices[[0, -1]] = 0, len(cumulative_weights) - 1
    return histogram.values[indices]
