"""The criteria that pool parent configurations, and the distributions fitted under them."""

from math import ceil, log2

import numpy as np
import pytest

from mdlstudy.criteria.builtin.mdl_tree import MdlTree
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.learners.registry import parse_criterion

from support import reference
from support.cases import compute_laplace_kl, create_case
from support.examples import (
    create_dataset,
    create_random_network,
    get_rows,
    sample_dataset,
)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["mdl", "mdl_tree", "mdl_default"])
def test_true_error_of_each_fit_matches_the_full_joint(name, seed):
    truth = create_random_network((2, 3, 2, 3), seed, edge_count=5)
    case = create_case(truth, sample_dataset(truth, 400))
    rows = get_rows(case.training)
    true_joint = reference.compute_network_joint(truth)
    for dag in (truth.dag, Dag.complete(4), Dag.from_parents([(1, 2, 3), (), (), ()])):
        fitted_joint = reference.compute_fitted_joint(rows, truth.arities, dag.parents, name)
        expected = pytest.approx(reference.compute_kl(true_joint, fitted_joint), abs=1e-9)
        assert compute_laplace_kl(case, dag, parse_criterion(name)) == expected


def test_a_large_family_gets_the_greedy_tree():
    arities = (9, 9, 9, 9, 2, 2, 7)
    child = 6
    parents = range(6)
    row_count = 1500
    rng = np.random.default_rng(5)
    codes = np.array([rng.integers(arity, size=row_count) for arity in arities], dtype=np.uint16)
    codes[child] = np.where(codes[4] == 1, codes[0] % 7, codes[5])
    dataset = create_dataset(codes, arities)
    table = reference.count_table(get_rows(dataset), arities, child, parents)
    bits_per_parameter = ceil(log2(row_count)) / 2
    tree_bits, leaves = reference.find_best_tree(
        table, arities[:child], arities[child], bits_per_parameter, greedy=True
    )
    assert len(leaves) > 9  # more than one level

    scorer = MdlTree().bind(dataset)
    (bits,) = scorer.score_families(Families.from_parent_sets([(child, parents)], len(arities)))
    parent_bits = ceil(log2(len(arities))) * len(parents)
    assert bits == pytest.approx(tree_bits + parent_bits, abs=1e-9)

    expected_rows = {}
    for leaf in leaves:
        leaf_counts = reference.pool_counts(table, leaf, arities[child])
        expected_rows |= dict.fromkeys(leaf, reference.estimate_laplace(leaf_counts))
    expected_table = np.array([expected_rows[configuration] for configuration in table])
    distribution = Laplace().fit_distribution(
        dataset.counts(child, parents), child, parents, scorer
    )
    assert distribution.tree.leaf_count == len(leaves)
    assert distribution.to_table() == pytest.approx(expected_table)
