"""Exact search among a few candidate parents for each variable, where a full proof is too slow."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import isclose

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy._runtime.progress import scale_progress, suppress_progress
from mdlstudy.criteria.builtin.bic import Bic
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.graph.families import Families
from mdlstudy.search.exact.solvers import solve_integer_programme
from mdlstudy.search.tie_break import RELATIVE_TOLERANCE


def improve_among_candidate_parents(
    scorer: Scorer,
    constraints: Constraints,
    initial_dag: Dag,
    candidate_counts: Sequence[int],
    max_families: int,
    max_work: float,
) -> Dag:
    """Improve on `initial_dag` with each of `candidate_counts` in turn, until one gains nothing.

    `max_families` and `max_work` are the limits of each integer programme.
    """
    dag = initial_dag
    step_count = len(candidate_counts)
    with suppress(LimitError):
        for step_index, candidate_count in enumerate(candidate_counts):
            previous_dag = dag
            with suppress_progress():
                narrowed = _narrow_constraints(scorer, constraints, dag, candidate_count)
            with scale_progress(step_index / step_count, (step_index + 1) / step_count):
                dag = solve_integer_programme(scorer, narrowed, dag, max_families, max_work).dag
            if _have_tied_scores(scorer, dag, previous_dag):
                break
    return dag


def _have_tied_scores(scorer: Scorer, first_dag: Dag, second_dag: Dag) -> bool:
    with suppress_progress():
        first_score = scorer.score_dag(first_dag)
        second_score = scorer.score_dag(second_dag)
    return isclose(first_score, second_score, rel_tol=RELATIVE_TOLERANCE)


def _narrow_constraints(
    scorer: Scorer, constraints: Constraints, dag: Dag, candidate_count: int
) -> Constraints:
    """Allow each variable its parents in `dag`, and others up to `candidate_count` in total.

    Its Markov blanket has priority, since reversing edges needs that. Otherwise candidates are
    ranked by their score as the only parent.
    """
    arities = scorer.dataset.arities
    single_parent_bits = _score_single_parents(scorer)
    forbidden_parents = []
    for child, parents in enumerate(dag.parents):
        blanket = dag.get_markov_blanket(child)
        ranked_candidates = sorted(
            (candidate not in blanket, single_parent_bits[child, candidate], candidate)
            for candidate in constraints.optional.get_parents(child)
            if candidate not in parents and arities[candidate] > 1
        )
        added_count = max(candidate_count - len(parents), 0)
        excluded_parents = [candidate for *_, candidate in ranked_candidates[added_count:]]
        forbidden_parents.append([*constraints.forbidden.get_parents(child), *excluded_parents])
    return replace(constraints, forbidden=Digraph.from_parents(forbidden_parents))


def _score_single_parents(scorer: Scorer) -> FloatArray:
    """Compute the BIC of each family with one parent, by [child, parent]."""
    variable_count = scorer.dataset.variable_count
    children, parents = np.divmod(np.arange(variable_count**2), variable_count)
    parent_masks = (1 << parents) & ~(1 << children)
    families = Families.from_masks(children, parent_masks, variable_count)
    bic_scorer = Bic().bind(scorer.dataset, scorer.count_cache)
    return bic_scorer.score_families(families).reshape(variable_count, variable_count)
