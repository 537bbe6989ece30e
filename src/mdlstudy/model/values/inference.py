"""Posteriors on exact values: exact where that is cheap, and else sampled.

Each row gets the first of these methods that suits its unknown cells: enumeration of a few states,
with quadrature over at most one number; variable elimination where only tables matter; particles.
"""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.values.exact import eliminate_variables, enumerate_states, integrate_number
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.mixture import Mixture
from mdlstudy.model.values.particles import ParticleSampler
from mdlstudy.model.values.question import Answer, Question, Summary
from mdlstudy.model.values.subproblem import Subproblem, find_unknown_cells, isolate_subproblem
from mdlstudy.model.values.weighted_values import WeightedValues, summarize_values

_MIN_NETWORK_PARTICLES = 32  # the networks of an average share the particles
_ELIMINATED_CELLS_PER_PARTICLE = 4096  # about equal in time
_PARTICLES_PER_QUADRATURE = 128  # likewise
_MAX_STANDARD_ERROR = 0.002  # of a probability; a row with more gets further replicates, if any

# These bound the memory, in array cells.
_BLOCK_VALUES = 1 << 18
_BLOCK_FACTORS = 1 << 22
_CHUNK_CELLS = 1 << 21
_MIN_BLOCK_ROWS = 32
_TYPICAL_INTERVAL_COUNT = 256


class _Plan(NamedTuple):
    """The subproblem of one network, and masks of the rows that each method takes."""

    subproblem: Subproblem
    configuration_counts: FloatArray  # of the unknown categorical variables
    is_enumerated: BoolArray
    is_integrated: BoolArray
    is_eliminated: BoolArray
    is_sampled: BoolArray


def compute_posteriors(mixture: Mixture, evidence: Rows, question: Question) -> Answer:
    """Answer `question` under `mixture`, for each row of `evidence`.

    `evidence.codes` has shape (variable_count, row_count), with `MISSING` for an unknown cell. The
    targets' own cells are never read. `log_evidence` is right only if there are no targets.
    """
    inference = _Inference(mixture, question)
    return Answer.concatenate([*map(inference.answer, inference.split_rows(evidence))])


def needs_sampling(mixture: Mixture, evidence: Rows, question: Question) -> bool:
    """Test whether `compute_posteriors` would sample any row."""
    inference = _Inference(mixture, question)
    return any(inference.plan(network, evidence).is_sampled.any() for network in mixture.networks)


