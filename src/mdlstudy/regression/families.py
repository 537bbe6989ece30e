"""Fitting one family as a regression, with its code length."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.model.distributions.logistic import Dichotomy, NestedLogistic
from mdlstudy.model.distributions.number import NumberRegression
from mdlstudy.model.distributions.regression import (
    CategoricalRegression,
    NumericRegression,
    Regression,
)
from mdlstudy.regression.design import Design, Sample
from mdlstudy.regression.likelihoods import (
    Likelihood,
    LocationLikelihood,
    LogisticLikelihood,
    SpreadLikelihood,
)
from mdlstudy.regression.mixtures import NoiseFit, compute_posterior_noise, fit_noise
from mdlstudy.regression.selection import (
    LN_2,
    PredictorFit,
    SelectionSettings,
    TermSelector,
    export_predictor,
)
from mdlstudy.regression.table import NumberResponse, RegressionTable, TransformedResponse

MAX_REGRESSION_STATES = 32  # a categorical child with more states is always a table

_TRANSFORM_NATS = 2.0  # for a transform other than the linear one
_REWEIGHTED_ROUNDS = 2


class RegressionFit(NamedTuple):
    """A family's distribution, and the bits of its terms, parameters and column."""

    regression: Regression
    bits: float  # without those that name the parents


class _Scatter(NamedTuple):
    """The distribution of the residuals around a location."""

    log_scale: PredictorFit
    noise: NoiseFit


def fit_regression(
    table: RegressionTable,
    child: int,
    candidates: Collection[int],
    parent_bits: FloatArray,
    settings: SelectionSettings,
    required: Collection[int] = (),
) -> RegressionFit:
    """Regress `child` on `required`, and on those `candidates` that pay `parent_bits`, by count."""
    return _FamilyFitter(table, child, candidates, parent_bits, settings, required).fit()


