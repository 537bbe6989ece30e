"""The merging of the solutions of several regions."""

import numpy as np
import pytest

from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.search.local.merging import merge_solutions
from mdlstudy.search.local.solution import OrderedDag

from support.examples import create_random_network
from support.search_problems import is_acyclic

VARIABLE_COUNT = 70  # so that a bit set has two words


def create_solution(dag, costs):
    parent_words = Families.from_graph(dag).parent_words
    return OrderedDag(parent_words, np.array(costs, float), np.array(dag.sort_topologically()))


def sample_improved_solutions(initial_dag, solution_count, rng):
    """Sample solutions with a few edges toggled, and a negative cost for each changed family."""
    solutions = []
    while len(solutions) < solution_count:
        dag = initial_dag
        for child, parent in rng.integers(VARIABLE_COUNT, size=(6, 2)).tolist():
            dag = dag.replace_parents(child, set(dag.get_parents(child)) ^ {parent})
        if is_acyclic(dag):
            is_changed = [
                dag.get_parents(child) != parents
                for child, parents in enumerate(initial_dag.parents)
            ]
            costs = np.where(is_changed, -rng.random(VARIABLE_COUNT), 0)
            solutions.append(create_solution(dag, costs))
    return solutions


def test_merge_applies_each_gain_that_creates_no_cycle():
    initial_dag = Dag.from_edges(6, [(0, 1), (2, 3)])
    initial_solution = create_solution(initial_dag, [5] * 6)
    best_solution = create_solution(initial_dag.add_edge(1, 2), [5, 5, 1, 5, 5, 5])
    other_solution = create_solution(initial_dag.add_edge(3, 0).add_edge(5, 4), [4, 5, 5, 5, 4, 5])
    merged = merge_solutions(initial_solution, [other_solution, best_solution], tolerance=1e-9)
    assert merged.to_dag() == Dag.from_edges(6, [(0, 1), (1, 2), (2, 3), (5, 4)])
    assert merged.costs.tolist() == [5, 5, 1, 5, 4, 5]


@pytest.mark.parametrize("seed", range(20))
def test_merged_solution_has_a_topological_order_and_the_lowest_cost(seed):
    initial_dag = create_random_network((2,) * VARIABLE_COUNT, seed, edge_count=90).dag
    initial_solution = create_solution(initial_dag, [0] * VARIABLE_COUNT)
    solutions = sample_improved_solutions(initial_dag, 8, np.random.default_rng(seed))
    merged = merge_solutions(initial_solution, solutions, tolerance=1e-9)
    assert sorted(merged.order) == list(range(VARIABLE_COUNT))
    positions = np.argsort(merged.order)
    assert all(positions[parent] < positions[child] for parent, child in merged.to_dag().edges)
    assert merged.costs.sum() < min(solution.costs.sum() for solution in solutions)
