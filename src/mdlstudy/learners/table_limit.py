"""The check whether the limit on a table's cells changed the result of a search.

No search looks past that limit, and a second search without it could take far longer than the
first. So the check is complete only for a few variables. Otherwise it tries one more parent for
each variable, and each pair of parents.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from math import prod
from typing import NamedTuple

from mdlstudy._runtime import limits
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.messages import format_labels
from mdlstudy._runtime.progress import suppress_progress
from mdlstudy._runtime.user_code import contains_user_code
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.learners.result import LearningResult
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.tie_break import compute_scorer_penalty_unit

_MAX_EXHAUSTIVE_VARIABLES = 7
_UNLIMITED_CELLS = 1 << 50  # times the states of one more parent, this still fits in a signed word
_MAX_PAIR_WORK = 1e8  # in rows counted

type _Family = tuple[int, tuple[int, ...]]  # (child, parents)


class _Improvement(NamedTuple):
    """A family past the limit, and the bits that a DAG with it saves."""

    saved_bits: float
    family: _Family


def check_table_limit(result: LearningResult, constraints: Constraints) -> LearningResult:
    """Withdraw the optimum of `result`, with a diagnostic, if a larger table would save bits.

    A `max_cells` of the user's own is a constraint like any other, and is not checked.
    """
    table_result = result.get_table_result()
    scorer = table_result.scorer
    dag = table_result.dag
    if scorer is None or dag is None or constraints.max_cells < limits.MAX_SPARSE_TABLE_CELLS:
        return result
    # A user's criterion takes full tables, which is what the limit prevents.
    if not scorer.criterion.is_decomposable or contains_user_code(scorer.criterion):
        return result
    arities = scorer.dataset.arities
    cell_limit = constraints.compute_cell_limit(arities)
    if prod(sorted(arities)[-constraints.parent_limit - 1 :]) <= cell_limit:
        return result
    with suppress_progress():
        if result.is_optimal and len(arities) <= _MAX_EXHAUSTIVE_VARIABLES:
            improvement = _search_without_limit(scorer, dag, constraints, cell_limit)
        else:
            improvement = _score_larger_families(scorer, dag, constraints, cell_limit)
        if not improvement or improvement.saved_bits <= compute_scorer_penalty_unit(scorer):
            return result
    child, _ = improvement.family
    if not result.is_table(child):  # no limit on cells applies to its regression
        return result
    diagnostics = (*result.diagnostics, _create_diagnostic(improvement, scorer, cell_limit))
    return replace(result, is_optimal=False, lower_bound=None, diagnostics=diagnostics)


def _count_cells(family: _Family, arities: Sequence[int]) -> int:
    child, parents = family
    return arities[child] * prod([arities[parent] for parent in parents])


def _search_without_limit(
    scorer: Scorer, dag: Dag, constraints: Constraints, cell_limit: int
) -> _Improvement | None:
    unlimited = replace(constraints, max_cells=_UNLIMITED_CELLS, soft_max_cells=_UNLIMITED_CELLS)
    best_dag = find_optimal_dag(scorer, unlimited)
    cell_count, child = best_dag.find_largest_table(scorer.dataset.arities)
    if cell_count <= cell_limit:
        return None
    saved_bits = scorer.score_dag(dag) - scorer.score_dag(best_dag)
    return _Improvement(saved_bits, (child, best_dag.get_parents(child)))


def _score_larger_families(
    scorer: Scorer, dag: Dag, constraints: Constraints, cell_limit: int
) -> _Improvement | None:
    """Find the best replacement of one family of `dag` by one that is past `cell_limit`."""
    arities = scorer.dataset.arities
    extended_families = _generate_larger_families(dag, dag, 1, constraints, arities, cell_limit)
    pair_families = _generate_larger_families(
        dag, constraints.required, 2, constraints, arities, cell_limit
    )
    max_pair_count = int(_MAX_PAIR_WORK / scorer.work_per_family)
    candidates = [*extended_families, *islice(pair_families, max_pair_count)]
    if not candidates:
        return None
    families = Families.from_parent_sets(candidates, dag.variable_count)
    current_bits = scorer.score_families(Families.from_graph(dag))
    savings = current_bits[families.children] - scorer.score_families(families)
    best_index = int(savings.argmax())
    return _Improvement(float(savings[best_index]), candidates[best_index])


def _generate_larger_families(
    dag: Dag,
    base_dag: Dag,
    added_count: int,
    constraints: Constraints,
    arities: Sequence[int],
    cell_limit: int,
) -> Iterator[_Family]:
    """Yield the families past `cell_limit` that add `added_count` parents to one of `base_dag`.

    Each can replace its child's family in `dag` without a cycle.
    """
    max_arity = max(arities)
    for child, base_parents in enumerate(base_dag.parents):
        base_cell_count = _count_cells((child, base_parents), arities)
        max_partial_cells = base_cell_count * max_arity ** (added_count - 1)
        if len(base_parents) + added_count > constraints.parent_limit:
            continue
        if max_partial_cells * max_arity <= cell_limit:
            continue
        candidate_parents = [
            parent
            for parent in constraints.optional.get_parents(child)
            if max_partial_cells * arities[parent] > cell_limit
            and parent not in base_parents
            and not dag.has_path(child, parent)
        ]
        for added_parents in combinations(candidate_parents, added_count):
            family = (child, (*base_parents, *added_parents))
            if _count_cells(family, arities) > cell_limit:
                yield family


def _create_diagnostic(improvement: _Improvement, scorer: Scorer, cell_limit: int) -> Diagnostic:
    names = scorer.dataset.schema.names
    child, parents = improvement.family
    parent_names = sorted(names[parent] for parent in parents)
    cell_count = _count_cells(improvement.family, scorer.dataset.arities)
    return Diagnostic(
        "table_limit_reached",
        f"the limit of {cell_limit:,} cells in a table changed the result: a structure in which "
        f"{names[child]!r} has the parents {format_labels(parent_names)} saves "
        f"{improvement.saved_bits:,.1f} more bits, but that table has {cell_count:,} cells",
        columns=(names[child], *parent_names),
        values=(cell_count, cell_limit),
        parameters=("max_cells",) if cell_count <= limits.MAX_SPARSE_TABLE_CELLS else (),
    )
