"""What a learner sees of a sample: which columns, in what order, and with what defects."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.graph.dag import Dag


@dataclass(frozen=True)
class Corruption:
    """The defects of every sample. Its fields are the keys of a study's `corruption`."""

    missing: float = 0.0  # the expected fraction of blank cells
    mechanism: Literal["random", "dependent"] = "random"
    noise: float = 0.0  # the expected fraction of cells that take the value of a random row
    hidden: int = 0  # the number of variables without a column

    def choose_observed_variables(self, dag: Dag, rng: Generator) -> list[int]:
        """Hide random variables, those with two or more children first. List the others."""
        candidates = rng.permutation(dag.variable_count).tolist()
        candidates.sort(key=lambda variable: len(dag.get_children(variable)) < 2)
        return sorted(candidates[self.hidden :])

    def corrupt_cells(self, dataset: Dataset, rng: Generator) -> Dataset:
        """Return `dataset` with noise, and then with missing cells."""
        shape = dataset.codes.shape
        is_noisy = rng.random(shape) < self.noise
        random_rows = rng.integers(dataset.row_count, size=shape)
        source_rows = np.where(is_noisy, random_rows, np.arange(dataset.row_count))
        codes = np.take_along_axis(dataset.codes, source_rows, axis=1)
        values = codes.astype(np.float64)
        for variable, column in dataset.numeric_columns.items():
            values[variable] = column.values[source_rows[variable]]

        missing_mask = self._sample_missing_mask(values, rng)
        codes[missing_mask] = MISSING
        values[missing_mask] = np.nan
        row_indices = np.arange(dataset.row_count, dtype=np.int32)
        numeric_columns = {
            variable: NumericColumn(values[variable], row_indices)
            for variable in dataset.numeric_columns
        }
        return Dataset(dataset.schema, codes, numeric_columns=numeric_columns)

    def _sample_missing_mask(self, values: FloatArray, rng: Generator) -> BoolArray:
        probabilities = np.full(values.shape, self.missing)
        if self.mechanism == "dependent":
            probabilities = _compute_dependent_probabilities(values, self.missing, rng)
        missing_mask = rng.random(values.shape) < probabilities
        missing_mask[missing_mask.all(axis=1), 0] = False  # every column keeps a value
        return missing_mask


def _compute_dependent_probabilities(
    values: FloatArray, fraction: float, rng: Generator
) -> FloatArray:
    """Make each cell's chance of a blank proportional to its row's rank in a complete column."""
    variable_count, row_count = values.shape
    cause = rng.integers(variable_count)
    _, value_indices, counts = np.unique(values[cause], return_inverse=True, return_counts=True)
    midranks = (counts.cumsum() - counts / 2) / row_count  # their mean over the rows is 1/2
    mean_probability = fraction * variable_count / (variable_count - 1)
    probabilities = np.tile(2 * mean_probability * midranks[value_indices], (variable_count, 1))
    probabilities[cause] = 0
    return probabilities


NO_CORRUPTION = Corruption()
