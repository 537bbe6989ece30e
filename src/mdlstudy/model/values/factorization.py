"""A network's families, prepared for inference and sampling on exact values."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.graph.dag import Dag
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.regression import (
    CategoricalRegression,
    NumericRegression,
    Regression,
)
from mdlstudy.model.distributions.value_distribution import ValueDistribution
from mdlstudy.model.values.tables import BinnedNumber, adapt_table, tabulate_regression
from mdlstudy.model.values.within_bins import WithinBins

if TYPE_CHECKING:
    from mdlstudy.inference.engine import InferenceEngine

type Family = ConditionalDistribution | Regression

_MAX_ELIMINATED_TABLE_CELLS = 1 << 12  # of a regression that variable elimination reads as a table


class Factorization:
    """One of `families` for each variable, and `marginals` for the numbers within bins."""

    def __init__(
        self,
        arities: Sequence[int],
        families: Sequence[Family],
        marginals: Mapping[int, NumericRegression],
    ) -> None:
        self.arities = arities
        self.families = families
        self.marginals = marginals

    @cached_property
    def order(self) -> list[int]:
        """The variables, with parents before their children."""
        return Dag.from_parents([family.parents for family in self.families]).sort_topologically()

    @cached_property
    def regressions(self) -> dict[int, NumericRegression]:
        """For each variable that has numbers, the regression that holds its grid."""
        numeric_families = {
            family.child: family
            for family in self.families
            if isinstance(family, NumericRegression)
        }
        return numeric_families | dict(self.marginals)

    @cached_property
    def within_bins(self) -> dict[int, WithinBins]:
        """The numbers of each variable on which its parents act only through its bin."""
        return {
            variable: WithinBins(regression)
            for variable, regression in self.regressions.items()
            if not regression.parents
        }

    @cached_property
    def distributions(self) -> list[ValueDistribution]:
        """Each family as a distribution on exact values."""
        distributions: list[ValueDistribution] = [
            family if isinstance(family, Regression) else adapt_table(family, self.arities)
            for family in self.families
        ]
        for child in self.marginals:
            states = distributions[child]
            distributions[child] = BinnedNumber(
                child, states.parents, states, self.within_bins[child]
            )
        return distributions

    @cached_property
    def has_table(self) -> BoolArray:
        """Whether each family is exactly a table that `engine` holds, and `within_bins`."""
        return np.array([*map(self._has_table, self.families)])

    def _has_table(self, family: Family) -> bool:
        if isinstance(family, ConditionalDistribution) or not family.parents:
            return True
        cell_count = prod(self.arities[member] for member in (*family.parents, family.child))
        return (
            isinstance(family, CategoricalRegression)
            and cell_count <= _MAX_ELIMINATED_TABLE_CELLS
            and not family.numeric_parents
        )

    @cached_property
    def engine(self) -> "InferenceEngine":
        """Variable elimination, in which a family without a table is uniform and has no parents."""
        from mdlstudy.inference.engine import InferenceEngine

        parents = []
        tables = []
        for family, arity, has_table in zip(
            self.families, self.arities, self.has_table, strict=True
        ):
            parents.append(family.parents if has_table else ())
            if isinstance(family, ConditionalDistribution):
                tables.append(family.to_stored_table())
            elif has_table:
                tables.append(tabulate_regression(family, self.arities))
            else:
                tables.append(np.full((1, arity), 1 / arity))
        return InferenceEngine(self.arities, parents, tables)

    def sample(self, row_count: int, rng: Generator) -> Rows:
        """Draw `row_count` independent rows."""
        codes = np.zeros((len(self.arities), row_count), np.uint16)
        numbers: dict[int, FloatArray] = {}
        for child in self.order:
            draws = self.distributions[child].sample(Rows(codes, numbers), row_count, rng)
            codes[child] = draws.codes
            if draws.numbers is not None:
                numbers[child] = draws.numbers
        return Rows(codes, numbers)
