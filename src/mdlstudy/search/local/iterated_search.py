"""Iterated local search: optimize a variable order, perturb the result, and optimize again.

Effort is counted in perturbations and evaluations, never in seconds, so a seed fixes the result.
A round is one perturbation for each variable.
"""

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.progress import checkpoint, scale_progress, suppress_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.search.candidates import CandidateList
from mdlstudy.search.local.family_cache import create_family_cache
from mdlstudy.search.local.hill_climbing import climb_to_local_optimum, run_hill_climbing
from mdlstudy.search.local.large_search import run_large_search
from mdlstudy.search.local.perturbation import (
    DEFAULT_MAX_MOVES,
    Perturbations,
    compute_round_budget,
    run_perturbations,
)
from mdlstudy.search.local.solution import OrderedDag

DEFAULT_PERTURBATION_COUNT = 12  # for each variable
_ROUNDS_PER_CHECKPOINT = 4
_SUBSAMPLE_ROWS = 50_000  # up to the default perturbation count, and in proportion above it
_MAX_SMALL_SEARCH_ROWS = 1e7  # counted to score every pair; such a search takes about 0.1 s


def run_local_search(
    scorer: Scorer,
    constraints: Constraints,
    rng: Generator,
    *,
    perturbation_count: int = DEFAULT_PERTURBATION_COUNT,
    thorough: bool = False,
) -> Dag:
    """Find a local optimum by hill climbing and `perturbation_count` perturbations per variable.

    If `thorough`, a large search that was still improving near its end continues for a few seconds.
    """
    if perturbation_count == 0:
        return run_hill_climbing(scorer, constraints)
    effective_count = max(perturbation_count, DEFAULT_PERTURBATION_COUNT)
    subsample_size = _SUBSAMPLE_ROWS * effective_count // DEFAULT_PERTURBATION_COUNT
    if scorer.dataset.row_count > 2 * subsample_size:
        return _search_via_subsample(scorer, constraints, rng, perturbation_count, subsample_size)
    return _search_all_rows(scorer, constraints, rng, perturbation_count, thorough)


def _search_via_subsample(
    scorer: Scorer, constraints: Constraints, rng: Generator, round_count: int, subsample_size: int
) -> Dag:
    """Search on `subsample_size` random rows, then climb on all rows.

    Most of the work is orienting the strong edges, for which a subsample suffices. The climb then
    adds the weak edges.
    """
    rows = np.sort(rng.choice(scorer.dataset.row_count, subsample_size, replace=False))
    subsample_scorer = scorer.rebind(scorer.dataset.select_rows(rows))
    with scale_progress(0, 0.5):
        subsample_dag = _search_all_rows(
            subsample_scorer, constraints, rng, round_count, thorough=False
        )
    cache = create_family_cache(scorer, constraints)
    with scale_progress(0.5, 0.75):
        refined_dag = climb_to_local_optimum(scorer, cache, subsample_dag)
    with scale_progress(0.75, 1):
        hill_climbing_dag = climb_to_local_optimum(scorer, cache, constraints.required)
    return CandidateList([refined_dag, hill_climbing_dag]).find_best(scorer)


def _search_all_rows(
    scorer: Scorer, constraints: Constraints, rng: Generator, round_count: int, thorough: bool
) -> Dag:
    pair_count = scorer.dataset.variable_count**2
    if pair_count * scorer.work_per_family > _MAX_SMALL_SEARCH_ROWS:
        return run_large_search(scorer, constraints, rng, round_count, thorough)
    return _run_small_search(scorer, constraints, rng, round_count)


def _run_small_search(
    scorer: Scorer, constraints: Constraints, rng: Generator, round_count: int
) -> Dag:
    """Run `round_count` greedy rounds on one thread, with every variable as a candidate parent."""
    variable_count = scorer.dataset.variable_count
    cache = create_family_cache(scorer, constraints, slots_per_variable=1000 * round_count)
    with scale_progress(0, 0.05):
        first_optimum = climb_to_local_optimum(scorer, cache, constraints.required)
        solution = OrderedDag.from_dag(first_optimum, cache, scorer.workspace)
    all_variables = np.arange(variable_count)
    is_related = np.ones((variable_count, variable_count), dtype=np.bool_)
    round_budget = compute_round_budget(scorer.dataset.row_count)
    for first_round in range(0, round_count, _ROUNDS_PER_CHECKPOINT):
        batch_size = min(_ROUNDS_PER_CHECKPOINT, round_count - first_round)
        with suppress_progress():
            solution, _ = run_perturbations(
                cache,
                scorer.workspace,
                solution,
                Perturbations.draw_greedy(rng, batch_size * variable_count, DEFAULT_MAX_MOVES),
                region=all_variables,
                is_related=is_related,
                max_evaluations=batch_size * round_budget,
            )
        checkpoint(0.05 + 0.95 * (first_round + batch_size) / round_count)
    with suppress_progress():
        return climb_to_local_optimum(scorer, cache, solution.to_dag())
