"""Local search under `hybrid`. A fit is costly, so a move refits a few families at once.

A move gives some children new candidate parents, among which each then chooses. The functions
that list moves take the current families and a topological `order`.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from math import fsum

from mdlstudy._runtime.progress import scale_progress
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.hybrid.scorer import FamilyRequest, HybridFamily, HybridScorer
from mdlstudy.learners.renumbering import Renumbering

type _Move = list[FamilyRequest]

_MIN_GAIN_BITS = 0.01
_MIN_HUB_DEGREE = 4  # so many tables around one variable may stand for one regression


def to_dag(families: Sequence[HybridFamily]) -> Dag:
    """Return the graph of `families`, which are in the order of their children."""
    return Dag.from_parents(family.parents for family in families)


def sum_bits(families: Sequence[HybridFamily]) -> float:
    """Return the total bits of `families`."""
    return fsum(family.bits for family in families)


def choose_in_order(scorer: HybridScorer, order: Sequence[int]) -> list[HybridFamily]:
    """Let each variable choose its parents among those before it in `order`."""
    requests = {child: frozenset(order[:position]) for position, child in enumerate(order)}
    return scorer.choose_families(sorted(requests.items()))


def choose_within_dag(scorer: HybridScorer, dag: Dag) -> list[HybridFamily]:
    """Let each variable choose its parents among those that it has in `dag`."""
    return scorer.choose_families(enumerate(map(frozenset, dag.parents)))


def improve_families(
    scorer: HybridScorer, families: Sequence[HybridFamily], max_fits: float
) -> list[HybridFamily]:
    """Apply moves until none gains, or until the scorer has made `max_fits` more fits."""
    families = list(families)
    first_count = scorer.fit_count
    generators = (_list_additions, _list_sink_moves, _list_reversals, _list_source_moves)
    renumbering = Renumbering(scorer.variable_order)
    idle_count = 0
    for generate_moves in cycle(generators):
        fraction = (scorer.fit_count - first_count) / max_fits
        if idle_count == len(generators) or fraction >= 1:
            break
        positions = renumbering.renumber_graph(to_dag(families)).sort_topologically()
        order = [scorer.variable_order[position] for position in positions]
        moves = list(generate_moves(families, order))
        with scale_progress(fraction, fraction):
            has_gained = _apply_best_moves(scorer, families, moves)
        idle_count = 0 if has_gained else idle_count + 1
    return families


def _apply_best_moves(
    scorer: HybridScorer, families: list[HybridFamily], moves: Sequence[_Move]
) -> bool:
    """Apply each of `moves` that still gains and makes no cycle, the best first."""
    fitted = iter(scorer.choose_families(request for move in moves for request in move))
    replacements = [
        dict(zip((child for child, _ in move), islice(fitted, len(move)), strict=True))
        for move in moves
    ]

    def compute_gain(replacement: dict[int, HybridFamily]) -> float:
        return fsum(families[child].bits - family.bits for child, family in replacement.items())

    has_gained = False
    dag = to_dag(families)
    for replacement in sorted(replacements, key=compute_gain, reverse=True):
        if not compute_gain(replacement) > _MIN_GAIN_BITS:
            continue
        new_dag = dag
        for child, family in replacement.items():
            new_dag = new_dag.replace_parents(child, family.parents)
        if any(new_dag.has_path(child, child) for child in replacement):
            continue
        dag = new_dag
        has_gained = True
        for child, family in replacement.items():
            families[child] = family
    return has_gained


def _list_additions(families: Sequence[HybridFamily], order: Sequence[int]) -> Iterator[_Move]:
    """Let each child choose among all the variables that do not descend from it."""
    dag = to_dag(families)
    ancestral_sets = [set(dag.get_ancestral_set([child])) for child in range(len(families))]
    for child in range(len(families)):
        candidates = (
            other for other, ancestors in enumerate(ancestral_sets) if child not in ancestors
        )
        yield [(child, frozenset(candidates))]


def _list_reversals(families: Sequence[HybridFamily], order: Sequence[int]) -> Iterator[_Move]:
    """Reverse each edge. Both ends may take the parents of either."""
    dag = to_dag(families)
    for parent, child in dag.edges:
        if _has_regression(families, [parent, child]) and not (
            dag.remove_edge(parent, child).has_path(parent, child)
        ):
            shared = frozenset(families[parent].parents + families[child].parents) - {parent}
            yield [(child, shared), (parent, shared | {child})]


def _list_sink_moves(families: Sequence[HybridFamily], order: Sequence[int]) -> Iterator[_Move]:
    """Move each variable to the end of the order. Its children may take its parents."""
    dag = to_dag(families)
    for variable, family in enumerate(families):
        children = [child for child in order if dag.has_edge(variable, child)]
        is_hub = len(dag.get_neighbors(variable)) >= _MIN_HUB_DEGREE
        if not children or not (is_hub or _has_regression(families, [variable, *children])):
            continue
        move = [(variable, frozenset(order) - {variable})]
        for position, child in enumerate(children):
            candidates = frozenset(
                (*families[child].parents, *family.parents, *children[:position])
            )
            move.append((child, candidates - {variable}))
        yield move


def _list_source_moves(families: Sequence[HybridFamily], order: Sequence[int]) -> Iterator[_Move]:
    """Move each variable to the start of the order, where its parents may take it."""
    for variable, family in enumerate(families):
        parents = [parent for parent in order if parent in family.parents]
        if parents and _has_regression(families, [variable, *parents]):
            yield [
                (variable, frozenset()),
                *(
                    (parent, frozenset((*families[parent].parents, variable, *parents[:position])))
                    for position, parent in enumerate(parents)
                ),
            ]


def _has_regression(families: Sequence[HybridFamily], variables: Sequence[int]) -> bool:
    """Test for a regression among `variables`. The first search has tried moves among tables."""
    return any(families[variable].regression for variable in variables)
