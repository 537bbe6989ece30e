"""Bayesian fits of given terms, with Laplace's approximation to their code length."""

import math
from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.regression.design import MAX_DEGREE, Design
from mdlstudy.regression.features import TermKey
from mdlstudy.regression.likelihoods import Likelihood, Linearization
from mdlstudy.regression.screening import sum_by_group
from mdlstudy.regression.stepwise import NO_VARIABLE, Selection, SelectionProblem, select_terms

_MAX_NEWTON_STEPS = 12
_MAX_STEP_HALVINGS = 6
_NEWTON_TOLERANCE = 0.1  # in nats
_REQUIRED_PRECISION_RATIO = 0.01  # of a required term's prior precision to the intercept's
_GROUP_PRECISIONS = 2.0 ** np.arange(-16, 12)


class Grouping(NamedTuple):
    """A random intercept for each state of a nominal feature."""

    feature: int
    precision: float  # of their prior


class Estimate(NamedTuple):
    """The posterior mode of a linear predictor."""

    terms: tuple[TermKey, ...]
    coefficients: FloatArray  # the intercept, then one for the standardized column of each term
    precision: float  # of the coefficients' shared prior
    grouping: Grouping | None
    group_effects: FloatArray
    predictions: FloatArray
    linearization: Linearization
    penalty: float  # minus the logarithm of the prior's density, relative to its peak
    log_determinant: float = 0.0  # of the posterior's precision over the prior's


class TermCosts(NamedTuple):
    """What selection charges, in nats. A term whose cost is NaN is kept."""

    term_costs: FloatArray
    parent_costs: FloatArray  # by the number of parents
    paid_parents: Collection[int]


