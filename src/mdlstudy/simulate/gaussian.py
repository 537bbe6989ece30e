"""True networks with numeric variables: linear Gaussian, or conditional linear Gaussian."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod, tau
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.data.variables import CategoricalVariable, NumericVariable
from mdlstudy.graph.dag import Dag
from mdlstudy.io.networks.standard import find_example_model
from mdlstudy.preprocessing.schema import Schema

GAUSSIAN_NETWORKS = ("arth150", "ecoli70", "magic-irri", "magic-niab")

_INTERCEPT_KEY = "(Intercept)"


class GaussianFamily(NamedTuple):
    """One variable's distribution. A categorical variable has only categorical parents."""

    name: str
    categorical_parents: Sequence[int]
    # A row for each configuration of those: the state probabilities, or a number's intercept.
    table: Sequence[Sequence[float]]
    numeric_parents: Sequence[int] = ()
    slopes: Sequence[float] = ()
    deviation: float | None = None  # of the normal noise; None for a categorical variable

    @property
    def arity(self) -> int:
        """The number of states, which is 1 for a numeric variable."""
        return len(self.table[0])

    def select_rows(self, values: FloatArray, arities: Sequence[int]) -> FloatArray:
        """Return the row of `table` for each column of `values`."""
        configurations = np.zeros(values.shape[1], np.int64)
        for parent in self.categorical_parents:
            configurations = configurations * arities[parent] + values[parent].astype(np.int64)
        return np.asarray(self.table)[configurations]

    def compute_means(self, values: FloatArray, arities: Sequence[int]) -> FloatArray:
        """Compute a numeric variable's mean given its parents, for each column of `values`."""
        means = self.select_rows(values, arities)[:, 0]
        for parent, slope in zip(self.numeric_parents, self.slopes, strict=True):
            means += slope * values[parent]
        return means

    def sample(self, values: FloatArray, arities: Sequence[int], rng: Generator) -> FloatArray:
        """Draw a number or a state index for each column of `values`."""
        if self.deviation is not None:
            return rng.normal(self.compute_means(values, arities), self.deviation)
        thresholds = self.select_rows(values, arities).cumsum(axis=1)[:, :-1]
        return (rng.random((values.shape[1], 1)) >= thresholds).sum(axis=1, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class GaussianNetwork:
    """A network of `families`. Its *values* have a row of numbers or state indices per variable."""

    families: Sequence[GaussianFamily]

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        """Undo `to_document`."""
        return cls([GaussianFamily(**fields) for fields in document["gaussian_families"]])

    def to_document(self) -> dict[str, Any]:
        """Convert the network to values that JSON can hold."""
        return {"gaussian_families": [family._asdict() for family in self.families]}

    @cached_property
    def schema(self) -> Schema:
        """The variables. The numeric ones have no bins."""
        return Schema.from_variables(
            CategoricalVariable(family.name, tuple(map(str, range(family.arity))))
            if family.deviation is None
            else NumericVariable(family.name)
            for family in self.families
        )

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each variable."""
        return self.schema.names

    @cached_property
    def dag(self) -> Dag:
        """The network's graph."""
        return Dag.from_parents(
            (*family.categorical_parents, *family.numeric_parents) for family in self.families
        )

    @property
    def parameter_count(self) -> int:
        """The number of free probabilities, intercepts, slopes and deviations."""
        return sum(
            len(family.table) * (family.arity - 1)
            if family.deviation is None
            else len(family.table) + len(family.slopes) + 1
            for family in self.families
        )

    def sample_values(self, row_count: int, rng: Generator) -> FloatArray:
        """Draw values of shape (variable_count, `row_count`)."""
        values = np.zeros((len(self.families), row_count))
        for child in self.dag.sort_topologically():
            values[child] = self.families[child].sample(values, self.schema.arities, rng)
        return values

    def compute_log_densities(self, values: FloatArray) -> FloatArray:
        """Compute the base-2 logarithm of the joint density of each column of `values`."""
        arities = self.schema.arities
        log_densities = np.zeros(values.shape[1])
        for family, child_values in zip(self.families, values, strict=True):
            if family.deviation is None:
                states: IntArray = child_values.astype(np.int64)[:, None]
                rows = family.select_rows(values, arities)
                log_densities += np.log2(np.take_along_axis(rows, states, axis=1)[:, 0])
            else:
                residuals = child_values - family.compute_means(values, arities)
                log_densities += compute_normal_log_densities(residuals, family.deviation)
        return log_densities

    def compute_marginal_log_densities(
        self, values: FloatArray, observed: Sequence[int]
    ) -> FloatArray:
        """Compute the base-2 log density of the `observed` variables. All must be numeric."""
        identity = np.eye(len(self.families))
        slopes = np.zeros_like(identity)
        for child, family in enumerate(self.families):
            slopes[child, family.numeric_parents] = family.slopes
        total_effects = np.linalg.inv(identity - slopes)[observed]
        means = total_effects @ [family.table[0][0] for family in self.families]
        loadings = total_effects * [family.deviation for family in self.families]
        factor = np.linalg.cholesky(loadings @ loadings.T)
        residuals = np.linalg.solve(factor, values[observed] - means[:, None])
        log_densities = compute_normal_log_densities(residuals, 1.0).sum(axis=0)
        return log_densities - np.log2(factor.diagonal()).sum()

    def to_dataset(self, values: FloatArray) -> Dataset:
        """Convert `values` to the dataset that a table of them would give."""
        codes = np.zeros(values.shape, np.uint16)
        row_indices = np.arange(values.shape[1], dtype=np.int32)
        numeric_columns = {}
        for index, column in enumerate(values):
            if index in self.schema.unbinned_variables:
                numeric_columns[index] = NumericColumn(column, row_indices)
            else:
                codes[index] = column
        return Dataset(self.schema, codes, numeric_columns=numeric_columns)


def compute_normal_log_densities(residuals: FloatArray, deviation: float) -> FloatArray:
    """Compute the base-2 log density of `residuals` under a normal distribution with mean 0."""
    return -((residuals / deviation) ** 2 + np.log(tau * deviation**2)) / (2 * np.log(2))


def read_gaussian_network(name: str) -> GaussianNetwork:
    """Read one of `GAUSSIAN_NETWORKS` from the pgmpy package."""
    document = json.loads(find_example_model(name, ".json").read_bytes())
    index_by_name = {node: index for index, node in enumerate(document["nodes"])}
    families = []
    for node in document["nodes"]:
        fields = document["cpds"][node]
        coefficients = fields["coefficients"]
        family = GaussianFamily(
            node,
            categorical_parents=[],
            table=[coefficients[_INTERCEPT_KEY]],
            numeric_parents=[index_by_name[parent] for parent in fields["parents"]],
            slopes=[coefficients[parent][0] for parent in fields["parents"]],
            deviation=fields["variance"][0] ** 0.5,
        )
        families.append(family)
    return GaussianNetwork(families)


def sample_numeric_family(
    name: str, parents: Sequence[int], arities: Sequence[int], pilot: FloatArray, rng: Generator
) -> GaussianFamily:
    """Draw a regression, scaled to a variance of 1 given the parents' values in `pilot`.

    Without the scaling, variances would grow along the edges and reveal their directions.
    """
    categorical_parents = [parent for parent in parents if arities[parent] > 1]
    numeric_parents = [parent for parent in parents if arities[parent] == 1]
    intercepts = rng.normal(size=(prod(arities[parent] for parent in categorical_parents), 1))
    slope_count = len(numeric_parents)
    slopes = rng.uniform(0.5, 1.5, slope_count) * rng.choice([-1, 1], slope_count)
    family = GaussianFamily(
        name, categorical_parents, intercepts.tolist(), numeric_parents, slopes.tolist()
    )
    means = family.compute_means(pilot, arities)
    scale = float(means.var() + 1) ** -0.5
    return family._replace(
        table=((intercepts - means.mean()) * scale).tolist(),
        slopes=(slopes * scale).tolist(),
        deviation=scale,
    )
