"""Greedy selection of the terms of one linear predictor, each of which must pay for its name."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.model.distributions.predictor import LinearPredictor, StateFactor, Term
from mdlstudy.regression.design import Design
from mdlstudy.regression.features import MAX_MAIN_STATES, NominalFeature, TermKey
from mdlstudy.regression.least_squares import Estimate, Solver, TermCosts
from mdlstudy.regression.likelihoods import Likelihood
from mdlstudy.regression.proposals import (
    MAX_POOLED_MAIN_TERMS,
    Residuals,
    propose_products,
    propose_single_terms,
)

LN_2 = math.log(2)

_PRECISION_BITS = 1.5  # for the scale of a prior, which the data fix only roughly


@dataclass(frozen=True)
class SelectionSettings:
    """How far the terms are searched."""

    max_rounds: int = 4  # of proposing hinges, steps and products; 0 gives linear terms only
    name_weight: float = 1.0  # multiplies the bits that name terms and parents


class PredictorFit(NamedTuple):
    """A fitted linear predictor, with the parts of its code length in nats."""

    estimate: Estimate
    parents: set[int]  # those of this predictor, and those that the family had before
    data_nats: float
    model_nats: float  # the names and the coefficients of the terms
    total_nats: float  # also names the parents


class TermSelector:
    """Chooses the terms of `design` for `likelihood`. The family has already named `paid_parents`.

    `parent_nats` gives the cost of a parent set by its size.
    """

    def __init__(
        self,
        design: Design,
        likelihood: Likelihood,
        parent_nats: FloatArray,
        paid_parents: Collection[int],
        settings: SelectionSettings,
    ) -> None:
        self._design = design
        self._likelihood = likelihood
        self._solver = Solver(design, likelihood)
        self._parent_nats = parent_nats * settings.name_weight
        self._paid_parents = {*paid_parents, *design.required_variables}
        self._settings = settings

    def fit_main_terms(self) -> PredictorFit:
        """Select among the linear terms and the indicators."""
        estimate = self._solver.fit_intercept()
        if self._design.required_terms:
            estimate = self._solver.refit(estimate._replace(terms=(*self._design.required_terms,)))
        fit = self._describe(estimate)
        if len(self._design.main_terms) <= MAX_POOLED_MAIN_TERMS:
            return self._select(fit, [])
        while True:
            residuals = self._get_residuals(fit.estimate)
            terms, _ = propose_single_terms(self._design, residuals, len(fit.estimate.terms), True)
            previous_fit = fit
            fit = self._select(fit, terms)
            if len(fit.estimate.terms) <= 1.25 * len(previous_fit.estimate.terms) + 3:
                return fit

    def refit(self, estimate: Estimate) -> PredictorFit:
        """Start from the terms of `estimate`, which had another likelihood, and select again."""
        return self._select(self._describe(self._solver.refit(estimate)), [])

    def add_terms(self, fit: PredictorFit, max_rounds: int | None = None) -> PredictorFit:
        """Improve on `fit` with random intercepts, hinges, steps and products."""
        if not self._design.feature_indices:
            return fit
        fit = self._add_grouping(fit)
        failure_count = 0
        for round_index in range(min(self._settings.max_rounds, max_rounds or 1000)):
            previous_fit = fit
            fit = self._select(fit, self._propose_terms(fit.estimate, round_index))
            failure_count = failure_count + 1 if fit is previous_fit else 0
            # With many terms, the next round tries other multipliers.
            if failure_count > len(fit.estimate.terms) // 8:
                break
        return fit

    def _propose_terms(self, estimate: Estimate, round_index: int) -> list[TermKey]:
        residuals = self._get_residuals(estimate)
        terms, features = propose_single_terms(self._design, residuals, len(estimate.terms), False)
        ranks = np.argsort(-np.abs(estimate.coefficients[1:]), kind="stable").tolist()
        ranked_terms = [estimate.terms[index] for index in ranks]
        return terms + propose_products(
            self._design, residuals, ranked_terms, features, round_index
        )

    def _add_grouping(self, fit: PredictorFit) -> PredictorFit:
        """Try random intercepts for the most promising feature that has many states."""
        candidates = [
            self._solver.estimate_grouping(fit.estimate, index)
            for index in self._design.feature_indices
            if isinstance(feature := self._design.features[index], NominalFeature)
            and len(feature.states) > MAX_MAIN_STATES
        ]
        if not candidates:
            return fit
        grouping, gain = max(candidates, key=lambda candidate: candidate[1])
        if gain <= _PRECISION_BITS:
            return fit
        estimate = self._solver.refit(fit.estimate._replace(grouping=grouping))
        grouping, _ = self._solver.estimate_grouping(estimate, grouping.feature)
        grouped_fit = self.refit(estimate._replace(grouping=grouping))
        return min(fit, grouped_fit, key=lambda candidate: candidate.total_nats)

    def _select(self, fit: PredictorFit, proposals: Sequence[TermKey]) -> PredictorFit:
        """Select among the terms of `fit`, the main terms and `proposals`. Return the best."""
        pool = [*fit.estimate.terms, *proposals]
        if len(self._design.main_terms) <= MAX_POOLED_MAIN_TERMS:
            pool += self._design.main_terms
        pool = list(dict.fromkeys(pool))
        if not pool:
            return fit
        # Wald's statistic can be small for an essential term, so only a refit confirms a removal.
        is_exact = self._likelihood.has_unknown_variance
        costs = self._get_costs(fit, pool, locked_count=0 if is_exact else len(fit.estimate.terms))
        estimate = self._solver.select(fit.estimate, pool, costs)
        candidates = [fit]
        if estimate:
            candidates.append(self._describe(estimate))
        if estimate and not is_exact:
            costs = self._get_costs(candidates[-1], estimate.terms, locked_count=0)
            if pruned := self._solver.select(estimate, estimate.terms, costs):
                candidates.append(self._describe(pruned))
        return min(candidates, key=lambda candidate: candidate.total_nats)

    def _get_costs(
        self, fit: PredictorFit, pool: Sequence[TermKey], locked_count: int
    ) -> TermCosts:
        estimate = fit.estimate
        term_bits = self._design.estimate_term_bits(pool, estimate.terms, len(fit.parents) + 1)
        term_nats = np.multiply(term_bits, LN_2 * self._settings.name_weight)
        term_nats[:locked_count] = np.nan
        paid_parents = self._paid_parents | self._get_group_variables(estimate)
        return TermCosts(term_nats, self._parent_nats, paid_parents)

    def _get_residuals(self, estimate: Estimate) -> Residuals:
        variance = self._solver.compute_variance(estimate)
        curvatures = self._likelihood.get_screening_curvatures(estimate.linearization)
        return Residuals(estimate.linearization.gradients / variance, curvatures / variance)

    def _get_group_variables(self, estimate: Estimate) -> set[int]:
        if not estimate.grouping:
            return set()
        return {self._design.features[estimate.grouping.feature].variable}

    def _describe(self, estimate: Estimate) -> PredictorFit:
        parents = self._paid_parents | self._design.get_variables(estimate.terms)
        parents |= self._get_group_variables(estimate)
        name_bits = 0.0
        if estimate.terms:
            name_bits = self._design.compute_name_bits(estimate.terms, parents) + _PRECISION_BITS
        if estimate.grouping:
            name_bits += math.log2(len(parents)) + _PRECISION_BITS
        data_nats, model_nats = self._solver.compute_nats(estimate)
        model_nats += name_bits * LN_2 * self._settings.name_weight
        total_nats = data_nats + model_nats + self._parent_nats[len(parents)]
        return PredictorFit(estimate, parents, data_nats, model_nats, total_nats)


def export_predictor(design: Design, estimate: Estimate) -> LinearPredictor:
    """Convert `estimate` to the form that a model stores, whose terms are not standardized."""
    intercept, *coefficients = estimate.coefficients.tolist()
    terms = []
    for term, coefficient in zip(estimate.terms, coefficients, strict=True):
        _, mean, scale = design.get_column(term)
        factors = tuple(design.features[basis.feature].to_factor(basis) for basis in term)
        terms.append(Term(coefficient / scale, factors))
        intercept -= coefficient / scale * mean
    if estimate.grouping:
        variable = design.features[estimate.grouping.feature].variable
        terms.append(Term(1.0, (StateFactor(variable, tuple(estimate.group_effects.tolist())),)))
    return LinearPredictor(intercept, tuple(terms))