class Solver:
    """Fits terms of `design` to `likelihood`."""

    def __init__(self, design: Design, likelihood: Likelihood) -> None:
        self.design = design
        self.likelihood = likelihood
        self._sample_size = design.sample.size if likelihood.has_unknown_variance else 0.0

    def fit_intercept(self) -> Estimate:
        """Fit the predictor without terms."""
        coefficients = np.array([self.likelihood.estimate_intercept()])
        predictions = np.full(len(self.likelihood.weights), coefficients[0])
        linearization = self.likelihood.linearize(predictions)
        precision = self.likelihood.intercept_precision
        penalty = precision * coefficients[0] ** 2 / 2
        log_determinant = math.log1p(linearization.curvatures.sum() / precision)
        return Estimate(
            (),
            coefficients,
            1.0,
            None,
            np.zeros(0),
            predictions,
            linearization,
            penalty,
            log_determinant,
        )

    def compute_variance(self, estimate: Estimate) -> float:
        """Compute the factor by which the linearization of `estimate` is not in nats."""
        if not self._sample_size:
            return 1.0
        return 2 * (estimate.linearization.nats + estimate.penalty) / self._sample_size

    def compute_nats(self, estimate: Estimate) -> tuple[float, float]:
        """Compute the nats of the data given the coefficients, and those of the coefficients."""
        variance = self.compute_variance(estimate)
        data_nats = estimate.linearization.nats / variance
        if self._sample_size:
            data_nats += self._sample_size / 2 * math.log(math.tau * variance)
        return data_nats, estimate.penalty / variance + estimate.log_determinant / 2

    def select(self, start: Estimate, pool: Sequence[TermKey], costs: TermCosts) -> Estimate | None:
        """Select among `pool`, whose first terms are those of `start`. None if they are best."""
        curvatures = self.likelihood.get_screening_curvatures(start.linearization)
        stepped = self._take_newton_step(start, pool, curvatures, costs)
        return None if stepped.terms == start.terms else self._converge(start, stepped)

    def refit(self, start: Estimate) -> Estimate:
        """Fit the terms and the grouping of `start` again, for this likelihood."""
        start = start._replace(linearization=self.likelihood.linearize(start.predictions))
        stepped = self._take_newton_step(start, start.terms, start.linearization.curvatures)
        return self._converge(start, stepped)

    def estimate_grouping(self, estimate: Estimate, feature: int) -> tuple[Grouping, float]:
        """Find the best random intercepts of `feature` for the residuals, with their gain."""
        groups = self.design.features[feature].segments[self.design.sample.rows]
        gradients, curvatures, nats = estimate.linearization
        state_count = self.design.features[feature].segment_count
        totals = np.bincount(groups, curvatures, state_count)
        sums = np.bincount(groups, gradients, state_count)
        if estimate.grouping and estimate.grouping.feature == feature:
            effects = estimate.group_effects
            nats += float(effects @ (sums + totals * effects / 2))
            sums += totals * effects
        precisions = _GROUP_PRECISIONS[:, np.newaxis]
        gains = (sums**2 / (totals + precisions)).sum(axis=1) / 2
        if self._sample_size:
            gains = -self._sample_size / 2 * np.log(np.maximum(1 - gains / nats, 1e-12))
        else:
            min_precision, _ = self.likelihood.precision_range
            gains[: _GROUP_PRECISIONS.searchsorted(min_precision)] = -np.inf
        gains -= np.log1p(totals / precisions).sum(axis=1) / 2
        return Grouping(feature, float(_GROUP_PRECISIONS[gains.argmax()])), float(gains.max())

    def _converge(self, start: Estimate, estimate: Estimate) -> Estimate:
        """Repeat Newton's steps from `estimate`, the result of a first step from `start`."""
        if self._sample_size:
            return estimate
        estimate = self._shorten_step(start, estimate)
        for _ in range(_MAX_NEWTON_STEPS):
            previous = estimate
            stepped = self._take_newton_step(previous, previous.terms, previous.linearization[1])
            estimate = self._shorten_step(previous, stepped)
            change = previous.linearization.nats - estimate.linearization.nats
            if abs(change) < _NEWTON_TOLERANCE:
                break
        return estimate

    def _shorten_step(self, start: Estimate, stepped: Estimate) -> Estimate:
        """Halve a step that overshoots, as one from a poor quadratic approximation may."""
        if not set(start.terms) <= set(stepped.terms):  # the fit is expected to be worse
            return stepped
        max_nats = start.linearization.nats + start.penalty + len(stepped.terms)
        for _ in range(_MAX_STEP_HALVINGS):
            if stepped.linearization.nats <= max_nats:
                break
            predictions = (start.predictions + stepped.predictions) / 2
            linearization = self.likelihood.linearize(predictions)
            # Only the predictions matter, since a step from them follows.
            stepped = stepped._replace(predictions=predictions, linearization=linearization)
        return stepped

    def _take_newton_step(
        self,
        start: Estimate,
        pool: Sequence[TermKey],
        curvatures: FloatArray,
        costs: TermCosts | None = None,
    ) -> Estimate:
        """Solve the least-squares problem at `start`. With `costs`, also select among `pool`."""
        # Each row is multiplied by the root of its curvature, so that the product is symmetric.
        columns = np.empty((len(pool) + 2, len(curvatures)))
        roots = np.sqrt(curvatures, out=columns[0])
        for index, term in enumerate(pool, start=1):
            np.multiply(self.design.get_column(term).values, roots, out=columns[index])
        residuals = start.linearization.gradients / roots
        columns[-1] = start.predictions * roots + residuals
        gram = columns @ columns.T
        if self._sample_size:  # adds the rounding variances
            gram[-1, -1] += 2 * start.linearization.nats - residuals @ residuals
        grouping = start.grouping
        if grouping:  # eliminates the random intercepts, whose own Gram matrix is diagonal
            feature = self.design.features[grouping.feature]
            groups = feature.segments[self.design.sample.rows]
            group_sums = np.zeros((len(columns), feature.segment_count))
            sum_by_group(columns, roots, groups, group_sums)
            group_precisions = group_sums[0] + grouping.precision
            gram -= (group_sums / group_precisions) @ group_sums.T

        problem, selection = self._create_problem(gram, pool, len(start.terms), costs)
        precision, log_determinant = select_terms(problem, selection, start.precision)
        is_selected = selection.is_selected
        coefficients = np.where(is_selected, selection.swept[-1, :-1], 0.0)
        predictions = coefficients @ columns[:-1] / roots
        prior_precisions = np.where(problem.fixed_precisions, problem.fixed_precisions, precision)
        penalty = prior_precisions @ coefficients**2 / 2
        group_effects = np.zeros(0)
        if grouping:
            group_effects = (group_sums[-1] - coefficients @ group_sums[:-1]) / group_precisions
            predictions += group_effects.take(groups)
            penalty += grouping.precision * (group_effects @ group_effects) / 2
            log_determinant += np.log(group_precisions / grouping.precision).sum()
        return Estimate(
            tuple(compress(pool, is_selected[1:].tolist())),
            coefficients[is_selected],
            precision,
            grouping,
            group_effects,
            predictions,
            self.likelihood.linearize(predictions),
            float(penalty),
            float(log_determinant),
        )

    def _create_problem(
        self,
        gram: FloatArray,
        pool: Sequence[TermKey],
        selected_count: int,
        costs: TermCosts | None,
    ) -> tuple[SelectionProblem, Selection]:
        """Create the input of `select_terms`, in which the intercept is the first term."""
        size = len(pool) + 1
        is_selected = np.arange(size) <= selected_count
        fixed_precisions = np.zeros(size)
        fixed_precisions[0] = self.likelihood.intercept_precision
        if required_terms := self.design.required_terms:
            is_required = np.array([False, *(term in required_terms for term in pool)])
            fixed_precisions[is_required] = fixed_precisions[0] * _REQUIRED_PRECISION_RATIO
        term_variables = np.full((size, MAX_DEGREE), NO_VARIABLE)
        term_costs = np.full(size, np.nan)
        parent_costs = np.zeros(1)
        use_counts = np.zeros(0, np.int64)
        if costs:
            term_variables[1:] = [self.design.get_padded_variables(term) for term in pool]
            term_costs[1:] = costs.term_costs
            parent_costs = costs.parent_costs
            use_counts = np.zeros(len(parent_costs), np.int64)
            use_counts[list(costs.paid_parents)] = 1
        problem = SelectionProblem(
            gram,
            fixed_precisions,
            np.isnan(term_costs) | (fixed_precisions > 0),
            term_costs,
            term_variables,
            parent_costs,
            self._sample_size,
            *self.likelihood.precision_range,
        )
        return problem, Selection(is_selected, use_counts, np.empty_like(gram), np.empty(size, int))
