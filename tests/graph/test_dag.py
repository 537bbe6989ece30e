"""`Dag` and `Constraints`, against NetworkX and plain sets of edges."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest

from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.graph.families import Families

VARIABLE_COUNT = 70  # more than one word of a bit set


def create_random_graphs(seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(VARIABLE_COUNT).tolist()
    edges = [
        (parent, child)
        for index, child in enumerate(order)
        for parent in order[:index]
        if rng.random() < 0.04
    ]
    graph = nx.empty_graph(VARIABLE_COUNT, create_using=nx.DiGraph)
    graph.add_edges_from(edges)
    return Dag.from_edges(VARIABLE_COUNT, edges), graph


@pytest.mark.parametrize("seed", range(5))
def test_queries_match_networkx(seed):
    dag, graph = create_random_graphs(seed)
    assert set(dag.edges) == set(graph.edges)
    assert dag.edge_count == graph.number_of_edges()
    assert dag.max_parent_count == max(degree for _, degree in graph.in_degree)
    assert list(Families.from_graph(dag)) == list(enumerate(dag.parents))
    order = dag.sort_topologically()
    assert all(order.index(parent) < order.index(child) for parent, child in graph.edges)
    moral_graph = nx.moral_graph(graph)
    for variable in graph:
        ancestors = nx.ancestors(graph, variable)
        assert dag.get_parents(variable) == tuple(sorted(graph.predecessors(variable)))
        assert dag.get_children(variable) == tuple(sorted(graph.successors(variable)))
        assert dag.get_neighbors(variable) == set(nx.all_neighbors(graph, variable))
        assert dag.get_markov_blanket(variable) == set(moral_graph[variable])
        assert set(dag.get_ancestral_set([variable])) == ancestors | {variable}
        assert {source for source in graph if dag.has_path(source, variable)} == ancestors


def test_edits_return_new_dags():
    dag = Dag.from_parents([(), (0,), (0, 1)])
    assert dag == Dag.complete(3)
    assert dag.remove_edge(0, 2).edges == [(0, 1), (1, 2)]
    assert dag.remove_edge(0, 2).add_edge(0, 2) == dag
    assert dag.replace_parents(2, [1]) == dag.remove_edge(0, 2)
    assert dag.isolate_variables({1}) == Dag.from_edges(3, [(0, 2)])
    assert dag.count_parameters([2, 3, 4]) == 1 + 2 * 2 + 6 * 3
    assert dag.find_largest_table([2, 3, 4]) == (24, 2)


def test_constraints_partition_the_edges():
    constraints = Constraints(Dag.from_edges(4, [(0, 1)]), Digraph.from_edges(4, [(2, 3)]))
    optional_edges = set(permutations(range(4), 2)) - {(0, 1), (2, 3)}
    assert set(constraints.optional.edges) == optional_edges
    without_last = {edge for edge in optional_edges if 3 not in edge}
    assert set(constraints.isolate_variables({3}).optional.edges) == without_last
    ascending = {(parent, child) for parent, child in optional_edges if parent < child}
    assert set(constraints.restrict_to_order(range(4)).optional.edges) == ascending
    assert constraints.is_satisfied_by(Dag.from_edges(4, [(0, 1), (3, 2)]))
    assert not constraints.is_satisfied_by(Dag.complete(4))
    assert not constraints.is_satisfied_by(Dag.empty(4))
