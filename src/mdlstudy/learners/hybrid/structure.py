"""The search for a hybrid network's structure: two quick first graphs, and then local search."""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.progress import scale_progress
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.hybrid.completion import CompleteRows
from mdlstudy.learners.hybrid.gaussian import search_gaussian_dag
from mdlstudy.learners.hybrid.scorer import HybridFamily, HybridScorer
from mdlstudy.learners.hybrid.search import choose_within_dag, improve_families, sum_bits, to_dag
from mdlstudy.learners.renumbering import Renumbering
from mdlstudy.regression.selection import SelectionSettings
from mdlstudy.regression.table import RegressionTable
from mdlstudy.search.local.iterated_search import DEFAULT_PERTURBATION_COUNT, run_local_search

SCORE_SETTINGS = SelectionSettings(max_rounds=3)  # these define the criterion

# These three are for an effort of 1, and in proportion to it.
_FITS_PER_VARIABLE = 8
_MAX_FITS = 400
_SEARCH_ROWS = 2500
_TABLE_PERTURBATIONS = 2


class Structure(NamedTuple):
    """A DAG, and the scorer of all rows, which keeps the fits that the search made on them."""

    dag: Dag
    scorer: HybridScorer


def create_scorer(rows: CompleteRows, constraints: Constraints) -> HybridScorer:
    """Bind the criterion to `rows`."""
    return HybridScorer(RegressionTable(rows.dataset, rows.numbers), constraints, SCORE_SETTINGS)


def search_structure(
    rows: CompleteRows,
    constraints: Constraints,
    rng: Generator,
    effort: float,
    table_dag: Dag | None,
) -> Structure:
    """Search for the DAG with the fewest bits. `table_dag` is the best one of tables, if known."""
    scorer = create_scorer(rows, constraints)
    subsample_size = int(_SEARCH_ROWS * max(effort, 1))
    if rows.dataset.row_count <= 1.5 * subsample_size and not rows.has_shared_draws:
        return Structure(to_dag(_search(scorer, rng, effort, table_dag)), scorer)
    subsample_scorer = create_scorer(_draw_subsample(rows, subsample_size, rng), constraints)
    with scale_progress(0, 0.5):
        dag = to_dag(_search(subsample_scorer, rng, effort, table_dag))
    if rows.has_shared_draws:  # on all rows, the noise of those draws would pay for edges
        return Structure(dag, scorer)
    # All rows may show weak edges that the subsample did not.
    with scale_progress(0.5, 1):
        scorer.table_hint = subsample_scorer.table_hint
        if table_dag:
            families = _choose_best_start(scorer, [table_dag, dag])
        else:
            families = choose_within_dag(scorer, dag)
            families = improve_families(scorer, families, max_fits=1)
    return Structure(to_dag(families), scorer)


def _draw_subsample(rows: CompleteRows, row_count: int, rng: Generator) -> CompleteRows:
    """Draw `row_count` rows in proportion to their weights. A row may be drawn twice."""
    dataset = rows.dataset
    if dataset.weights is None:
        return rows.select_rows(np.sort(rng.choice(dataset.row_count, row_count, False)), None)
    # Systematic sampling draws a row twice only if it stands for that many observations.
    cumulative_weights = dataset.effective_weights.cumsum()
    row_count = min(row_count, dataset.size)
    positions = (np.arange(row_count) + rng.random()) * (cumulative_weights[-1] / row_count)
    indices, counts = np.unique(cumulative_weights.searchsorted(positions), return_counts=True)
    return rows.select_rows(indices, counts)


def _search(
    scorer: HybridScorer, rng: Generator, effort: float, table_dag: Dag | None
) -> list[HybridFamily]:
    # The first searches break ties by index, so they get the variables in an order of their own.
    dataset = scorer.table.dataset
    renumbering = Renumbering(scorer.variable_order)
    constraints = renumbering.renumber_constraints(scorer.constraints)
    restore_order = renumbering.invert().renumber_graph
    variable_count = dataset.variable_count
    with scale_progress(0, 0.1):
        perturbation_count = max(ceil(effort * DEFAULT_PERTURBATION_COUNT), 1)
        gaussian_dag = search_gaussian_dag(
            scorer.table, scorer.variable_order, constraints, rng, perturbation_count
        )
    dags = [restore_order(gaussian_dag)]
    if table_dag is None and (effort or len(scorer.table.rows.numbers) < variable_count):
        with scale_progress(0.1, 0.2):
            table_scorer = scorer.table_scorer.rebind(renumbering.renumber_dataset(dataset))
            perturbation_count = ceil(effort * _TABLE_PERTURBATIONS)
            table_dag = restore_order(
                run_local_search(
                    table_scorer, constraints, rng, perturbation_count=perturbation_count
                )
            )
    if table_dag is not None:
        scorer.table_hint = table_dag
        dags.insert(0, table_dag)
    with scale_progress(0.2, 0.3):
        families = _choose_best_start(scorer, dags)
    max_fits = effort * min(_FITS_PER_VARIABLE * variable_count, _MAX_FITS)
    if not max_fits:
        return families
    with scale_progress(0.3, 1):
        return improve_families(scorer, families, max_fits)


def _choose_best_start(scorer: HybridScorer, dags: list[Dag]) -> list[HybridFamily]:
    candidates = []
    for index, dag in enumerate(dags):
        with scale_progress(index / len(dags), (index + 1) / len(dags)):
            candidates.append(choose_within_dag(scorer, dag))
    return min(candidates, key=sum_bits)
