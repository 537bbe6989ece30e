"""A linear-Gaussian score that reads only a correlation matrix. It finds a first order quickly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.counting.counter import FamilyCounter
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.builtin.adaptive import get_parent_set_bits
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.preprocessing.schema import Schema
from mdlstudy.regression.features import OrderedFeature
from mdlstudy.regression.table import RegressionTable
from mdlstudy.search.local.iterated_search import run_local_search

_MAX_PARENTS = 15
_MIN_VARIANCE = 1e-6


class _GaussianState(NamedTuple):
    correlations: FloatArray
    sample_size: float
    parent_set_bits: FloatArray
    factor: FloatArray  # scratch: the Cholesky factor of a family's correlations


@kernel
def _compute_gaussian_bits(
    counter: FamilyCounter, parent_count: int, context: ScoringContext[_GaussianState]
) -> float:
    """Compute BIC, with the parents named as under `adaptive`."""
    state = dereference(context.state)
    factor = state.factor
    if parent_count >= len(factor):
        return math.inf
    for row in range(parent_count + 1):
        correlations = state.correlations[counter.family[row]]
        for column in range(row + 1):
            value = correlations[counter.family[column]]
            for inner in range(column):
                value -= factor[row, inner] * factor[column, inner]
            if column < row:
                factor[row, column] = value / factor[column, column]
            else:
                factor[row, row] = math.sqrt(max(value, _MIN_VARIANCE))
    data_bits = state.sample_size * math.log2(factor[parent_count, parent_count])
    parameter_bits = parent_count * math.log2(state.sample_size) / 2
    return data_bits + parameter_bits + state.parent_set_bits[parent_count]


@dataclass(frozen=True, eq=False)
class _GaussianCriterion(Criterion):
    correlations: FloatArray = field(repr=False)
    sample_size: float
    max_parents: int

    formula = _compute_gaussian_bits
    has_custom_counting = True

    def create_state(self, dataset: Dataset) -> _GaussianState:
        parent_set_bits = get_parent_set_bits(dataset.variable_count)
        factor = np.empty((self.max_parents + 1, self.max_parents + 1))
        return _GaussianState(self.correlations, self.sample_size, parent_set_bits, factor)


def search_gaussian_dag(
    table: RegressionTable,
    variables: Sequence[int],
    constraints: Constraints,
    rng: Generator,
    perturbation_count: int,
) -> Dag:
    """Search for a linear-Gaussian network on one column of numbers for each of `variables`.

    `constraints` and the result refer to the variables by their positions in that list.
    """
    variable_count = table.dataset.variable_count
    columns = np.array([_get_column(table, variable) for variable in variables])
    weights = table.sample.weights
    columns -= (columns @ weights / table.sample.size)[:, np.newaxis]
    covariances = (columns * weights) @ columns.T
    deviations = np.sqrt(covariances.diagonal().clip(min=1e-300))
    correlations = covariances / deviations / deviations[:, np.newaxis]
    np.fill_diagonal(correlations, 1.0)
    max_parents = max(_MAX_PARENTS, constraints.required.max_parent_count)
    criterion = _GaussianCriterion(correlations, max(table.sample.size, 2.0), max_parents)
    # The search needs a dataset, though the criterion reads none of it.
    schema = Schema.of(table.dataset.schema.names, [["0", "1"]] * variable_count)
    placeholder = Dataset(schema, np.zeros((variable_count, 1), np.uint16))
    unlimited = Constraints(constraints.required, constraints.forbidden, constraints.max_parents)
    return run_local_search(
        criterion.bind(placeholder), unlimited, rng, perturbation_count=perturbation_count
    )


def _get_column(table: RegressionTable, variable: int) -> FloatArray:
    """Return the least skewed numbers of `variable`, or else the indicator of its mode."""
    for index in reversed(table.feature_indices[variable]):
        if isinstance(feature := table.features[index], OrderedFeature):
            return feature.values
    classes, order = table.class_responses[variable]
    return (classes == order[0]).astype(np.float64)
