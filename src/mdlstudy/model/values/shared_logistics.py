"""Log-probabilities of complete rows under many logistic families that share their factors."""

import math
from collections.abc import Sequence
from typing import TypeIs

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.predictor import Factor, Term
from mdlstudy.model.distributions.regression import CategoricalRegression, Regression

_CONSTANT = 0  # the index of the factor that is 1 in every row
_FACTOR_COUNT = 3  # of a term, which is padded with that one


def is_compilable(family: Regression) -> TypeIs[CategoricalRegression]:
    """Test whether `family` is logistic, with few enough factors in each term for the kernel."""
    return isinstance(family, CategoricalRegression) and all(
        len(term.factors) <= _FACTOR_COUNT
        for predictor in family.predictors
        for term in predictor.terms
    )


class SharedLogistics:
    """The dichotomies of `families`, as arrays of terms over their distinct factors."""

    def __init__(self, families: Sequence[CategoricalRegression]) -> None:
        index_by_factor: dict[Factor, int] = {}
        coefficients: list[float] = []
        factor_indices = []
        signs: list[int] = []  # for each dichotomy and class: 1, −1, or 0 if it has neither side
        dichotomies = []
        for family_index, family in enumerate(families):
            for negative_classes, positive_classes, predictor in family.logistic.dichotomies:
                first_term = len(coefficients)
                for coefficient, factors in (Term(predictor.intercept, ()), *predictor.terms):
                    indices = [
                        index_by_factor.setdefault(factor, len(index_by_factor) + 1)
                        for factor in factors
                    ]
                    coefficients.append(coefficient)
                    factor_indices.append(indices + [_CONSTANT] * (_FACTOR_COUNT - len(indices)))
                dichotomies.append(
                    (family_index, family.child, first_term, len(coefficients), len(signs))
                )
                signs += [
                    (index in positive_classes) - (index in negative_classes)
                    for index in range(family.logistic.class_count)
                ]
        self._family_count = len(families)
        self._factors = list(index_by_factor)
        self._coefficients = np.array(coefficients, np.float64)
        self._factor_indices = np.array(factor_indices, np.int64).reshape(-1, _FACTOR_COUNT)
        self._signs = np.array(signs, np.float64)
        self._dichotomies = np.array(dichotomies, np.int64).reshape(-1, 5)

    def compute_log_probs(self, rows: Rows) -> FloatArray:
        """Return ln P(child | parents) by family and row. No code may be `MISSING`."""
        codes = np.ascontiguousarray(rows.codes)
        row_count = codes.shape[1]
        factor_values = [np.ones(row_count), *(factor.evaluate(rows) for factor in self._factors)]
        log_probs = np.zeros((self._family_count, row_count))
        _add_dichotomies(
            codes,
            np.array(factor_values),
            self._dichotomies,
            self._coefficients,
            self._factor_indices,
            self._signs,
            np.empty(row_count),
            log_probs,
        )
        return log_probs


@kernel
def _add_dichotomies(
    codes: CodeArray,
    factor_values: FloatArray,
    dichotomies: IntArray,
    coefficients: FloatArray,
    factor_indices: IntArray,
    signs: FloatArray,
    log_odds: FloatArray,
    log_probs: FloatArray,
) -> None:
    for index in range(len(dichotomies)):
        family, child, first_term, end_term, first_sign = dichotomies[index]
        log_odds[:] = 0
        for term in range(first_term, end_term):
            coefficient = coefficients[term]
            first_values = factor_values[factor_indices[term, 0]]
            second_values = factor_values[factor_indices[term, 1]]
            third_values = factor_values[factor_indices[term, 2]]
            for row in range(len(log_odds)):
                product = first_values[row] * second_values[row] * third_values[row]
                log_odds[row] += coefficient * product
        for row in range(len(log_odds)):
            sign = signs[first_sign + codes[child, row]]
            if sign:
                margin = sign * log_odds[row]
                log_probs[family, row] += min(margin, 0.0) - math.log1p(math.exp(-abs(margin)))
