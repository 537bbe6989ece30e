"""Iterated local search against exact search and hill climbing."""

import pytest

from mdlstudy import read_network
from mdlstudy.graph.constraints import Constraints
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.local import family_cache
from mdlstudy.search.local.hill_climbing import run_hill_climbing

from support.search_problems import create_sample_scorer, is_acyclic, run_seeded_local_search


def test_search_reaches_the_optimum_that_hill_climbing_misses():
    scorer = create_sample_scorer("child", 1000, "bic")
    constraints = Constraints.from_limits(20)
    min_score = scorer.score_dag(find_optimal_dag(scorer, constraints))
    assert scorer.score_dag(run_hill_climbing(scorer, constraints)) > min_score + 1
    assert scorer.score_dag(run_seeded_local_search(scorer)) == pytest.approx(min_score)


def test_seed_determines_the_result():
    scorer = create_sample_scorer("child", 1000, "bic")
    assert run_seeded_local_search(scorer, seed=4) == run_seeded_local_search(scorer, seed=4)


def test_search_handles_more_than_64_variables_with_a_minimal_cache(monkeypatch):
    monkeypatch.setattr(family_cache, "_MAX_NEIGHBOR_COUNT", 1)
    truth = read_network("win95pts")
    scorer = create_sample_scorer(truth, 1000, "mdl")
    dag = run_seeded_local_search(scorer, perturbation_count=5)
    hill_climbing_dag = run_hill_climbing(scorer, Constraints.from_limits(76))
    assert is_acyclic(dag)
    assert scorer.score_dag(dag) < scorer.score_dag(truth.dag)
    assert scorer.score_dag(dag) < scorer.score_dag(hill_climbing_dag)
