"""Known scores, and invariants that hold for every built-in criterion."""

from collections import defaultdict

import numpy as np
import pytest

from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import enumerate_families
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.candidates import CandidateList

from support import reference
from support.cases import compute_laplace_kl, create_case
from support.examples import (
    CRITERION_NAMES,
    CRITERION_SPECIFICATIONS,
    HBJ_NETWORK,
    HBJ_ROWS,
    create_dataset,
    create_dataset_from_rows,
    create_random_network,
    create_scorer,
    get_rows,
    sample_dataset,
)

EMPTY_DAG = Dag.empty(3)
TRUE_DAG = HBJ_NETWORK.dag
COMPLETE_DAG = Dag.complete(3)
SCORE_EQUIVALENT_CRITERIA = ("loglik", "bic", "aic", "bdeu", "qnml")
FOUR_VARIABLE_DAGS = [Dag.complete(4), Dag.from_parents([(1, 2, 3), (), (3,), ()])]


@pytest.mark.parametrize(
    ("name", "expected_bits"),
    [
        ("mdl", (35.1533, 38.5479, 44.8477)),
        ("loglik", (29.1285, 24.0000, 23.2193)),
        ("bic", (34.1114, 32.3048, 34.8460)),
        ("aic", (33.4566, 31.2135, 33.3181)),
        ("bdeu", (35.1996, 34.3057, 36.7199)),
        ("k2", (33.5210, 30.6022, 31.3798)),
        ("fnml", (35.7897, 33.4261, 34.3847)),
        ("qnml", (35.7897, 32.2725, 32.5818)),
        ("loo", (33.2536, 30.6192, 31.7767)),
    ],
)
@pytest.mark.parametrize("use_lattice", [False, True])
def test_scores_of_the_worked_example(name, expected_bits, use_lattice):
    dataset = create_dataset_from_rows(HBJ_ROWS, HBJ_NETWORK.arities)
    scorer = create_scorer(dataset, parse_criterion(name), use_lattice)
    bits = [scorer.score_dag(dag) for dag in (EMPTY_DAG, TRUE_DAG, COMPLETE_DAG)]
    assert bits == pytest.approx(expected_bits, abs=5e-5)


@pytest.mark.parametrize(
    ("dag", "expected_kl"), [(EMPTY_DAG, 0.772850), (TRUE_DAG, 0.292043), (COMPLETE_DAG, 0.325803)]
)
def test_true_errors_of_the_worked_example(dag, expected_kl):
    case = create_case(HBJ_NETWORK, create_dataset_from_rows(HBJ_ROWS, HBJ_NETWORK.arities))
    kl = compute_laplace_kl(case, dag, parse_criterion("mdl"))
    assert kl == pytest.approx(expected_kl, abs=5e-7)


# The shapes reach every counting method: row by row, bitmaps, and hashing.
@pytest.mark.parametrize(
    ("arities", "row_count"), [((2, 3, 1, 4), 1), ((2, 2, 3, 2), 700), ((3, 17, 2, 12), 25)]
)
@pytest.mark.parametrize("specification", CRITERION_SPECIFICATIONS)
def test_every_family_matches_the_reference(specification, arities, row_count):
    dataset = sample_dataset(create_random_network(arities, row_count, edge_count=5), row_count)
    families = enumerate_families(4)
    rows = get_rows(dataset)
    expected = [
        reference.compute_family_bits(specification, rows, arities, child, parents)
        for child, parents in families
    ]
    for use_lattice in (False, True):
        scorer = create_scorer(dataset, parse_criterion(specification), use_lattice)
        assert scorer.score_families(families) == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize(("arities", "row_count"), [((2, 3, 2), 50), ((30, 30, 3), 12)])
def test_rounded_rows_match_the_reference(arities, row_count):
    specification = "mdl(round_rows=true)"
    dataset = sample_dataset(create_random_network(arities, seed=6, edge_count=2), row_count)
    structures = reference.enumerate_dags(3)
    expected = [
        reference.compute_score(specification, get_rows(dataset), arities, structure)
        for structure in structures
    ]
    candidates = CandidateList([Dag.from_parents(structure) for structure in structures])
    bits = candidates.compute_scores(parse_criterion(specification).bind(dataset))
    assert bits == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("specification", CRITERION_SPECIFICATIONS)
def test_scores_ignore_the_order_of_rows_variables_and_states(specification):
    rng = np.random.default_rng(1)
    arities = (3, 2, 4, 2, 3)
    network = create_random_network(arities, seed=2, edge_count=7)
    dataset = sample_dataset(network, 300)
    order = rng.permutation(5).tolist()
    relabelled = [rng.permutation(arities[variable])[dataset.codes[variable]] for variable in order]
    shuffled_codes = np.array(relabelled, dtype=np.uint16)[:, rng.permutation(300)]
    shuffled_dataset = create_dataset(shuffled_codes, [arities[variable] for variable in order])
    shuffled_dag = Dag.from_parents(
        [order.index(parent) for parent in network.parents[variable]] for variable in order
    )
    criterion = parse_criterion(specification)
    expected = pytest.approx(criterion.bind(dataset).score_dag(network.dag), abs=1e-9)
    assert criterion.bind(shuffled_dataset).score_dag(shuffled_dag) == expected


@pytest.mark.parametrize("name", CRITERION_NAMES)
def test_equivalent_dags_tie_exactly_under_score_equivalent_criteria(name):
    dataset = sample_dataset(create_random_network((2, 3, 2, 4), seed=3, edge_count=5), 90)
    structures = reference.enumerate_dags(4)
    candidates = CandidateList([Dag.from_parents(structure) for structure in structures])
    scores = candidates.compute_scores(parse_criterion(name).bind(dataset))
    scores_by_class = defaultdict(list)
    for structure, bits in zip(structures, scores, strict=True):
        scores_by_class[reference.compute_equivalence_key(structure)].append(bits)
    max_spread = max(map(np.ptp, scores_by_class.values()))
    assert (max_spread < 1e-9) == (name in SCORE_EQUIVALENT_CRITERIA)


@pytest.mark.parametrize("specification", [*CRITERION_SPECIFICATIONS, "mdl(round_rows=true)"])
@pytest.mark.parametrize("arities", [(2, 3, 2, 2), (3, 17, 20, 12)])
def test_a_weighted_row_counts_as_that_many_rows(specification, arities):
    dataset = sample_dataset(create_random_network(arities, seed=1, edge_count=5), 25)
    weights = np.arange(1, 26)
    weighted_dataset = create_dataset(dataset.codes, arities, weights)
    expanded_dataset = dataset.select_rows(np.arange(25).repeat(weights))
    criterion = parse_criterion(specification)
    for dag in FOUR_VARIABLE_DAGS:
        expected = pytest.approx(criterion.bind(expanded_dataset).score_dag(dag), abs=1e-9)
        for use_lattice in (False, True):
            scorer = create_scorer(weighted_dataset, criterion, use_lattice)
            assert scorer.score_dag(dag) == expected