class _Inference:
    def __init__(self, mixture: Mixture, question: Question) -> None:
        network = mixture.networks[0]
        targets = question.targets
        self._mixture = mixture
        self._question = question
        self._targets = targets
        self._arities = network.arities
        self._configuration_count = prod(network.arities[target] for target in targets)
        self._has_numeric_target = len(targets) == 1 and targets[0] in network.regressions
        # Evidence reweights the networks of an average, so none of its constants may be dropped.
        self._is_relative = bool(targets) and len(mixture.networks) == 1
        self._particle_count = max(
            question.particle_count // len(mixture.networks), _MIN_NETWORK_PARTICLES
        )

    def split_rows(self, evidence: Rows) -> Iterator[Rows]:
        """Yield blocks of `evidence` whose weighted values take bounded memory."""
        value_count = self._configuration_count
        if self._has_numeric_target:
            value_count = _TYPICAL_INTERVAL_COUNT * len(self._mixture.networks)
        block_rows = _BLOCK_VALUES // value_count
        if not self._is_relative:
            factor_count = self._mixture.shared_families.factor_count
            block_rows = min(block_rows, _BLOCK_FACTORS // factor_count)
        block_rows = max(block_rows, _MIN_BLOCK_ROWS)
        for start in range(0, evidence.row_count, block_rows):
            yield evidence.select_rows(slice(start, start + block_rows))

    def answer(self, evidence: Rows) -> Answer:
        """Answer the question for one block of rows."""
        if self._targets:
            return self._replicate(evidence)
        regressions = self._mixture.networks[0].regressions
        is_complete = ~find_unknown_cells(evidence, regressions).any(axis=0)
        answer = Answer.allocate(evidence.row_count, 1, 0)
        if is_complete.any():
            log_probs = self._score_complete_rows(evidence.select_rows(is_complete))
            answer.estimate.log_evidence[is_complete] = log_probs
        if not is_complete.all():
            answer.assign(~is_complete, self._replicate(evidence.select_rows(~is_complete)))
        return answer

    def _score_complete_rows(self, rows: Rows) -> FloatArray:
        families = self._mixture.shared_families
        log_factors = families.compute_log_factors(rows)
        terms = [
            log_weight + families.select_network(log_factors, index).sum(axis=0)
            for index, log_weight in enumerate(self._mixture.log_weights)
        ]
        return np.logaddexp.reduce(terms)

    def _replicate(self, evidence: Rows) -> Answer:
        """Repeat the rows that are sampled. The replicates' spread gives the standard error."""
        question = self._question
        summary, is_sampled = self._infer_mixture(evidence, 0)
        answer = Answer.from_exact(summary)
        rows = np.flatnonzero(is_sampled)
        replicates = [summary.select_rows(rows)]
        while len(rows) and len(replicates) < question.max_replicates:
            summary, _ = self._infer_mixture(evidence.select_rows(rows), len(replicates))
            replicates.append(summary)
            if len(replicates) >= question.min_replicates:
                pooled = Answer.from_replicates(replicates)
                answer.assign(rows, pooled)
                is_noisy = ~(pooled.probability_errors <= _MAX_STANDARD_ERROR)
                rows = rows[is_noisy]
                replicates = [summary.select_rows(is_noisy) for summary in replicates]
        return answer

    def _infer_mixture(self, evidence: Rows, replicate: int) -> tuple[Summary, BoolArray]:
        """Summarize one replicate. Also mark the rows that were sampled in some network."""
        mixture = self._mixture
        log_factors = None
        if not self._is_relative:
            log_factors = mixture.shared_families.compute_log_factors(evidence)
        parts: list[WeightedValues] = []
        is_sampled = np.zeros(evidence.row_count, np.bool_)
        for index, network in enumerate(mixture.networks):
            plan = self.plan(network, evidence)
            is_sampled |= plan.is_sampled
            groups = list(self._infer_groups(network, plan, (replicate, index)))
            values = WeightedValues.from_row_groups(evidence.row_count, groups)
            if log_factors is not None:
                log_probs = mixture.shared_families.select_network(log_factors, index)
                is_omitted = plan.subproblem.is_constant.copy()
                is_omitted[network.has_table] &= ~plan.is_eliminated
                log_constants = np.where(is_omitted, log_probs, 0.0).sum(axis=0)
                values = values.scale_weights(log_constants + mixture.log_weights[index])
            parts.append(values)
            if len(parts) > 1 and not self._has_numeric_target:
                parts = [self._merge_values(WeightedValues.concatenate(parts))]
        values = WeightedValues.concatenate(parts)
        summary = summarize_values(values, self._configuration_count, self._question.levels)
        return summary, is_sampled

    def plan(self, network: Factorization, evidence: Rows) -> _Plan:
        """Choose the cheapest method that suits each row."""
        subproblem = isolate_subproblem(network, evidence, self._targets, self._is_relative)
        is_unknown = subproblem.is_unknown
        numeric_variables = list(network.regressions)
        radices = np.array(self._arities, np.float64)
        radices[numeric_variables] = 1
        with np.errstate(over="ignore"):
            counts = np.where(is_unknown, radices[:, np.newaxis], 1.0).prod(axis=0)
        particle_count = self._particle_count * self._question.min_replicates
        number_counts = is_unknown[numeric_variables].sum(axis=0)
        max_count = max(particle_count, self._configuration_count)
        is_enumerated = (number_counts == 0) & (counts <= max_count)
        max_quadratures = max(particle_count // _PARTICLES_PER_QUADRATURE, 1)
        is_integrated = (number_counts == 1) & (counts <= max_quadratures)
        is_inexact = ~is_enumerated & ~is_integrated
        is_eliminated = is_inexact & ~subproblem.is_active[~network.has_table].any(axis=0)
        if is_eliminated.any():
            max_cells = _ELIMINATED_CELLS_PER_PARTICLE * self._particle_count
            is_eliminated[is_eliminated] = ~network.engine.exceeds_limit(
                subproblem.codes[:, is_eliminated], self._targets, self._is_relative, max_cells
            )
        is_sampled = is_inexact & ~is_eliminated
        return _Plan(subproblem, counts, is_enumerated, is_integrated, is_eliminated, is_sampled)

    def _infer_groups(
        self, network: Factorization, plan: _Plan, rng_key: Sequence[int]
    ) -> Iterator[tuple[IntArray, WeightedValues]]:
        """Yield groups of rows with their weighted values, without the constant families."""
        subproblem = plan.subproblem
        targets = self._targets
        size_classes = np.ceil(np.log2(plan.configuration_counts) / 2)  # keeps the padding small
        for size_class in np.unique(size_classes[plan.is_enumerated]):
            is_selected = plan.is_enumerated & (size_classes == size_class)
            for rows in _split_mask(subproblem, is_selected, int(4**size_class)):
                values = enumerate_states(subproblem.select_rows(rows), self._arities, targets)
                yield rows, self._merge_values(values)
        for variable in network.regressions:
            is_selected = plan.is_integrated & subproblem.is_unknown[variable]
            max_count = int(plan.configuration_counts[is_selected].max(initial=1))
            for rows in _split_mask(subproblem, is_selected, max_count * _TYPICAL_INTERVAL_COUNT):
                selection = subproblem.select_rows(rows)
                values = integrate_number(selection, variable, self._arities, targets)
                yield rows, self._merge_values(values)
        if len(rows := np.flatnonzero(plan.is_eliminated)):
            selection = subproblem.select_rows(rows)
            yield rows, eliminate_variables(network, selection, targets, self._is_relative)
        rng_key = (self._question.seed, *rng_key)
        for rows in _split_mask(subproblem, plan.is_sampled, self._particle_count):
            sampler = ParticleSampler(subproblem.select_rows(rows), self._particle_count, rng_key)
            yield rows, self._merge_values(sampler.run(self._arities, targets))

    def _merge_values(self, values: WeightedValues) -> WeightedValues:
        if self._has_numeric_target:
            return values
        return values.merge_configurations(self._configuration_count)


def _split_mask(subproblem: Subproblem, mask: BoolArray, value_count: int) -> list[IntArray]:
    """Split the rows in `mask`, so that `value_count` values of each unknown variable fit."""
    rows = np.flatnonzero(mask)
    if not len(rows):
        return []
    unknown_count = int(subproblem.is_unknown[:, rows].any(axis=1).sum())
    array_count = unknown_count + 16  # with the temporaries of one family
    chunk_rows = max(_CHUNK_CELLS // (value_count * array_count), 1)
    return [rows[start : start + chunk_rows] for start in range(0, len(rows), chunk_rows)]
