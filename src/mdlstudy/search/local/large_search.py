"""Iterated local search for large problems: among screened parents, and region by region.

The first rounds of perturbations are greedy, and repair the large errors of hill climbing. The
others use simulated annealing, since what remains is many small choices that interfere.
"""

from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.progress import checkpoint, scale_progress, suppress_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.search.candidates import CandidateList
from mdlstudy.search.local.family_cache import create_family_cache
from mdlstudy.search.local.hill_climbing import climb_to_local_optimum
from mdlstudy.search.local.perturbation import (
    DEFAULT_MAX_MOVES,
    Perturbations,
    compute_round_budget,
)
from mdlstudy.search.local.regions import RegionSearch
from mdlstudy.search.local.screening import select_candidate_parents, shortlist_interactions

_MIN_DOUBLING_VARIABLES = 48  # perturbations then double in number, and greedy ones in size
_MIN_BATCHING_VARIABLES = 128  # hill climbing then moves in batches
_STAGE_BOUNDARIES = (1 / 12, 1 / 4, 1 / 2)  # fractions of the rounds; each stage screens again
_GREEDY_ROUND_COUNT = 2

_INITIAL_TEMPERATURE = 4.0  # bits. It falls linearly, and is zero in the last rounds
_COOLING_FRACTION = 0.9  # of the annealed rounds, over which it falls
_MERGE_TOLERANCE_PER_TEMPERATURE = 3

# A thorough search anneals a second time, for a few seconds, if its last stage gained enough.
_MIN_REANNEALING_GAIN = 1.0  # bits
_THOROUGH_VARIABLE_ROUNDS = 1200  # the limit on variables times rounds, for each requested round
_REANNEALING_BUDGET_FRACTION = 0.8  # the limit on its evaluations, relative to the budget


def run_large_search(
    scorer: Scorer, constraints: Constraints, rng: Generator, round_count: int, thorough: bool
) -> Dag:
    """Search for `round_count` rounds. If `thorough`, anneal again where that is likely to gain."""
    variable_count = scorer.dataset.variable_count
    extra_round_count = _THOROUGH_VARIABLE_ROUNDS * round_count // variable_count - round_count
    min_extra_round_count = 2 * round_count  # annealing again gains only if it cools more slowly
    may_reanneal = (
        thorough
        and round_count > _GREEDY_ROUND_COUNT
        and extra_round_count >= min_extra_round_count
    )
    setup_fraction = variable_count / (variable_count + 80 * round_count)  # of the work, roughly
    with scale_progress(0, 0.5 if may_reanneal else 1):
        with scale_progress(0, setup_fraction):
            search = _StagedSearch(scorer, constraints, rng, round_count)
        with scale_progress(setup_fraction, 1):
            spent_fraction = search.run_rounds(round_count, _GREEDY_ROUND_COUNT)
    if may_reanneal:
        affordable_count = round_count * _REANNEALING_BUDGET_FRACTION / max(spent_fraction, 1e-9)
        extra_round_count = min(extra_round_count, int(affordable_count))
        if (
            extra_round_count >= min_extra_round_count
            and search.compute_last_gain() > _MIN_REANNEALING_GAIN
        ):
            with scale_progress(0.5, 1):
                search.run_rounds(extra_round_count, greedy_round_count=0)
    checkpoint(1.0)
    return search.find_best_dag()


