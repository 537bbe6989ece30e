"""95% intervals of an answer, from the answers under draws of the parameters."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.categorical import CategoricalDistribution
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.scenarios.answering import QueryResult
from mdlstudy.model.scenarios.parameter_draws import (
    choose_batch_size,
    draw_parameters,
    draw_probabilities,
)
from mdlstudy.model.scenarios.support import estimate_support
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.inference import compute_posteriors, needs_sampling
from mdlstudy.model.values.mixture import Mixture
from mdlstudy.model.values.question import Question, Summary
from mdlstudy.model.values.subproblem import isolate_subproblem

_LEVELS = (0.025, 0.975)
_EXACT_DRAW_COUNT = 500
_SAMPLED_DRAW_COUNT = 150
_MIN_DRAW_COUNT = 100  # for tables so large that more draws would take many seconds
_MAX_BATCH_COUNT = 4
_PARTICLE_COUNT = 512
_MIN_SIGNAL_FRACTION = 0.1  # of the variance of sampled draws; less cannot be told from noise
_RNG_KEY = 1 << 20  # distinct from the keys of the particles


class CredibleIntervals(NamedTuple):
    """Bounds on each configuration's probability, followed by those on the mean or NaN."""

    low: FloatArray
    high: FloatArray


def compute_intervals(model: EncodedModel, result: QueryResult) -> CredibleIntervals | None:
    """Compute the intervals of `result`, a query of `model`, if that has uncertain parameters."""
    scenario, question, answer = result
    learned_network = model.interval_network
    network = scenario.joint_model.interval_network
    estimate = _list_values(answer.estimate)[0]
    if not (learned_network and network) or len(estimate) - 1 > limits.MAX_INTERVAL_STATES:
        return None
    cells = scenario.cells
    network_estimate = estimate
    if network is not scenario.joint_model.mixture.networks[0]:
        network_answer = compute_posteriors(Mixture([network], [1.0]), cells, question)
        network_estimate = _list_values(network_answer.estimate)[0]
    draws = _draw_answers(network, cells, question, network_estimate)
    low, high = np.quantile(draws, _LEVELS, axis=0)
    # An average's answer differs from its best network's, and the interval spans both.
    shifts = estimate - network_estimate
    low = np.minimum(low + shifts.clip(max=0), estimate)
    high = np.maximum(high + shifts.clip(min=0), estimate)
    support = estimate_support(learned_network, cells, question.targets, question.seed)
    if support is not None:  # few rows cannot show that an edge or an interaction is absent
        direct_low, direct_high = _compute_direct_bounds(answer.estimate, support, question.seed)
        low = np.minimum(low, direct_low)
        high = np.maximum(high, direct_high)
    low[:-1] = low[:-1].clip(min=0)
    high[:-1] = high[:-1].clip(max=1)
    return CredibleIntervals(low, high)


def _compute_direct_bounds(summary: Summary, row_count: float, seed: int) -> FloatArray:
    """Compute the bounds that `summary` would have as the plain tally of `row_count` rows."""
    rng = create_rng(seed, _RNG_KEY + 1)
    draws = draw_probabilities(summary.probabilities, np.full(1, row_count), _EXACT_DRAW_COUNT, rng)
    margin = np.ptp(summary.quantiles[0]) / 2 / np.sqrt(row_count + 1)  # they span 95% of values
    mean_bounds = summary.means + np.array([-margin, margin])
    return np.column_stack([np.quantile(draws, _LEVELS, axis=0), mean_bounds])


def _list_values(summary: Summary) -> FloatArray:
    """Return each row's probabilities, followed by its mean."""
    return np.column_stack([summary.probabilities, summary.means])


def _draw_answers(
    network: Factorization, cells: Rows, question: Question, estimate: FloatArray
) -> FloatArray:
    """Return the values of `_list_values` under each draw of the parameters."""
    question = question._replace(particle_count=_PARTICLE_COUNT, min_replicates=1, max_replicates=1)
    rng = create_rng(question.seed, _RNG_KEY)
    subproblem = isolate_subproblem(network, cells, question.targets, is_relative=True)
    children = subproblem.list_active_families()
    probe = Mixture([draw_parameters(network, children, 1, rng)], [1.0])
    is_sampled = needs_sampling(probe, _repeat_for_draws(cells, 1), question)
    draw_count = _SAMPLED_DRAW_COUNT if is_sampled else _EXACT_DRAW_COUNT
    batch_size = choose_batch_size(network, children)
    draw_count = min(draw_count, max(_MIN_DRAW_COUNT, _MAX_BATCH_COUNT * batch_size))
    seeds = rng.integers(1 << 32, size=2 if is_sampled else 1).tolist()
    batches = []
    for start in range(0, draw_count, batch_size):
        size = min(batch_size, draw_count - start)
        mixture = Mixture([draw_parameters(network, children, size, rng)], [1.0])
        rows = _repeat_for_draws(cells, size)
        answers = (compute_posteriors(mixture, rows, question._replace(seed=key)) for key in seeds)
        batches.append([_list_values(answer.estimate) for answer in answers])
        checkpoint((start + size) / draw_count)
    replicates = np.concatenate(batches, axis=1)
    draws = _remove_sampling_noise(replicates, estimate) if is_sampled else replicates[0]
    draws[:, -1] += _draw_within_bin_errors(network, question, draws[:, :-1], rng)
    return draws


def _repeat_for_draws(cells: Rows, draw_count: int) -> Rows:
    """Repeat the one row of `cells`, with each state of a further variable."""
    rows = cells.select_rows(np.zeros(draw_count, np.int64))
    codes = np.vstack([np.asarray(rows.codes), np.arange(draw_count, dtype=np.uint16)])
    return Rows(codes, rows.numbers)


@np.errstate(invalid="ignore", divide="ignore")
def _remove_sampling_noise(replicates: FloatArray, estimate: FloatArray) -> FloatArray:
    """Average two `replicates` of each draw, and scale away the variance that particles add.

    The draws share their particles' random numbers, and so an error, which centring removes.
    """
    # A replicate in which no particle fits the evidence has no answer.
    first, second = np.where(np.isnan(replicates), estimate, replicates)
    draws = (first + second) / 2
    signal_fractions = 1 - (first - second).var(axis=0) / 4 / draws.var(axis=0)
    scales = np.sqrt(np.fmax(signal_fractions, _MIN_SIGNAL_FRACTION))
    return estimate + (draws - np.median(draws, axis=0)) * scales


def _draw_within_bin_errors(
    network: Factorization, question: Question, probabilities: FloatArray, rng: Generator
) -> FloatArray | float:
    """Draw the error that the bins' own means add to the mean of a target with a table."""
    target, *other_targets = question.targets
    family = network.families[target]
    if other_targets or target not in network.marginals:
        return 0.0
    if not isinstance(family, CategoricalDistribution) or family.row_counts is None:
        return 0.0
    within_bins = network.within_bins[target]
    codes, numbers, half_widths = within_bins.intervals
    numbers = np.nan_to_num(numbers)  # a label has none
    weights = np.exp(within_bins.interval_log_probs)
    deviations = numbers - np.bincount(codes, weights * numbers)[codes]
    variances = np.bincount(codes, weights * (deviations**2 + half_widths**2 / 3))
    state_counts = family.row_counts @ family.probabilities + 1
    errors = rng.normal(0, np.sqrt(variances / state_counts), probabilities.shape)
    return (probabilities * errors).sum(axis=1)
