"""Candidate sets against literal scoring, and the tie rule that all searches share."""

from functools import cache

import pytest

from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.exact.enumeration import DagSpace
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.local.hill_climbing import run_hill_climbing
from mdlstudy.simulate.truths import RandomTruths

from support import reference
from support.cases import compute_laplace_kl, create_case
from support.examples import create_dataset_from_rows, create_scorer, get_rows, sample_dataset
from support.search_problems import list_reference_dags, run_seeded_local_search


def compute_reference_scores(rows, arities, dags):
    """Compute the MDL score of each of `dags`, given as tuples of parent tuples."""

    @cache
    def compute_bits(child, parents):
        return reference.compute_family_bits("mdl", rows, arities, child, parents)

    return [sum(compute_bits(*family) for family in enumerate(dag)) for dag in dags]


def compute_reference_divergences(rows, truth, dags):
    """Compute the KL divergence from `truth` of the Laplace fit of each of `dags`."""
    true_joint = reference.compute_network_joint(truth)

    @cache
    def fit_table(child, parents):
        table = reference.count_table(rows, truth.arities, child, parents)
        return {key: reference.estimate_laplace(counts) for key, counts in table.items()}

    def fit_joint(dag):
        tables = [fit_table(*family) for family in enumerate(dag)]
        return reference.compute_joint(truth.arities, dag, tables)

    return [reference.compute_kl(true_joint, fit_joint(dag)) for dag in dags]


@pytest.mark.parametrize(("truth_index", "row_count"), [(3, 8), (10, 128)])
def test_dynamic_programme_matches_literal_scoring_of_all_29281_dags(truth_index, row_count):
    truth = RandomTruths(5).generate_network(truth_index, seed=1)
    case = create_case(truth, sample_dataset(truth, row_count))
    rows = get_rows(case.training)
    dags = reference.enumerate_dags(5)
    scores = compute_reference_scores(rows, truth.arities, dags)
    divergences = compute_reference_divergences(rows, truth, dags)

    dag_space = DagSpace(Constraints.from_limits(5))
    scorer = case.mdl_scorer
    assert scorer.score_dag(dag_space.find_best(scorer)) == pytest.approx(min(scores), abs=1e-9)
    cross_entropies = case.compute_laplace_cross_entropies(dag_space.families)
    min_kl = compute_laplace_kl(case, dag_space.minimize_cost(cross_entropies), scorer.criterion)
    max_kl = compute_laplace_kl(case, dag_space.minimize_cost(-cross_entropies), scorer.criterion)
    assert min_kl == pytest.approx(min(divergences), abs=1e-9)
    assert max_kl == pytest.approx(max(divergences), abs=1e-9)

    dag_list = list_reference_dags(5)
    cross_entropies = case.compute_laplace_cross_entropies(dag_list.families)
    listed_divergences = dag_list.sum_costs(cross_entropies) - case.truth.entropy
    assert listed_divergences == pytest.approx(divergences, abs=1e-9)


@pytest.mark.parametrize("row_count", [8, 32, 128])
def test_candidate_list_and_dynamic_programme_break_ties_identically(row_count):
    def select_dags(candidates, case):
        cross_entropies = case.compute_laplace_cross_entropies(candidates.families)
        return [
            candidates.find_best(case.mdl_scorer),
            candidates.minimize_cost(cross_entropies),
            candidates.minimize_cost(-cross_entropies),
        ]

    dag_space = DagSpace(Constraints.from_limits(5))
    for truth_index in range(22):
        truth = RandomTruths(5).generate_network(truth_index, seed=2)
        case = create_case(truth, sample_dataset(truth, row_count))
        assert select_dags(dag_space, case) == select_dags(list_reference_dags(5), case)


def test_ties_go_to_fewer_edges_and_then_to_column_order():
    rows = [(copied, copied, independent) for copied in (0, 1) for independent in (0, 1)] * 5
    scorer = create_scorer(create_dataset_from_rows(rows, (2, 2, 2)), parse_criterion("loglik"))
    constraints = Constraints.from_limits(3)
    expected = Dag.from_edges(3, [(0, 1)])
    for search in (find_optimal_dag, run_hill_climbing, run_seeded_local_search):
        assert search(scorer, constraints) == expected
    assert DagSpace(constraints).find_best(scorer) == expected
    assert list_reference_dags(3).find_best(scorer) == expected