class _StagedSearch:
    """Stages of perturbation rounds among screened parents. The constructor makes the first climb.

    Each stage ends with hill climbing among all parents, which also extends the shortlist.
    """

    def __init__(
        self, scorer: Scorer, constraints: Constraints, rng: Generator, round_count: int
    ) -> None:
        dataset = scorer.dataset
        variable_count = dataset.variable_count
        self._scorer = scorer
        self._rng = rng
        self._cache = create_family_cache(
            scorer, constraints, slots_per_variable=1000 * round_count
        )
        self._shortlist = np.zeros((variable_count, variable_count), dtype=np.bool_)
        self._has_annealed = False
        with scale_progress(0, 0.6):
            first_optimum = self._climb_from(constraints.required)
        self._local_optima = [first_optimum]  # each stage appends one
        with scale_progress(0.6, 1):
            shortlist_interactions(
                scorer, self._cache, constraints.required, first_optimum, self._shortlist
            )
        # Large tables are counted row by row, which is slower than counting with bit sets.
        parameter_count = first_optimum.count_parameters(dataset.arities)
        slowdown = float(np.clip(parameter_count / (32 * variable_count), 1, 8))
        self._max_evaluations = round_count * compute_round_budget(slowdown * dataset.row_count)

    def run_rounds(self, round_count: int, greedy_round_count: int) -> float:
        """Run `round_count` rounds on a fresh budget, and return the fraction of it that was spent.

        The first `greedy_round_count` rounds are greedy, and the others are annealed.
        """
        inner_boundaries = (int(round_count * fraction) for fraction in _STAGE_BOUNDARIES)
        stage_boundaries = sorted({0, *inner_boundaries, round_count})
        round_budget = self._max_evaluations / round_count
        evaluation_count = 0.0
        self._has_annealed = round_count > greedy_round_count
        for start, stop in pairwise(stage_boundaries):
            region_search = self._start_stage()
            for round_index in range(start, stop):
                temperature = _compute_temperature(round_index, round_count, greedy_round_count)
                with scale_progress(round_index / round_count, (round_index + 1) / round_count):
                    evaluation_count += region_search.run_round(
                        partial(self._draw_perturbations, temperature),
                        max_evaluations=(round_index + 1) * round_budget - evaluation_count,
                        merge_tolerance=_MERGE_TOLERANCE_PER_TEMPERATURE * (temperature or 0),
                    )
            with suppress_progress():
                self._local_optima.append(self._climb_from(region_search.solution.to_dag()))
        return evaluation_count / self._max_evaluations

    def compute_last_gain(self) -> float:
        """Compute the bits by which the last stage improved on all earlier ones."""
        with suppress_progress():
            *earlier_scores, last_score = map(self._scorer.score_dag, self._local_optima)
        return min(earlier_scores) - last_score

    def find_best_dag(self) -> Dag:
        """Find the best local optimum, which after annealing need not be the last."""
        if not self._has_annealed:
            return self._local_optima[-1]
        with suppress_progress():
            return CandidateList(self._local_optima).find_best(self._scorer)

    def _climb_from(self, dag: Dag) -> Dag:
        is_batched = dag.variable_count >= _MIN_BATCHING_VARIABLES
        batch_size = dag.variable_count // 16 if is_batched else 1
        return climb_to_local_optimum(
            self._scorer, self._cache, dag, shortlist=self._shortlist, batch_size=batch_size
        )

    def _start_stage(self) -> RegionSearch:
        dag = self._local_optima[-1]
        is_candidate = select_candidate_parents(self._shortlist, dag)
        with suppress_progress():
            return RegionSearch(self._scorer, self._cache, dag, is_candidate)

    def _draw_perturbations(self, temperature: float | None, region_size: int) -> Perturbations:
        variable_count = self._scorer.dataset.variable_count
        multiplier = 2 if variable_count >= _MIN_DOUBLING_VARIABLES else 1
        count = multiplier * region_size
        if temperature is None:
            return Perturbations.draw_greedy(self._rng, count, multiplier * DEFAULT_MAX_MOVES)
        return Perturbations.draw_annealed(self._rng, count, variable_count, temperature)


def _compute_temperature(
    round_index: int, round_count: int, greedy_round_count: int
) -> float | None:
    """Compute the temperature of a round in bits, or None for a greedy round."""
    if round_index < greedy_round_count:
        return None
    cooling_round_count = _COOLING_FRACTION * max(round_count - greedy_round_count - 1, 1)
    cooled_fraction = (round_index - greedy_round_count) / cooling_round_count
    return _INITIAL_TEMPERATURE * max(1 - cooled_fraction, 0)
