"""The candidate terms for one round of selection, chosen by screening the current residuals."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.regression.design import MAX_DEGREE, Design
from mdlstudy.regression.features import (
    Basis,
    BasisKind,
    NominalFeature,
    OrderedFeature,
    TermKey,
)
from mdlstudy.regression.screening import (
    MOMENT_COUNT,
    screen_nominal_feature,
    screen_ordered_feature,
)

MAX_POOLED_MAIN_TERMS = 32  # with more, only those that screening favours are candidates

_MAX_MULTIPLIERS = 8
_MAX_PRODUCT_FEATURES = 16
_MAX_PROPOSALS = 8
# The least gain of a proposal, in nats. Screening understates a gain, so these are below the costs.
_MIN_MAIN_GAIN = 0.5
_MIN_BASIS_GAIN = 4.0
_MIN_PRODUCT_GAIN = 4.0

_MIRROR_KINDS = {
    BasisKind.RISING_HINGE: BasisKind.FALLING_HINGE,
    BasisKind.FALLING_HINGE: BasisKind.RISING_HINGE,
    BasisKind.STEP_ABOVE: BasisKind.STEP_BELOW,
    BasisKind.STEP_BELOW: BasisKind.STEP_ABOVE,
}


class Residuals(NamedTuple):
    """A fit's gradients and curvatures by row, in nats."""

    gradients: FloatArray
    curvatures: FloatArray


class _Proposal(NamedTuple):
    gain: float  # in nats, above the least that is worth trying
    feature: int
    terms: list[TermKey]


def propose_single_terms(
    design: Design, residuals: Residuals, term_count: int, is_linear: bool
) -> tuple[list[TermKey], list[int]]:
    """Propose terms of one basis, to join `term_count` others. Also rank the features."""
    proposals = sorted(
        _screen(design, residuals, [()], design.feature_indices), key=lambda item: -item.gain
    )
    promising = [proposal for proposal in proposals if proposal.gain > 0]
    main_terms = [item.terms[0] for item in promising if item.terms[0] in design.main_terms]
    terms = main_terms[: max(MAX_POOLED_MAIN_TERMS, term_count)]
    if not is_linear:
        others = [item for item in promising if item.terms[0] not in design.main_terms]
        terms += [term for proposal in others[:_MAX_PROPOSALS] for term in proposal.terms]
    return terms, list(dict.fromkeys(proposal.feature for proposal in proposals))


