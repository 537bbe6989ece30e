"""The bins from which views of a dataset are built, and the arities that they allow."""

from collections.abc import Iterable, Mapping
from weakref import WeakKeyDictionary

import numpy as np

from mdlstudy.data.binning import compute_initial_bins
from mdlstudy.data.bins import Bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.schema import BaseSchema

# Every learner on a fold needs its grids, and so do the metrics. For dates, computing them each
# time would add two fifths to the time of `compare` on a small table.
_initial_bins_cache: WeakKeyDictionary[Dataset, Mapping[int, Bins]] = WeakKeyDictionary()


def get_initial_bins(dataset: Dataset) -> Mapping[int, Bins]:
    """Return the fine grid or the quantile bins of each unbinned variable, computed once."""
    if dataset not in _initial_bins_cache:
        _initial_bins_cache[dataset] = compute_initial_bins(dataset)
    return _initial_bins_cache[dataset]


def get_grid_variables(schema: BaseSchema) -> tuple[int, ...]:
    """Return the unbinned variables whose cuts a learner chooses from a fine grid."""
    unbinned_variables = schema.unbinned_variables.items()
    return tuple([index for index, variable in unbinned_variables if not variable.quantile_count])


def compute_requested_bins(dataset: Dataset) -> dict[int, Bins]:
    """Compute the quantile bins of the unbinned variables for which the user requested them."""
    unbinned_variables = dataset.schema.unbinned_variables.items()
    requested = [index for index, variable in unbinned_variables if variable.quantile_count]
    if not requested:
        return {}
    initial_bins = get_initial_bins(dataset)
    return {variable: initial_bins[variable] for variable in requested}


def compute_min_arities(dataset: Dataset) -> tuple[int, ...]:
    """Compute the fewest states that each variable can have in a model of `dataset`.

    A learner makes at least one cut in each variable that has two distinct numbers.
    """
    if not dataset.schema.unbinned_variables:
        return dataset.arities
    arities = list(dataset.schema.replace_bins(compute_requested_bins(dataset)).arities)
    for variable in get_grid_variables(dataset.schema):
        values = dataset.numeric_columns[variable].values
        if np.fmin.reduce(values) < np.fmax.reduce(values):
            arities[variable] += 1
    return tuple(arities)


def get_bins(schema: BaseSchema, variables: Iterable[int]) -> dict[int, Bins]:
    """Return the bins that `schema` has for `variables`, in the form that `apply_bins` takes."""
    return {variable: bins for variable in variables if (bins := schema.bins[variable])}