class _FamilyFitter:
    """Fits the predictors of a family in turn. A parent of one is free for the later ones."""

    def __init__(
        self,
        table: RegressionTable,
        child: int,
        candidates: Collection[int],
        parent_bits: FloatArray,
        settings: SelectionSettings,
        required: Collection[int],
    ) -> None:
        self._table = table
        self._child = child
        self._variables = {*candidates, *required}
        self._feature_indices = table.get_feature_indices(self._variables)
        self._parent_nats = parent_bits * LN_2
        self._settings = settings
        self._required = required
        self._parents = set(required)
        self._nats = 0.0

    def fit(self) -> RegressionFit:
        regression: Regression
        if response := self._table.number_responses.get(self._child):
            number = self._fit_number(response)
            gate = self._fit_classes()
            parents = tuple(sorted(self._parents))
            regression = NumericRegression(
                self._child, parents, response.variable, gate, response.spike, number
            )
        else:
            logistic = self._fit_classes()
            regression = CategoricalRegression(self._child, tuple(sorted(self._parents)), logistic)
        return RegressionFit(regression, self._nats / LN_2)

    def _create_selector(
        self, design: Design, likelihood: Likelihood, paid_parents: Collection[int] = ()
    ) -> TermSelector:
        parents = {*self._parents, *paid_parents}
        return TermSelector(design, likelihood, self._parent_nats, parents, self._settings)

    def _fit_classes(self) -> NestedLogistic:
        order = self._table.class_responses[self._child].order
        if len(order) == 1:
            return NestedLogistic(())
        sample = self._table.get_class_sample(self._child, self._variables)
        return NestedLogistic(tuple(self._split_classes(sample, order)))

    def _split_classes(self, sample: Sample, order: Sequence[int]) -> Iterator[Dichotomy]:
        """Split the classes in `order`, which are those of `sample`, nearest to half its weight."""
        response = self._table.class_responses[self._child]
        classes = response.classes[sample.rows]
        class_weights = np.bincount(classes, sample.weights, len(response.order))[list(order)]
        split = 1 + int(np.abs(class_weights.cumsum()[:-1] - sample.size / 2).argmin())
        is_positive_class = np.zeros(len(response.order), np.bool_)
        is_positive_class[list(order[split:])] = True
        outcomes = is_positive_class[classes]
        is_constant = outcomes.all() or not outcomes.any()
        design = Design(sample, [] if is_constant else self._feature_indices, self._required)
        selector = self._create_selector(design, LogisticLikelihood(sample.weights, outcomes))
        fit = selector.add_terms(selector.fit_main_terms())
        self._parents |= fit.parents
        self._nats += fit.data_nats + fit.model_nats
        yield Dichotomy(
            tuple(order[:split]), tuple(order[split:]), export_predictor(design, fit[0])
        )
        for branch, mask in ((order[:split], ~outcomes), (order[split:], outcomes)):
            if len(branch) > 1:
                yield from self._split_classes(sample.select(mask), branch)

    def _fit_number(self, response: NumberResponse) -> NumberRegression:
        design = Design(response.sample, self._feature_indices, self._required)
        spread_design = Design(response.sample, self._feature_indices, ())
        target, location = self._fit_location(design, response)
        scatter = self._fit_scatter(spread_design, target, location, None)
        if scatter.log_scale.estimate.terms or len(scatter.noise.noise.weights) > 1:
            location = self._refit_location(design, target, location, scatter)
            scatter = self._fit_scatter(spread_design, target, location, scatter)
        log_scales = scatter.log_scale.estimate.predictions
        number = NumberRegression(
            response.grid,
            target.transform,
            export_predictor(design, location.estimate),
            export_predictor(spread_design, scatter.log_scale.estimate),
            (float(log_scales.min()), float(log_scales.max())),
            scatter.noise.noise,
        )
        half_width = response.grid.resolution / 2
        log_probs = number.compute_log_probs(
            response.numbers - half_width,
            response.numbers + half_width,
            location.estimate.predictions,
            np.exp(log_scales),
        )
        self._parents |= scatter.log_scale.parents
        self._nats += location.model_nats + scatter.log_scale.model_nats + scatter.noise.model_nats
        self._nats -= float(response.sample.weights @ log_probs)
        return number

    def _fit_location(
        self, design: Design, response: NumberResponse
    ) -> tuple[TransformedResponse, PredictorFit]:
        """Choose the transform by the main terms, and then add the other terms."""
        weights = design.sample.weights
        candidates = []
        for index, target in enumerate(response.transformed):
            likelihood = LocationLikelihood(
                weights, target.midpoints, weights, target.rounding_variances
            )
            selector = self._create_selector(design, likelihood)
            fit = selector.fit_main_terms()
            nats = fit.total_nats - target.log_width_sum + (_TRANSFORM_NATS if index else 0)
            candidates.append((nats, target, selector, fit))
        _, target, selector, fit = min(candidates, key=lambda candidate: candidate[0])
        return target, selector.add_terms(fit)

    def _refit_location(
        self, design: Design, target: TransformedResponse, location: PredictorFit, scatter: _Scatter
    ) -> PredictorFit:
        """Select the terms again, with each row weighted by its precision under `scatter`."""
        scales = np.exp(scatter.log_scale.estimate.predictions)
        residuals = (target.midpoints - location.estimate.predictions) / scales
        noise_means, noise_precisions = compute_posterior_noise(scatter.noise.noise, residuals)
        weights = design.sample.weights
        precisions = weights * noise_precisions / scales**2
        precisions *= design.sample.size / precisions.sum()  # keeps the meaning of the prior
        likelihood = LocationLikelihood(
            weights, target.midpoints - scales * noise_means, precisions, target.rounding_variances
        )
        spread_parents = design.get_variables(scatter.log_scale.estimate.terms)
        selector = self._create_selector(design, likelihood, spread_parents)
        return selector.add_terms(selector.refit(location.estimate), _REWEIGHTED_ROUNDS)

    def _fit_scatter(
        self,
        design: Design,
        target: TransformedResponse,
        location: PredictorFit,
        start: _Scatter | None,
    ) -> _Scatter:
        weights = design.sample.weights
        residuals = target.midpoints - location.estimate.predictions
        likelihood = SpreadLikelihood(weights, residuals**2 + target.rounding_variances)
        location_parents = design.get_variables(location.estimate.terms)
        if grouping := location.estimate.grouping:
            location_parents.add(design.features[grouping.feature].variable)
        selector = self._create_selector(design, likelihood, location_parents)
        if start and start.log_scale.estimate.terms:
            log_scale = selector.refit(start.log_scale.estimate)
        else:
            log_scale = selector.fit_main_terms()
        scales = np.exp(log_scale.estimate.predictions)
        noise = fit_noise(residuals / scales, target.rounding_variances / scales**2, weights)
        return _Scatter(log_scale, noise)
