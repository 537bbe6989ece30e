"""The search of large problems: screened parents, regions and annealing."""

import numpy as np
import pytest

from mdlstudy._runtime.threads import use_threads
from mdlstudy.graph.constraints import Constraints
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.local import family_cache, iterated_search, large_search, perturbation
from mdlstudy.search.local.hill_climbing import run_hill_climbing
from mdlstudy.search.local.screening import select_candidate_parents, shortlist_interactions

from support.examples import create_random_network
from support.search_problems import (
    create_binary_scorer,
    create_constraints,
    create_sample_scorer,
    generate_neighbor_dags,
    is_acyclic,
    run_seeded_local_search,
)


@pytest.fixture(autouse=True)
def force_large_search(monkeypatch):
    monkeypatch.setattr(iterated_search, "_MAX_SMALL_SEARCH_ROWS", 0)


@pytest.mark.parametrize("variable_count", [1, 2, 3, 12])
@pytest.mark.parametrize("seed", range(3))
def test_search_satisfies_constraints_and_reaches_the_optimum(variable_count, seed):
    arities = ((2, 3) * 6)[:variable_count]
    truth = create_random_network(arities, seed, edge_count=variable_count - 1)
    scorer = create_sample_scorer(truth, 500, "bic")
    required = create_random_network(arities, seed + 100, edge_count=variable_count // 4).dag
    masks = np.random.default_rng(seed).integers(1 << variable_count, size=(2, variable_count))
    constraints = create_constraints(required, masks[0] & masks[1], max_parents=3)
    dag = run_seeded_local_search(scorer, constraints)
    assert constraints.is_satisfied_by(dag)
    assert is_acyclic(dag)
    min_score = scorer.score_dag(find_optimal_dag(scorer, constraints))
    assert scorer.score_dag(dag) == pytest.approx(min_score)


def test_search_satisfies_constraints_among_screened_parents():
    rng = np.random.default_rng(0)
    scorer = create_sample_scorer("alarm", 500, "bic")
    required = create_random_network((2,) * 37, 0, edge_count=6).dag
    forbidden_masks = [rng.integers(1 << 37) for _ in range(37)]
    constraints = create_constraints(required, forbidden_masks, max_parents=2)
    dag = run_seeded_local_search(scorer, constraints)
    assert constraints.is_satisfied_by(dag)
    assert is_acyclic(dag)
    assert scorer.score_dag(dag) < scorer.score_dag(run_hill_climbing(scorer, constraints))


def test_batched_climbing_ends_in_a_local_optimum_among_all_parents(monkeypatch):
    monkeypatch.setattr(large_search, "_MIN_BATCHING_VARIABLES", 0)
    scorer = create_sample_scorer("alarm", 300, "bic")
    dag = run_seeded_local_search(scorer, perturbation_count=1)
    assert min(map(scorer.score_dag, generate_neighbor_dags(dag))) >= scorer.score_dag(dag) - 1e-6


@pytest.mark.parametrize(
    ("module", "limit_name", "limit"),
    [(family_cache, "_MAX_NEIGHBOR_COUNT", 1), (perturbation, "_ROWS_PER_ROUND", 1e7)],
)
def test_thread_count_has_no_effect_when_a_limit_is_reached(monkeypatch, module, limit_name, limit):
    monkeypatch.setattr(module, limit_name, limit)
    scorer = create_sample_scorer("win95pts", 1000, "aic")
    dag = run_seeded_local_search(scorer, perturbation_count=3)
    with use_threads(3):
        assert run_seeded_local_search(scorer, perturbation_count=3) == dag
    assert is_acyclic(dag)
    hill_climbing_dag = run_hill_climbing(scorer, Constraints.from_limits(76))
    assert scorer.score_dag(dag) < scorer.score_dag(hill_climbing_dag)


def test_annealing_returns_the_best_visited_optimum(monkeypatch):
    monkeypatch.setattr(large_search, "_INITIAL_TEMPERATURE", 1e6)
    monkeypatch.setattr(large_search, "_COOLING_FRACTION", 1e6)
    scorer = create_sample_scorer("alarm", 500, "bic")
    annealed_dag = run_seeded_local_search(scorer)
    hill_climbing_dag = run_seeded_local_search(scorer, perturbation_count=0)
    assert scorer.score_dag(annealed_dag) <= scorer.score_dag(hill_climbing_dag)


def test_thorough_search_anneals_again_only_after_a_gain(monkeypatch):
    round_counts = []
    run_rounds = large_search._StagedSearch.run_rounds

    def record_rounds(search, round_count, greedy_round_count):
        round_counts.append(round_count)
        return run_rounds(search, round_count, greedy_round_count)

    monkeypatch.setattr(large_search._StagedSearch, "run_rounds", record_rounds)
    scorer = create_sample_scorer("win95pts", 300, "bic")
    monkeypatch.setattr(large_search, "_MIN_REANNEALING_GAIN", np.inf)
    dag = run_seeded_local_search(scorer, perturbation_count=3, thorough=True)
    assert round_counts == [3]
    assert run_seeded_local_search(scorer, perturbation_count=3) == dag

    monkeypatch.setattr(large_search, "_MIN_REANNEALING_GAIN", -np.inf)
    reannealed_dag = run_seeded_local_search(scorer, perturbation_count=3, thorough=True)
    assert round_counts[-1] > 30
    assert scorer.score_dag(reannealed_dag) < scorer.score_dag(dag)
    with use_threads(3):
        parallel_dag = run_seeded_local_search(scorer, perturbation_count=3, thorough=True)
    assert parallel_dag == reannealed_dag


def test_interacting_parents_are_shortlisted():
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(100, 2000))
    codes[1] = rng.random(2000) < 0.4  # so that the child depends weakly on its other parent
    codes[2] = codes[0] ^ codes[1]
    scorer = create_binary_scorer(codes, "bic")
    constraints = Constraints.from_limits(100)
    cache = family_cache.create_family_cache(scorer, constraints)
    shortlist = np.zeros((100, 100), dtype=bool)
    shortlist_interactions(scorer, cache, constraints.required, constraints.required, shortlist)
    assert shortlist[:3, :3].all()
    assert shortlist.sum() < 100


def test_hub_keeps_its_children_and_has_few_candidate_parents():
    rng = np.random.default_rng(0)
    noise_probabilities = np.array([0] + [0.2] * 59)[:, None]
    codes = rng.integers(2, size=1000) ^ (rng.random((60, 1000)) < noise_probabilities)
    dag = run_seeded_local_search(create_binary_scorer(codes, "bic"), perturbation_count=2)
    assert len(dag.get_neighbors(0)) == 59
    is_candidate = select_candidate_parents(np.zeros((60, 60), dtype=bool), dag)
    assert is_candidate.sum(axis=1).max() < 10