def propose_products(
    design: Design,
    residuals: Residuals,
    ranked_terms: Sequence[TermKey],
    ranked_features: Sequence[int],
    round_index: int,
) -> list[TermKey]:
    """Propose products of a basis and one of `ranked_terms`, which are the current ones."""
    used_features = [basis.feature for term in ranked_terms for basis in term]
    features = list(dict.fromkeys([*used_features, *ranked_features]))[:_MAX_PRODUCT_FEATURES]
    multipliers = _list_multipliers(design, ranked_terms, features)
    if len(multipliers) > _MAX_MULTIPLIERS:  # the others take turns
        batch_count = -(-len(multipliers) // _MAX_MULTIPLIERS)
        start = round_index % batch_count * _MAX_MULTIPLIERS
        multipliers = multipliers[start : start + _MAX_MULTIPLIERS]
    if not multipliers:
        return []
    proposals = [
        item for item in _screen(design, residuals, multipliers, features) if item.gain > 0
    ]
    proposals.sort(key=lambda item: -item.gain)
    return [term for proposal in proposals[:_MAX_PROPOSALS] for term in proposal.terms]


def _list_multipliers(
    design: Design, ranked_terms: Sequence[TermKey], features: Collection[int]
) -> list[TermKey]:
    """List the terms that may get another factor, with their complements. Main terms fill up."""
    multipliers: dict[TermKey, None] = {}
    for term in ranked_terms:
        if len(term) < MAX_DEGREE:
            multipliers[term] = None
        if len(term) == 1:
            multipliers |= dict.fromkeys((basis,) for basis in _list_complements(design, term[0]))
    for term in design.main_terms:
        if len(multipliers) < _MAX_MULTIPLIERS // 2 and term[0].feature in features:
            multipliers[term] = None
    return list(multipliers)


def _list_complements(design: Design, basis: Basis) -> list[Basis]:
    """Return the basis that is nonzero exactly where `basis` is zero, if there is one."""
    if basis.kind in _MIRROR_KINDS:
        return [basis._replace(kind=_MIRROR_KINDS[BasisKind(basis.kind)])]
    if basis.kind == BasisKind.INDICATOR and design.features[basis.feature].segment_count == 2:
        return [basis._replace(position=1 - basis.position)]
    return []


def _screen(
    design: Design, residuals: Residuals, multipliers: Sequence[TermKey], features: Sequence[int]
) -> Iterator[_Proposal]:
    """Yield the best bases of `features` times each multiplier. `()` is the constant."""
    gradients = residuals.gradients[np.newaxis]
    weights = residuals.curvatures[np.newaxis]
    if multipliers != [()]:
        multiplier_values = np.array([design.sample.evaluate(term) for term in multipliers])
        gradients = gradients * multiplier_values
        weights = weights * multiplier_values**2
    for index in features:
        feature = design.features[index]
        if isinstance(feature, NominalFeature):
            yield from _screen_states(design, index, feature, multipliers, gradients, weights)
        else:
            yield from _screen_ramps(design, index, feature, multipliers, gradients, weights)


def _screen_states(
    design: Design,
    index: int,
    feature: NominalFeature,
    multipliers: Sequence[TermKey],
    gradients: FloatArray,
    weights: FloatArray,
) -> Iterator[_Proposal]:
    moments = np.empty((feature.segment_count, 2))
    reductions = np.empty((len(multipliers), feature.segment_count))
    segments = feature.segments[design.sample.rows]
    screen_nominal_feature(gradients, weights, segments, moments, reductions)
    if multipliers == [()] and feature.main_bases:
        for kind, state in feature.main_bases:
            gain = reductions[0, state] / 2 - _MIN_MAIN_GAIN
            yield _Proposal(gain, index, [(Basis(index, kind, state),)])
        return
    for multiplier, state_reductions in zip(multipliers, reductions.tolist(), strict=True):
        reduction = max(state_reductions)
        gain = reduction / 2 - _MIN_PRODUCT_GAIN
        if gain > 0 or not multiplier:
            basis = Basis(index, BasisKind.INDICATOR, state_reductions.index(reduction))
            yield _Proposal(gain, index, _multiply(design, multiplier, basis))


def _screen_ramps(
    design: Design,
    index: int,
    feature: OrderedFeature,
    multipliers: Sequence[TermKey],
    gradients: FloatArray,
    weights: FloatArray,
) -> Iterator[_Proposal]:
    rows = design.sample.rows
    moments = np.empty((feature.segment_count, MOMENT_COUNT))
    reductions = np.empty((len(multipliers), 2))
    choices = np.zeros((len(multipliers), 2), np.int64)
    screen_ordered_feature(
        gradients,
        weights,
        feature.values[rows],
        feature.segments[rows],
        feature.knots,
        moments,
        reductions,
        choices,
    )
    results = zip(multipliers, (reductions / 2).tolist(), choices.tolist(), strict=True)
    for multiplier, (linear_gain, extra_gain), (kind, position) in results:
        min_gain = _MIN_PRODUCT_GAIN if multiplier else _MIN_MAIN_GAIN
        total_gain = linear_gain + extra_gain - min_gain - _MIN_BASIS_GAIN
        if multiplier and linear_gain <= min_gain and total_gain <= 0:
            continue
        linear_terms = _multiply(design, multiplier, Basis(index, BasisKind.LINEAR))
        yield _Proposal(linear_gain - min_gain, index, linear_terms)
        if extra_gain and total_gain > 0:
            basis = Basis(index, kind, position)
            if 2 * position + 1 < len(feature.knots):  # starts from the tail, whatever the sign
                (basis,) = _list_complements(design, basis)
            terms = _multiply(design, multiplier, basis)
            yield _Proposal(total_gain, index, [*terms, linear_terms[0]])


def _multiply(design: Design, multiplier: TermKey, basis: Basis) -> list[TermKey]:
    """List `multiplier` times `basis` and times its complement, and `multiplier` itself."""
    bases = [basis, *_list_complements(design, basis)]
    if not multiplier:  # only the two hinges are not collinear
        is_hinge = basis.kind in (BasisKind.RISING_HINGE, BasisKind.FALLING_HINGE)
        return [(basis,) for basis in bases[: 2 if is_hinge else 1]]
    return [*(tuple(sorted((*multiplier, basis))) for basis in bases), multiplier]
