"""Draws of a network's parameters, as one network in which a last variable selects the draw.

Inference works on many rows at once, so one call with a row for each draw answers for all.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.data.sparse_counts import SparseCounts
from mdlstudy.inference.compact_tables import SparseTable
from mdlstudy.model.distributions.categorical import CategoricalDistribution
from mdlstudy.model.distributions.logistic import NestedLogistic
from mdlstudy.model.distributions.predictor import LinearPredictor, StateFactor, Term
from mdlstudy.model.distributions.regression import (
    CategoricalRegression,
    NumericRegression,
    Regression,
)
from mdlstudy.model.distributions.sparse import SparseDistribution
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import DecisionTree, TreeDistribution
from mdlstudy.model.distributions.uncertainty import PredictorUncertainty, get_group_factor
from mdlstudy.model.values.factorization import Factorization, Family
from mdlstudy.model.values.tables import tabulate_regression

_MIN_WEIGHT = 1e-30  # a gamma variate with a small shape underflows
_MAX_BATCH_CELLS = 1 << 21
_MAX_SPARSE_BATCH_SIZE = 8  # the draws of a batch share a sparse table's pseudocounts


@dataclass(frozen=True, slots=True)
class _DrawnGroupFactor(StateFactor):
    """Random intercepts, whose `drawn_values` have a row for each state of `selector`."""

    selector: int
    drawn_values: FloatArray

    def evaluate(self, rows: Rows) -> FloatArray:
        return self.drawn_values[rows.codes[self.selector], rows.codes[self.variable]]


def choose_batch_size(network: Factorization, children: Collection[int]) -> int:
    """Choose how many draws of the families of `children` one network may hold."""
    cell_count = 1
    max_size = _MAX_BATCH_CELLS
    for child in children:
        family = network.families[child]
        if isinstance(family, SparseDistribution):
            cell_count += len(family.table.counts.cells)
            max_size = _MAX_SPARSE_BATCH_SIZE
        elif isinstance(family, CategoricalDistribution):
            cell_count += family.probabilities.size
    return min(max(_MAX_BATCH_CELLS // cell_count, 1), max_size)


def draw_parameters(
    network: Factorization, children: Collection[int], draw_count: int, rng: Generator
) -> Factorization:
    """Return `network` with `draw_count` draws of the families of `children`."""
    sampler = _ParameterSampler(len(network.arities), draw_count, rng)
    arities = (*network.arities, draw_count)
    families = list(network.families)
    for child in children:
        family = sampler.draw_family(families[child])
        if isinstance(family, CategoricalRegression) and network.has_table[child]:
            # With its new parent, it would be too large for variable elimination to convert.
            family = TableDistribution(child, family.parents, tabulate_regression(family, arities))
        families[child] = family
    families.append(TableDistribution(len(families), (), np.full((1, draw_count), 1 / draw_count)))
    return Factorization(arities, families, network.marginals)


def draw_probabilities(
    probabilities: FloatArray, row_counts: FloatArray, draw_count: int, rng: Generator
) -> FloatArray:
    """Stack `draw_count` Dirichlet draws of a table whose vectors stand for `row_counts`."""
    # The prior is worth one row, so that a context without rows can have any distribution.
    shapes = row_counts[:, np.newaxis] * probabilities + 1 / probabilities.shape[1]
    weights = _draw_gamma(np.tile(shapes, (draw_count, 1)), rng)
    return weights / weights.sum(axis=1, keepdims=True)


def _draw_gamma(shapes: FloatArray, rng: Generator) -> FloatArray:
    return rng.standard_gamma(shapes).clip(min=_MIN_WEIGHT)


class _ParameterSampler:
    """Gives a family the first parent `selector`, which has `draw_count` states."""

    def __init__(self, selector: int, draw_count: int, rng: Generator) -> None:
        self._selector = selector
        self._draw_count = draw_count
        self._rng = rng

    def draw_family(self, family: Family) -> Family:
        parents = (self._selector, *family.parents)
        if isinstance(family, Regression):
            if not family.uncertainties:
                return family
            return replace(self._draw_regression(family), parents=parents)
        if isinstance(family, SparseDistribution):
            return SparseDistribution(family.child, parents, self._draw_sparse(family.table))
        if family.row_counts is None:
            return family
        assert isinstance(family, CategoricalDistribution)
        probabilities = draw_probabilities(
            family.probabilities, family.row_counts, self._draw_count, self._rng
        )
        if not isinstance(family, TreeDistribution):
            return TableDistribution(family.child, parents, probabilities)
        splits = tuple(split + (split >= 0) for split in family.tree.splits)
        tree_arities = (self._draw_count, *family.tree.parent_arities)
        tree = DecisionTree(tree_arities, (0, *splits * self._draw_count))
        return TreeDistribution(family.child, parents, tree, probabilities)

    def _draw_sparse(self, table: SparseTable) -> SparseTable:
        counts = table.counts
        offsets = np.arange(self._draw_count)[:, np.newaxis] * np.prod(counts.shape)
        values = _draw_gamma(np.tile(counts.values, self._draw_count), self._rng)
        shape = (self._draw_count, *counts.shape)
        drawn_counts = SparseCounts(shape, (offsets + counts.cells).ravel(), values)
        return SparseTable(drawn_counts, _draw_gamma(table.pseudocounts, self._rng))

    def _draw_regression(self, family: Regression) -> Regression:
        pairs = zip(family.predictors, family.uncertainties, strict=True)
        predictors = [*starmap(self._draw_predictor, pairs)]
        if isinstance(family, CategoricalRegression):
            return replace(family, logistic=_replace_log_odds(family.logistic, predictors))
        assert isinstance(family, NumericRegression)
        *log_odds, location, log_scale = predictors
        number = replace(family.number, location=location, log_scale=log_scale)
        if not family.number.log_scale.terms:  # its range is one point, which would undo the draws
            number = replace(number, log_scale_range=(-np.inf, np.inf))
        return replace(family, gate=_replace_log_odds(family.gate, log_odds), number=number)

    def _draw_predictor(
        self, predictor: LinearPredictor, uncertainty: PredictorUncertainty
    ) -> LinearPredictor:
        factor, group_deviations = uncertainty
        terms = [Term(predictor.intercept, ()), *predictor.terms]
        errors = factor @ self._rng.standard_normal((len(factor), self._draw_count))
        for index, term_errors in enumerate(errors):
            coefficient, factors = terms[index]
            coefficients = StateFactor(self._selector, tuple((coefficient + term_errors).tolist()))
            terms[index] = Term(1.0, (coefficients, *factors))
        if group_deviations is not None:
            group = get_group_factor(predictor)
            assert group
            shape = (self._draw_count, len(group.values))
            values = self._rng.normal(group.values, group_deviations, shape)
            drawn_group = _DrawnGroupFactor(group.variable, group.values, self._selector, values)
            terms[-1] = Term(1.0, (drawn_group,))
        return LinearPredictor(0.0, tuple(terms))


def _replace_log_odds(logistic: NestedLogistic, log_odds: list[LinearPredictor]) -> NestedLogistic:
    pairs = zip(logistic.dichotomies, log_odds, strict=True)
    return NestedLogistic(tuple(choice._replace(log_odds=value) for choice, value in pairs))
