"""Random DAGs, for truths and for sets of candidates."""

from functools import lru_cache
from itertools import cycle
from math import ceil, comb

import numpy as np

from mdlstudy.graph.dag import Dag

_MAX_ATTEMPTS = 2000  # consecutive duplicates, after which an edge count is considered exhausted


def count_max_edges(variable_count: int, max_parents: int | None = None) -> int:
    """Count the edges of the densest DAG with `variable_count` variables, within `max_parents`."""
    if max_parents is None:
        return comb(variable_count, 2)
    return sum(min(predecessor_count, max_parents) for predecessor_count in range(variable_count))


def sample_dag(
    variable_count: int, edge_count: int, rng: np.random.Generator, max_parents: int | None = None
) -> Dag:
    """Draw a uniformly random order of the variables, then `edge_count` random edges that fit it.

    Edges are taken in random order, skipping those whose child already has `max_parents` parents.
    """
    order = rng.permutation(variable_count).tolist()
    position_pairs = _get_position_pairs(variable_count)
    parent_counts = [0] * variable_count
    edges: list[tuple[int, int]] = []
    for pair_index in rng.permutation(len(position_pairs)).tolist():
        if len(edges) == edge_count:
            break
        parent_position, child_position = position_pairs[pair_index]
        child = order[child_position]
        if parent_counts[child] != max_parents:
            parent_counts[child] += 1
            edges.append((order[parent_position], child))
    return Dag.from_edges(variable_count, edges)


@lru_cache(maxsize=1)
def _get_position_pairs(variable_count: int) -> list[tuple[int, int]]:
    """Return every (earlier, later) pair of positions in an order of `variable_count` variables."""
    return [(earlier, later) for later in range(variable_count) for earlier in range(later)]


def sample_candidate_dags(
    variable_count: int, dag_count: int, rng: np.random.Generator, max_parents: int | None = None
) -> list[Dag]:
    """Draw `dag_count` distinct DAGs, spread over the edge counts as evenly as possible.

    They include the empty DAG and the densest one. At least `dag_count` DAGs must exist.
    """
    max_edge_count = count_max_edges(variable_count, max_parents)
    extreme_dags = [Dag.empty(variable_count), _create_densest_dag(variable_count, max_parents)]
    dags = dict.fromkeys(extreme_dags)  # an ordered set
    exhausted_edge_counts: set[int] = set()

    def add_new_dag(edge_count: int) -> None:
        if edge_count in exhausted_edge_counts:
            return
        for _ in range(_MAX_ATTEMPTS):
            dag = sample_dag(variable_count, edge_count, rng, max_parents)
            if dag not in dags:
                dags[dag] = None
                return
        exhausted_edge_counts.add(edge_count)

    for index in range(1, dag_count - 1):
        add_new_dag(ceil(index * max_edge_count / (dag_count - 1)))
    # Make up for the edge counts that have too few DAGs.
    edge_counts = cycle(range(1, max_edge_count + 1))
    while len(dags) < dag_count:
        if len(exhausted_edge_counts) == max_edge_count:
            exhausted_edge_counts.clear()
        add_new_dag(next(edge_counts))
    return list(dags)


def _create_densest_dag(variable_count: int, max_parents: int | None) -> Dag:
    """Create the DAG in which each variable's parents are the `max_parents` just before it."""
    if max_parents is None:
        return Dag.complete(variable_count)
    return Dag.from_parents(
        range(max(child - max_parents, 0), child) for child in range(variable_count)
    )
