"""Every search under random constraints, against brute force."""

import numpy as np
import pytest

from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.local.hill_climbing import run_hill_climbing

from support.examples import create_random_network, create_scorer
from support.search_problems import (
    create_constraints,
    create_sample_scorer,
    is_acyclic,
    list_reference_dags,
    run_seeded_local_search,
)


@pytest.mark.parametrize("seed", range(12))
def test_searches_satisfy_constraints_and_find_the_best_allowed_dag(seed):
    rng = np.random.default_rng(seed)
    truth = create_random_network((2, 3, 2, 2, 3), seed, edge_count=7)
    scorer = create_sample_scorer(truth, 500, "bic")
    lattice_scorer = create_scorer(scorer.dataset, scorer.criterion, use_lattice=True)
    required = create_random_network((2,) * 5, seed + 100, edge_count=2).dag
    forbidden_masks = [rng.integers(32) & rng.integers(32) for _ in range(5)]
    constraints = create_constraints(required, forbidden_masks, max_parents=2)
    required_edges = set(required.edges)
    forbidden_edges = set(constraints.forbidden.edges)

    def is_allowed(dag):
        edges = set(dag.edges)
        return required_edges <= edges and not edges & forbidden_edges and dag.max_parent_count <= 2

    dag_list = list_reference_dags(5)
    scored_dags = zip(dag_list.dags, dag_list.compute_scores(scorer), strict=True)
    min_score = min(score for dag, score in scored_dags if is_allowed(dag))
    optimal_dags = [
        find_optimal_dag(scorer, constraints),
        find_optimal_dag(lattice_scorer, constraints),
        run_seeded_local_search(scorer, constraints),
    ]
    for dag in optimal_dags:
        assert scorer.score_dag(dag) == pytest.approx(min_score)
    for dag in (*optimal_dags, run_hill_climbing(scorer, constraints)):
        assert is_allowed(dag)
        assert is_acyclic(dag)
