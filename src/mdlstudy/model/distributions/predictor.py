"""Linear predictors: sums of terms, each a product of functions of one variable."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.transform import PowerTransform


@dataclass(frozen=True, slots=True)
class StateFactor:
    """A value for each state of `variable`, such as the indicator of one state."""

    variable: int
    values: tuple[float, ...]

    def evaluate(self, rows: Rows) -> FloatArray:
        """Return the factor's value in each of `rows`."""
        return np.take(self.values, rows.codes[self.variable])


@dataclass(frozen=True, slots=True)
class RampFactor:
    """clip(`transform`(x), `lower`, `upper`) − `origin`: a line, a hinge or a step in a number x.

    It is constant far outside the training range, so that no prediction grows without bound.
    """

    variable: int
    transform: PowerTransform
    lower: float
    upper: float
    origin: float
    label_value: float  # replaces `transform`(x) where the cell is a label

    def evaluate(self, rows: Rows) -> FloatArray:
        """Return the factor's value in each of `rows`."""
        transformed = self.transform.apply(rows.numbers[self.variable])
        transformed = np.where(np.isnan(transformed), self.label_value, transformed)
        return transformed.clip(self.lower, self.upper) - self.origin


type Factor = StateFactor | RampFactor


class Term(NamedTuple):
    """`coefficient` times the product of `factors`."""

    coefficient: float
    factors: tuple[Factor, ...]


@dataclass(frozen=True)
class LinearPredictor:
    """`intercept` plus the sum of `terms`."""

    intercept: float
    terms: tuple[Term, ...] = ()

    @property
    def variables(self) -> set[int]:
        """The variables that the terms read."""
        return {factor.variable for term in self.terms for factor in term.factors}

    @property
    def parameter_count(self) -> int:
        """The number of coefficients, with the intercept."""
        return 1 + len(self.terms)

    def evaluate(self, rows: Rows) -> FloatArray:
        """Return the value in each of `rows`. Without terms, it is an array of no dimensions."""
        total = np.asarray(self.intercept)
        for coefficient, factors in self.terms:
            factor_values = (factor.evaluate(rows) for factor in factors)
            total = total + reduce(np.multiply, factor_values, np.asarray(coefficient))
        return total
