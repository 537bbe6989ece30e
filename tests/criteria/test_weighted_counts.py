"""Criteria on counts that index no table: fractional counts, and large frequencies."""

import tracemalloc
from math import ceil, e, floor, log2

import numpy as np
import pytest

from mdlstudy.criteria.regret import approximate_regret, compute_regret
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import enumerate_families
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.exact.pruning import Pruner

from support import reference
from support.examples import create_dataset, create_random_network, create_scorer, sample_dataset

TABLE_CRITERIA = (
    *("adaptive", "aic", "bdeu", "bic", "fnml", "k2", "loglik", "loo", "qnml"),
    *("mdl", "mdl_default", "mdl_tree"),
)


def create_weighted_dataset(arities, row_count, weight_type):
    dataset = sample_dataset(create_random_network(arities, seed=3, edge_count=3), row_count)
    weights = np.random.default_rng(0).lognormal(size=row_count)
    if weight_type == "frequency":
        weights = np.ceil(weights**3 * 3000).astype(np.int64)
    return create_dataset(dataset.codes, arities, weights)


def interpolate_regret(weight, outcome_count):
    lower_bits, upper_bits = (
        compute_regret(floor(weight) + step, float(outcome_count)) for step in (0, 1)
    )
    return lower_bits + weight % 1 * (upper_bits - lower_bits)


def compute_expected_bits(name, dataset, child, parents):
    arities = dataset.arities
    r = arities[child]
    table = {
        configuration: [0.0] * r
        for configuration in reference.enumerate_configurations(arities, parents)
    }
    for row, weight in zip(dataset.codes.T.tolist(), dataset.weights.tolist(), strict=True):
        table[reference.get_configuration(row, parents)][row[child]] += weight
    count_rows = list(table.values())
    total = sum(map(sum, count_rows))
    q = len(count_rows)
    d = ceil(log2(round(total))) / 2
    parent_bits = ceil(log2(len(arities))) * len(parents)
    likelihood_bits = sum(map(reference.compute_likelihood_bits, count_rows))
    match name:
        case "adaptive":
            return reference.compute_adaptive_bits(count_rows, len(arities), len(parents))
        case "aic":
            return likelihood_bits + q * (r - 1) * log2(e)
        case "bdeu":
            return reference.compute_table_bits(count_rows, [[1 / r] * r] * q, 1 / q)
        case "bic":
            return likelihood_bits + q * (r - 1) * log2(round(total)) / 2
        case "fnml":
            return likelihood_bits + sum(interpolate_regret(sum(row), r) for row in count_rows)
        case "k2":
            return reference.compute_table_bits(count_rows, [[1 / r] * r] * q, r)
        case "loglik":
            return likelihood_bits
        case "loo":
            return sum(map(reference.compute_leave_one_out_bits, count_rows))
        case "qnml":
            return likelihood_bits + interpolate_regret(total, q * r) - interpolate_regret(total, q)
        case "mdl":
            laplace_bits = sum(map(reference.compute_laplace_bits, count_rows))
            return laplace_bits + parent_bits + d * q * (r - 1)
        case "mdl_default":
            return parent_bits + reference.find_default_table(table, r, d).bits
        case "mdl_tree":
            parent_arities = [arities[parent] for parent in parents]
            return parent_bits + reference.find_best_tree(table, parent_arities, r, d).bits


@pytest.mark.parametrize("weight_type", ["sampling", "frequency"])
@pytest.mark.parametrize(("arities", "row_count"), [((2, 3, 2), 2000), ((17, 9, 12), 40)])
@pytest.mark.parametrize("name", TABLE_CRITERIA)
def test_scores_equal_the_reference(name, arities, row_count, weight_type, monkeypatch):
    # The reference's own regret overflows on millions of draws.
    monkeypatch.setattr(
        reference, "compute_regret", lambda m, s: compute_regret(round(m), float(s))
    )
    dataset = create_weighted_dataset(
        arities, row_count // (1 if weight_type == "sampling" else 4), weight_type
    )
    families = enumerate_families(len(arities))
    expected = [compute_expected_bits(name, dataset, *family) for family in families]
    is_approximate = weight_type == "frequency" and name.endswith("nml")
    for use_lattice in (False, True):
        bits = create_scorer(dataset, parse_criterion(name), use_lattice).score_families(families)
        assert bits == pytest.approx(expected, rel=1e-10, abs=0.02 if is_approximate else 1e-6)


def test_rounded_rows_are_summed_by_their_sampling_weights():
    dataset = create_dataset([[0, 1, 1, 1]], (2,), [0.5, 1.0, 2.0, 2.5])
    counts = dataset.counts(0, ())
    row_bits = np.ceil(-np.log2((counts + 1) / (counts.sum() + 2)))
    scorer = create_scorer(dataset, parse_criterion("mdl(round_rows=true)"))
    assert scorer.score_dag(Dag.empty(1)) == pytest.approx(counts @ row_bits + 1)


@pytest.mark.parametrize("weight_type", ["sampling", "frequency"])
@pytest.mark.parametrize("name", ["adaptive", "aic", "bdeu", "bic", "k2", "mdl"])
def test_pruning_keeps_every_family_that_beats_its_subsets(name, weight_type):
    dataset = create_weighted_dataset((2, 3, 2, 4, 2, 3), 150, weight_type)
    scorer = create_scorer(dataset, parse_criterion(name))
    constraints = Constraints.from_limits(6)
    families = enumerate_families(6)
    keys = [(child, frozenset(parents)) for child, parents in families]
    bits = dict(zip(keys, scorer.score_families(families), strict=True))
    expected = {
        (child, parents)
        for child, parents in keys
        if all(
            bits[child, parents] < bits[key] - 0.01
            for key in keys
            if key[0] == child and key[1] < parents
        )
    }
    kept = Pruner(scorer, constraints).select_families(10_000, 10_000).families
    assert expected <= {(child, frozenset(parents)) for child, parents in kept}


@pytest.mark.parametrize("name", TABLE_CRITERIA)
def test_memory_does_not_grow_with_the_frequencies(name):
    codes = [[0, 0, 1, 1], [0, 1, 0, 1]]
    criterion = parse_criterion(name)
    create_scorer(create_dataset(codes, (2, 2)), criterion).score_dag(Dag.complete(2))  # compiles
    dataset = create_dataset(codes, (2, 2), [45_000_000, 1, 1_000_000, 45_000_000])
    tracemalloc.start()
    create_scorer(dataset, criterion).score_dag(Dag.complete(2))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 20e6


@pytest.mark.parametrize("draw_count", [65_537, 3_000_000])
@pytest.mark.parametrize("outcome_count", [1.0, 2.0, 3.0, 10.0, 1e3, 1e5, 1e7, 1e30, 1e200])
def test_approximate_regret_is_near_the_exact_one(draw_count, outcome_count):
    expected = compute_regret(draw_count, outcome_count)
    bits = approximate_regret(float(draw_count), outcome_count)
    assert bits == pytest.approx(expected, rel=1e-10, abs=0.002)
