"""Exact search against brute force, and the integer programme against the dynamic programme."""

import numpy as np
import pytest

from mdlstudy import LimitError
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.graph.families import enumerate_families
from mdlstudy.search.exact.enumeration import DagSpace
from mdlstudy.search.exact.solvers import find_optimal_dag, solve_integer_programme
from mdlstudy.search.tie_break import compute_family_penalties, compute_scorer_penalty_unit

from support import reference
from support.examples import CRITERION_SPECIFICATIONS, create_random_network, get_rows
from support.search_problems import (
    UNLIMITED,
    create_binary_scorer,
    create_random_problem,
    create_sample_scorer,
    is_acyclic,
    sum_family_costs,
)


@pytest.mark.parametrize("criterion", CRITERION_SPECIFICATIONS)
def test_dynamic_programme_matches_brute_force(criterion):
    arities = (3, 2, 4, 2)
    constraints = Constraints.from_limits(4)
    for seed, row_count in enumerate((5, 60, 600)):
        truth = create_random_network(arities, seed, edge_count=4)
        scorer = create_sample_scorer(truth, row_count, criterion)
        rows = get_rows(scorer.dataset)
        bits_by_family = {
            family: reference.compute_family_bits(criterion, rows, arities, *family)
            for family in enumerate_families(4)
        }
        min_score = min(
            sum(bits_by_family[family] for family in enumerate(parents))
            for parents in reference.enumerate_dags(4)
        )
        for dag in (find_optimal_dag(scorer, constraints), DagSpace(constraints).find_best(scorer)):
            assert is_acyclic(dag)
            assert scorer.score_dag(dag) == pytest.approx(min_score, abs=1e-8)


@pytest.mark.parametrize("criterion", CRITERION_SPECIFICATIONS)
def test_integer_programme_matches_dynamic_programme(criterion):
    for seed in range(24):
        scorer, constraints = create_random_problem(criterion, seed)
        result = solve_integer_programme(
            scorer, constraints, constraints.required, UNLIMITED, UNLIMITED
        )
        assert result.is_optimal
        assert is_acyclic(result.dag)
        # The costs include tie penalties: the programme resolves a ten-thousandth of their unit.
        penalty_unit = compute_scorer_penalty_unit(scorer)
        dag_space = DagSpace(constraints)
        families = dag_space.families
        costs = scorer.score_families(families) + penalty_unit * compute_family_penalties(families)
        expected = sum_family_costs(dag_space.find_best(scorer), families, costs)
        actual = sum_family_costs(result.dag, families, costs)
        assert actual == pytest.approx(expected, abs=2e-4 * penalty_unit, rel=0)


def test_last_of_63_variables_can_be_a_parent():
    codes = np.random.default_rng(0).integers(2, size=(63, 200), dtype=np.uint16)
    codes[62] = codes[0] ^ codes[61]  # no single edge shows this dependence
    scorer = create_binary_scorer(codes, "mdl")
    forbidden = Digraph.from_edges(63, [(0, 61), (0, 62)])
    constraints = Constraints(Dag.empty(63), forbidden, max_parents=2)
    result = solve_integer_programme(scorer, constraints, Dag.empty(63), UNLIMITED, UNLIMITED)
    assert result.is_optimal
    assert result.dag.get_parents(0) == (61, 62)


@pytest.mark.parametrize(
    ("variable_count", "criterion", "max_families", "message"),
    [
        (64, "bic", None, "at most 63 variables"),
        (21, "qnml", None, "no pruning bound"),
        (20, "bic", 1000, "more than 1,000 families"),
    ],
)
def test_oversized_problem_is_rejected(variable_count, criterion, max_families, message):
    codes = np.random.default_rng(0).integers(2, size=(variable_count, 500), dtype=np.uint16)
    scorer = create_binary_scorer(codes, criterion)
    with pytest.raises(LimitError, match=message):
        find_optimal_dag(scorer, Constraints.from_limits(variable_count), max_families=max_families)
