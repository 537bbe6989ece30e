"""Equivalence classes, against an enumeration of all DAGs."""

from collections import defaultdict
from itertools import combinations

from mdlstudy.graph.dag import Dag
from mdlstudy.graph.equivalence import compute_cpdag, find_compelled_edges

from support import reference


def test_compelled_edges_and_distances_match_the_enumerated_classes():
    classes = defaultdict(list)
    for parents in reference.enumerate_dags(5):
        classes[reference.compute_equivalence_key(parents)].append(Dag.from_parents(parents))
    assert len(classes) == 8782
    representatives = []
    for (skeleton, _), dags in classes.items():
        shared_edges = set.intersection(*(set(dag.edges) for dag in dags))
        assert all(set(find_compelled_edges(dag).edges) == shared_edges for dag in dags)
        orientations = dict.fromkeys(skeleton, "undirected")
        orientations |= {frozenset(edge): edge for edge in shared_edges}
        representatives.append((dags[-1], orientations))
    for (first_dag, first), (second_dag, second) in combinations(representatives[::150], 2):
        expected = sum(first.get(pair) != second.get(pair) for pair in first | second)
        assert compute_cpdag(first_dag).compute_shd(compute_cpdag(second_dag)) == expected
