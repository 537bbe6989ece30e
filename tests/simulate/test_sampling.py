"""The distributions of random truths, candidates and samples."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from mdlstudy.graph.dag import Dag
from mdlstudy.simulate.dags import sample_candidate_dags, sample_dag
from mdlstudy.simulate.samples import compute_truth_key, sample_replicates
from mdlstudy.simulate.truths import RandomTruths

from support import reference
from support.examples import create_random_network, get_rows, sample_dataset


def test_truths_cycle_through_the_edge_counts_with_uniform_probabilities():
    truths = [RandomTruths(5).generate_network(index, seed=0) for index in range(330)]
    assert [truth.dag.edge_count for truth in truths] == list(range(11)) * 30
    steps = np.concatenate([table[:, 1] for truth in truths for table in truth.tables]) * 32
    assert set(steps) == set(range(33))
    assert chisquare(np.bincount(steps.astype(int))).pvalue > 0.001


def test_dag_probability_is_proportional_to_its_topological_orders():
    rng = np.random.default_rng(0)
    counts = Counter(sample_dag(4, 3, rng).parents for _ in range(20_000))
    dags = [parents for parents in reference.enumerate_dags(4) if sum(map(len, parents)) == 3]
    order_counts = np.array([*map(reference.count_topological_orders, dags)])
    observed = [counts[parents] for parents in dags]
    assert chisquare(observed, order_counts / order_counts.sum() * 20_000).pvalue > 0.001


@pytest.mark.parametrize("dag_count", [2, 10, 46, 100, 1000])
def test_candidates_are_distinct_and_balanced_over_edge_counts(dag_count):
    dags = sample_candidate_dags(10, dag_count, np.random.default_rng(0))
    assert len(set(dags)) == dag_count
    assert dags[:2] == [Dag.empty(10), Dag.complete(10)]
    assert all(reference.is_acyclic(dag.parents) for dag in dags)
    assert np.ptp(np.bincount([dag.edge_count for dag in dags])[1:]) <= 1


def test_candidates_can_cover_every_dag_or_respect_a_parent_limit():
    rng = np.random.default_rng(0)
    all_dags = set(map(Dag.from_parents, reference.enumerate_dags(3)))
    assert set(sample_candidate_dags(3, 25, rng)) == all_dags
    limited_dags = sample_candidate_dags(8, 50, rng, max_parents=2)
    assert {len(parents) for dag in limited_dags for parents in dag.parents} == {0, 1, 2}
    assert {dag.edge_count for dag in limited_dags} == set(range(14))


@pytest.mark.parametrize("seed", range(3))
def test_rows_follow_the_joint_and_impossible_rows_never_occur(seed):
    truth = create_random_network((2, 3, 4, 2), seed, edge_count=4)
    joint = reference.compute_network_joint(truth)
    possible_rows = [row for row, probability in joint.items() if probability]
    counts = Counter(get_rows(sample_dataset(truth, 200_000, seed)))
    assert len(possible_rows) < 48
    assert set(counts) <= set(possible_rows)
    observed = [counts[row] for row in possible_rows]
    expected = [joint[row] * 200_000 for row in possible_rows]
    assert chisquare(observed, expected).pvalue > 0.001


def test_replicate_does_not_depend_on_its_batch():
    truth = RandomTruths(10).generate_network(20, seed=0)
    batch = list(sample_replicates(20, truth, 30_000, range(4), seed=0))
    assert (batch[2] == next(sample_replicates(20, truth, 30_000, [2], seed=0))).all()
    assert (batch[2] != batch[3]).any()


def test_different_files_get_different_rng_keys():
    labels = ["a/truth.json", "b/truth.json", "net.v1.bif", "net.v2.bif", "asia", "asia.bif"]
    assert len({compute_truth_key(label, 8) for label in labels}) == len(labels)
    assert compute_truth_key("./a/truth.json", 8) == compute_truth_key("a/truth.json", 8)
