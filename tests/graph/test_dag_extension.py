"""The extension of a partially directed graph to a DAG, against exhaustive enumeration."""

from collections import defaultdict
from itertools import combinations, product

from mdlstudy.graph.digraph import Digraph
from mdlstudy.graph.equivalence import extend_to_dag, get_directed_edges

from support import reference


def enumerate_digraphs(variable_count):
    """Yield each graph in which every pair is not adjacent, directed either way, or undirected."""
    choices_by_pair = [
        ([], [(low, high)], [(high, low)], [(low, high), (high, low)])
        for low, high in combinations(range(variable_count), 2)
    ]
    for choices in product(*choices_by_pair):
        yield Digraph.from_edges(variable_count, [edge for edges in choices for edge in edges])


def test_every_graph_on_four_variables_gets_a_consistent_extension_if_one_exists():
    dags_by_class = defaultdict(list)
    for dag in reference.enumerate_dags(4):
        dags_by_class[reference.compute_equivalence_key(dag)].append(dag)
    graphs = [
        graph
        for graph in enumerate_digraphs(4)
        if reference.is_acyclic(get_directed_edges(graph).parents)
    ]
    assert len(graphs) == 3608
    for graph in graphs:
        directed_parents = get_directed_edges(graph).parents
        skeleton = frozenset(map(frozenset, graph.edges))
        _, directed_colliders = reference.compute_equivalence_key(directed_parents)
        colliders = frozenset(
            collider for collider in directed_colliders if frozenset(collider[:2]) not in skeleton
        )
        consistent_dags = [
            dag
            for dag in dags_by_class[skeleton, colliders]
            if all(map(set.issubset, map(set, directed_parents), dag, strict=True))
        ]
        extension, is_consistent = extend_to_dag(graph)
        assert is_consistent == bool(consistent_dags) == (extension.parents in consistent_dags)
        assert reference.is_acyclic(extension.parents)
        assert reference.compute_equivalence_key(extension.parents)[0] == skeleton
