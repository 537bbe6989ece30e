"""Edits to a learned DAG that are judged on the observed cells, and not on one completion."""

from collections.abc import Iterable
from math import prod

from mdlstudy.criteria.base import Criterion
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.imputation.em import EmEstimate, run_em_to_convergence
from mdlstudy.learners.imputation.observed_score import ObservedScore


def score_and_prune(
    estimate: EmEstimate, criterion: Criterion, constraints: Constraints
) -> ObservedScore:
    """Score `estimate` by `criterion`, and remove the edges that only imputed cells support."""
    scorer = criterion.bind(estimate.to_completed_dataset())
    return _prune_edges(ObservedScore.from_estimate(estimate, scorer), constraints)


def merge_edges(
    score: ObservedScore, dags: Iterable[Dag], constraints: Constraints
) -> ObservedScore:
    """Add each edge of `dags` that saves bits. One completion may miss a weak edge."""
    for parent, child in sorted({edge for dag in dags for edge in dag.edges}):
        if not _can_add_edge(score.estimate, parent, child, constraints):
            continue
        with_edge = score.add_edge(parent, child)
        if with_edge and with_edge.compute_saving(score, parent, child) > 0:
            score = with_edge
    return _prune_edges(score, constraints)


def converge_and_prune(
    estimate: EmEstimate, criterion: Criterion | None, constraints: Constraints
) -> EmEstimate:
    """Run EM to convergence, until each edge saves bits under `criterion` and the final tables."""
    dag = estimate.dag
    while True:
        converged = run_em_to_convergence(estimate.data, estimate.estimator, dag)
        if criterion is None:
            return converged
        dag = score_and_prune(converged, criterion, constraints).estimate.dag
        if dag == converged.dag:
            return converged


def _prune_edges(score: ObservedScore, constraints: Constraints) -> ObservedScore:
    for edge in score.estimate.dag.edges:
        if constraints.required.has_edge(*edge) or score.compute_complete_case_saving(*edge) > 0:
            continue
        without_edge = score.remove_edge(*edge)
        if score.compute_saving(without_edge, *edge) < 0:
            score = without_edge
    return score


def _can_add_edge(estimate: EmEstimate, parent: int, child: int, constraints: Constraints) -> bool:
    dag = estimate.dag
    arities = estimate.data.arities
    if dag.has_edge(parent, child) or len(dag.get_parents(child)) >= constraints.parent_limit:
        return False
    cell_count = prod(arities[member] for member in (parent, *dag.get_family(child)))
    return cell_count <= constraints.compute_cell_limit(arities) and not dag.has_path(child, parent)
