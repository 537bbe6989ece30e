"""Hill climbing against a literal scan of every move."""

import pytest

from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.search.local.hill_climbing import run_hill_climbing

from support.examples import create_random_network
from support.search_problems import create_sample_scorer, generate_neighbor_dags


def test_result_is_a_local_optimum():
    truth = create_random_network((2, 3) * 4, seed=5, edge_count=13)
    scorer = create_sample_scorer(truth, 2000, "bic")
    dag = run_hill_climbing(scorer, Constraints.from_limits(8))
    assert dag.edge_count > 5
    assert min(map(scorer.score_dag, generate_neighbor_dags(dag))) >= scorer.score_dag(dag) - 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_each_move_has_the_largest_gain(seed):
    truth = create_random_network((2, 3, 2) * 3, seed, edge_count=18)
    scorer = create_sample_scorer(truth, 3000, "k2")
    expected = Dag.empty(9)
    while True:
        best_neighbor = min(generate_neighbor_dags(expected), key=scorer.score_dag)
        if scorer.score_dag(best_neighbor) >= scorer.score_dag(expected):
            break
        expected = best_neighbor
    assert run_hill_climbing(scorer, Constraints.from_limits(9)) == expected
