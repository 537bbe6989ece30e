"""Sequential Monte Carlo for rows with several unknown variables.

Particles start from the prior. Each row's evidence is then raised to a power that grows to 1 as
fast as its weights allow, with resampling and Metropolis moves between the steps. All rows use the
same random numbers, so that a row's answer does not depend on the other rows.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray, IntArray
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.value_distribution import Draws
from mdlstudy.model.values.exact import get_configurations
from mdlstudy.model.values.subproblem import Subproblem, get_regression
from mdlstudy.model.values.weighted_values import (
    WeightedValues,
    normalize_log_weights,
    search_rows,
)

_MIN_EFFECTIVE_FRACTION = 0.4  # of the particles, after each step
_MAX_STEPS = 60
_STEP_FRACTIONS = 2.0 ** -np.arange(0, 40)  # of the power that remains
_WRONG_BIN_NATS = 1000.0
_SMOOTHING_PARTICLES = 1 / 16  # shared by the states of a numeric target; far below the noise
_MAX_CONDITIONAL_CELLS = 16  # for each particle, when the target's states are summed exactly


class ParticleSampler:
    """`particle_count` completions of each row of `subproblem`. `rng_key` starts with the seed."""

    def __init__(self, subproblem: Subproblem, particle_count: int, rng_key: Sequence[int]) -> None:
        self._subproblem = subproblem
        self._particle_count = particle_count
        self._rng_key = rng_key
        self._children = subproblem.list_active_families()
        self._unknowns = [child for child in self._children if subproblem.is_unknown[child].any()]
        families = subproblem.families
        self._members = {*self._children}.union(
            *(families[child].parents for child in self._children)
        )
        self._cells = self._sample_prior()

    @property
    def cells(self) -> Rows:
        """The particles, by row. After `run`, they follow the posterior."""
        return self._cells

    def run(self, arities: Sequence[int], targets: Sequence[int]) -> WeightedValues:
        """Move the particles to the posterior, and return their values of `targets`."""
        row_count = self._subproblem.row_count
        log_evidence = np.zeros(row_count)
        powers = np.zeros(row_count)
        rows = np.arange(row_count)
        for step in count(1):
            log_likelihoods = self._compute_log_likelihoods(self._select_cells(rows), rows)
            fractions = _choose_step_fractions(log_likelihoods * (1 - powers[rows, np.newaxis]))
            increments = (1 - powers[rows]) * (fractions if step < _MAX_STEPS else 1)
            weights, log_sums = normalize_log_weights(log_likelihoods * increments[:, np.newaxis])
            log_evidence[rows] += log_sums - np.log(self._particle_count)
            powers[rows] += increments
            self._resample(rows, weights, self._create_rng(step, len(arities)))
            rows = rows[(powers[rows] < 1 - 1e-12) & (log_sums > -np.inf)]
            if not len(rows):
                break
            for variable in self._unknowns:
                unknown_rows = rows[self._subproblem.is_unknown[variable, rows]]
                if len(unknown_rows):
                    rng = self._create_rng(step, variable)
                    self._move(variable, unknown_rows, powers[unknown_rows], rng)
            self._move_numbers_jointly(rows, powers, self._create_rng(step, len(arities) + 1))
        return self._get_values(arities, targets).scale_weights(log_evidence)

    def _create_rng(self, step: int, variable: int) -> Generator:
        return create_rng(*self._rng_key, step, variable)

    def _select_cells(self, rows: IntArray) -> Rows:
        return self._cells.select(self._members, rows)

    def _sample_prior(self) -> Rows:
        subproblem = self._subproblem
        cells = subproblem.get_cells()
        for variable in self._unknowns:
            family = subproblem.families[variable]
            rows = np.flatnonzero(subproblem.is_unknown[variable])
            rng = self._create_rng(0, variable)
            draws = family.sample(cells.select(family.parents, rows), self._particle_count, rng)
            numbers = cells.numbers.get(variable)
            cells = cells.replace(
                variable,
                cells.codes[variable].repeat(self._particle_count, axis=1),
                None if numbers is None else numbers.repeat(self._particle_count, axis=1),
            )
            _assign(cells, variable, rows, draws)
        return cells

    def _compute_log_likelihoods(self, cells: Rows, rows: IntArray) -> FloatArray:
        subproblem = self._subproblem
        is_evidence = (subproblem.is_active & ~subproblem.is_unknown)[:, rows]
        log_likelihoods = subproblem.sum_log_probs(cells, self._children, is_evidence)
        for variable in self._unknowns:
            log_likelihoods = log_likelihoods + self._compare_bins(variable, rows, cells)
        return np.broadcast_to(log_likelihoods, (len(rows), self._particle_count))

    def _compare_bins(self, variable: int, rows: IntArray, cells: Rows) -> FloatArray | float:
        """Return the log-likelihood of the bin that is known for an unknown number."""
        known_codes = self._subproblem.codes[variable, rows, np.newaxis]
        if variable not in cells.numbers:
            return 0.0
        is_wrong = (known_codes != MISSING) & (known_codes != cells.codes[variable])
        return -_WRONG_BIN_NATS * is_wrong

    def _resample(self, rows: IntArray, weights: FloatArray, rng: Generator) -> None:
        levels = (np.arange(self._particle_count) + rng.random()) / self._particle_count
        ancestors = search_rows(weights.cumsum(axis=1), levels)
        index = (rows[:, np.newaxis], ancestors)
        for variable in self._unknowns:
            numbers = self._cells.numbers.get(variable)
            draws = Draws(
                self._cells.codes[variable][index], None if numbers is None else numbers[index]
            )
            _assign(self._cells, variable, rows, draws)

    def _list_dependents(self, variable: int) -> list[int]:
        families = self._subproblem.families
        return [child for child in self._children if variable in families[child].parents]

    def _move(self, variable: int, rows: IntArray, powers: FloatArray, rng: Generator) -> None:
        """Propose `variable` from its prior, and then a number near its current one."""
        subproblem = self._subproblem
        family = subproblem.families[variable]
        dependents = self._list_dependents(variable)
        children = [variable, *dependents]
        members = {*children}.union(*(subproblem.families[child].parents for child in children))
        is_active = subproblem.is_active[:, rows]
        is_unknown = subproblem.is_unknown[:, rows]

        def compute_log_target(cells: Rows, has_prior: bool) -> FloatArray:
            evidence = subproblem.sum_log_probs(cells, dependents, is_active & ~is_unknown)
            evidence = evidence + self._compare_bins(variable, rows, cells)
            priors = [*dependents, variable] if has_prior else dependents
            unknown = subproblem.sum_log_probs(cells, priors, is_unknown)
            return powers[:, np.newaxis] * evidence + unknown

        for is_random_walk in (False, True)[: 1 + (variable in self._cells.numbers)]:
            cells = self._cells.select(members, rows)
            if is_random_walk:
                proposal = self._propose_nearby(variable, cells, rng)
            else:
                proposal = family.sample(cells, self._particle_count, rng)
            shape = cells.codes[variable].shape
            numbers = None if proposal.numbers is None else np.broadcast_to(proposal.numbers, shape)
            proposal = Draws(np.broadcast_to(proposal.codes, shape), numbers)
            proposed_cells = cells.replace(variable, *proposal)
            threshold = compute_log_target(cells, is_random_walk) - rng.exponential(size=shape[1])
            is_accepted = compute_log_target(proposed_cells, is_random_walk) > threshold
            draws = _choose_draws(is_accepted, proposal, cells, variable)
            _assign(self._cells, variable, rows, draws)

    def _propose_nearby(self, variable: int, cells: Rows, rng: Generator) -> Draws:
        """Take a symmetric step, whose size follows the spread of the row's particles."""
        grid = get_regression(self._subproblem.families[variable]).number.grid
        numbers = cells.numbers[variable]
        spreads = np.abs(np.nan_to_num(numbers - numbers[:, ::-1])).mean(axis=1, keepdims=True)
        step_sizes = 4.0 ** rng.uniform(-2, 0.5, self._particle_count)
        steps = (spreads + grid.resolution) * step_sizes * rng.normal(size=self._particle_count)
        return self._shift_numbers(variable, cells, steps)

    def _shift_numbers(self, variable: int, cells: Rows, steps: FloatArray) -> Draws:
        regression = get_regression(self._subproblem.families[variable])
        numbers = regression.number.grid.round(cells.numbers[variable] + steps)
        codes = np.where(np.isnan(numbers), cells.codes[variable], regression.find_states(numbers))
        return Draws(codes, numbers)

    def _move_numbers_jointly(self, rows: IntArray, powers: FloatArray, rng: Generator) -> None:
        """Step along the difference of two other particles (differential evolution).

        That follows a ridge such as a + b = total, on which no number can move alone.
        """
        subproblem = self._subproblem
        variables = [variable for variable in self._unknowns if variable in self._cells.numbers]
        number_counts = subproblem.is_unknown[variables].sum(axis=0)
        rows = rows[number_counts[rows] > 1]
        if not len(rows):
            return
        is_unknown = subproblem.is_unknown[:, rows]

        def compute_log_target(cells: Rows) -> FloatArray:
            log_priors = subproblem.sum_log_probs(cells, self._unknowns, is_unknown)
            log_likelihoods = self._compute_log_likelihoods(cells, rows)
            return log_priors + powers[rows, np.newaxis] * log_likelihoods

        cells = self._select_cells(rows)
        first, second = rng.integers(self._particle_count, size=(2, self._particle_count))
        scales = rng.uniform(0.5, 2, self._particle_count) / np.sqrt(
            number_counts[rows, np.newaxis]
        )
        proposed_cells = cells
        for variable in variables:
            numbers = cells.numbers[variable]
            steps = scales * np.nan_to_num(numbers[:, first] - numbers[:, second])
            shifted = self._shift_numbers(variable, cells, steps)
            draws = _choose_draws(is_unknown[variable, :, np.newaxis], shifted, cells, variable)
            proposed_cells = proposed_cells.replace(variable, *draws)
        threshold = compute_log_target(cells) - rng.exponential(size=self._particle_count)
        is_accepted = compute_log_target(proposed_cells) > threshold
        for variable in variables:
            proposal = Draws(proposed_cells.codes[variable], proposed_cells.numbers[variable])
            draws = _choose_draws(is_accepted, proposal, cells, variable)
            _assign(self._cells, variable, rows, draws)

    def _get_values(self, arities: Sequence[int], targets: Sequence[int]) -> WeightedValues:
        """Return the particles' values, with weights that sum to 1 in each row."""
        cells = self._cells
        shape = (self._subproblem.row_count, self._particle_count)
        log_weights = np.full(shape, -np.log(self._particle_count))
        if len(targets) != 1:
            return WeightedValues.create(log_weights, get_configurations(cells, arities, targets))
        (target,) = targets
        if target in cells.numbers:
            values = WeightedValues.create(log_weights, cells.codes[target], cells.numbers[target])
            return self._smooth_states(values, arities[target])
        return self._average_conditionals(target, arities[target])

    def _smooth_states(self, values: WeightedValues, arity: int) -> WeightedValues:
        """Give each state a small weight, since one without a particle is rare, not impossible.

        These weights have no number, and so do not affect the mean or the quantiles.
        """
        fraction = _SMOOTHING_PARTICLES / self._particle_count
        log_weights = np.full((self._subproblem.row_count, arity), np.log(fraction / arity))
        uniform_values = WeightedValues.create(log_weights, np.arange(arity))
        scaled_values = values.scale_weights(np.log1p(-fraction))
        return WeightedValues.concatenate([scaled_values, uniform_values])

    @np.errstate(divide="ignore")
    def _average_conditionals(self, target: int, arity: int) -> WeightedValues:
        """Average P(`target` | all else) over the particles, which is less noisy than counting."""
        subproblem = self._subproblem
        stride = min(-(-arity // _MAX_CONDITIONAL_CELLS), self._particle_count)
        cells = self._cells.select(subproblem.order, np.s_[:, ::stride])
        shape = cells.codes[target].shape
        families = [target, *self._list_dependents(target)]
        log_probs = np.empty((*shape, arity))
        for state in range(arity):
            state_cells = cells.replace(target, np.full((shape[0], 1), state, np.uint16), None)
            log_probs[..., state] = subproblem.sum_log_probs(
                state_cells, families, subproblem.is_active
            )
        conditionals, _ = normalize_log_weights(log_probs.reshape(-1, arity))
        probabilities = np.nan_to_num(conditionals).reshape(log_probs.shape).mean(axis=1)
        return WeightedValues.create(np.log(probabilities), np.arange(arity))


def _choose_draws(mask: BoolArray, proposal: Draws, cells: Rows, variable: int) -> Draws:
    """Return `proposal` where `mask` is set, and the `cells` of `variable` elsewhere."""
    codes = np.where(mask, proposal.codes, cells.codes[variable])
    if proposal.numbers is None:
        return Draws(codes, None)
    return Draws(codes, np.where(mask, proposal.numbers, cells.numbers[variable]))


def _assign(cells: Rows, variable: int, rows: IntArray, draws: Draws) -> None:
    cells.codes[variable][rows] = draws.codes
    if draws.numbers is not None:
        cells.numbers[variable][rows] = draws.numbers


def _choose_step_fractions(log_weights: FloatArray) -> FloatArray:
    """Find the largest fraction of each row's `log_weights` that keeps enough particles."""
    fractions = np.full(len(log_weights), _STEP_FRACTIONS[-1])
    rows = np.arange(len(log_weights))
    for fraction in _STEP_FRACTIONS:
        weights, _ = normalize_log_weights(log_weights[rows] * fraction)
        possible_counts = (log_weights[rows] > -np.inf).sum(axis=1)
        is_too_large = (weights**2).sum(axis=1) * possible_counts * _MIN_EFFECTIVE_FRACTION > 1
        fractions[rows[~is_too_large]] = fraction
        rows = rows[is_too_large]
        if not len(rows):
            break
    return fractions
