"""The rows from which an effect is estimated: covariates, treatment groups and outcomes."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.data.variables import CategoricalVariable, NumericVariable, Variable
from mdlstudy.learners.hybrid.completion import complete_rows
from mdlstudy.regression.table import RegressionTable

# The indices of the two variables that precede the covariates.
GROUP = 0
OUTCOME = 1
FIRST_COVARIATE = 2


class Group(IntEnum):
    """The role of a row."""

    CONTROL = 0
    TREATED = 1
    EXCLUDED = 2  # has another treatment, or lacks the treatment or the outcome


class EffectSample(NamedTuple):
    """One completion of a dataset from `create_effect_dataset`."""

    table: RegressionTable
    outcomes: FloatArray  # ignored in excluded rows

    @classmethod
    def from_dataset(cls, dataset: Dataset, rng: Generator) -> EffectSample:
        """Draw each missing covariate of `dataset`, given the others, the group and the outcome."""
        rows = complete_rows(dataset, rng)
        outcomes = rows.numbers.get(OUTCOME, rows.dataset.codes[OUTCOME])
        return cls(RegressionTable(rows.dataset, rows.numbers), outcomes.astype(np.float64))

    @property
    def weights(self) -> FloatArray:
        """The weight of each row."""
        return self.table.sample.weights

    @property
    def is_treated(self) -> BoolArray:
        """The mask of the treated group."""
        return np.equal(self.table.dataset.codes[GROUP], Group.TREATED)

    @property
    def is_included(self) -> BoolArray:
        """The mask of the treated and the control group."""
        return np.not_equal(self.table.dataset.codes[GROUP], Group.EXCLUDED)

    @property
    def has_binary_outcome(self) -> bool:
        """Whether each outcome is 0 or 1."""
        return isinstance(self.table.dataset.schema.variables[OUTCOME], CategoricalVariable)


def create_effect_dataset(
    dataset: Dataset,
    treatment: int,
    outcome: int,
    covariates: Sequence[int],
    groups: CodeArray,
    outcomes: FloatArray,
) -> Dataset:
    """Replace `treatment` by `groups` and `outcome` by `outcomes`, and append `covariates`.

    If every included row's outcome is 0 or 1, the outcome is categorical.
    """
    selected = dataset.select_variables([treatment, outcome, *covariates])
    is_included = groups != Group.EXCLUDED
    outcomes = np.where(is_included, outcomes, outcomes[is_included].min())
    codes = selected.codes.copy()
    codes[GROUP] = groups
    numeric_columns = {
        variable: column
        for variable, column in selected.numeric_columns.items()
        if variable >= FIRST_COVARIATE
    }
    names = selected.schema.names
    variables: list[Variable] = list(selected.schema.variables)
    variables[GROUP] = CategoricalVariable(names[GROUP], tuple(Group.__members__))
    # Without missing covariates nothing reads an excluded outcome, so none needs to be drawn.
    is_missing = ~is_included & bool((codes[FIRST_COVARIATE:] == MISSING).any())
    if np.isin(outcomes, (0, 1)).all():
        variables[OUTCOME] = CategoricalVariable(names[OUTCOME], ("0", "1"))
        codes[OUTCOME] = np.where(is_missing, MISSING, outcomes)
    else:
        variables[OUTCOME] = NumericVariable(names[OUTCOME])
        codes[OUTCOME] = np.where(is_missing, MISSING, 0)
        outcomes[is_missing] = np.nan
        numeric_columns[OUTCOME] = NumericColumn(outcomes, np.arange(dataset.row_count))
    schema = selected.schema.replace_variables(variables)
    return Dataset(schema, codes, dataset.weights, numeric_columns=numeric_columns)
