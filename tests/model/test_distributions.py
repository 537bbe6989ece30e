"""A tree distribution, against a literal walk of the tree and against its own table."""

from itertools import product

import numpy as np
import pytest

import mdlstudy
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import LEAF, DecisionTree, TreeDistribution

ARITIES = (2, 3, 4, 2, 3)
CHILD = 1
PARENTS = (4, 0, 2)


def grow_random_tree(rng, path=()):
    """Return a subtree's splits in preorder, and the (position, state) tests of each leaf."""
    untested = sorted({*range(len(PARENTS))} - {position for position, _ in path})
    if not untested or (path and rng.random() < 0.4):
        return [LEAF], [path]
    position = int(rng.choice(untested))
    splits = [position]
    leaf_paths = []
    for state in range(ARITIES[PARENTS[position]]):
        branch_splits, branch_paths = grow_random_tree(rng, (*path, (position, state)))
        splits += branch_splits
        leaf_paths += branch_paths
    return splits, leaf_paths


@pytest.mark.parametrize("seed", range(20))
def test_tree_matches_its_paths_and_its_table(seed):
    rng = np.random.default_rng(seed)
    splits, leaf_paths = grow_random_tree(rng)
    parent_arities = tuple(ARITIES[parent] for parent in PARENTS)
    probabilities = rng.dirichlet(np.ones(ARITIES[CHILD]), len(leaf_paths))
    tree = DecisionTree(parent_arities, tuple(splits))
    distribution = TreeDistribution(CHILD, PARENTS, tree, probabilities)
    expected_rows = [
        leaf_probabilities
        for configuration in product(*map(range, parent_arities))
        for path, leaf_probabilities in zip(leaf_paths, probabilities.tolist(), strict=True)
        if all(configuration[position] == state for position, state in path)
    ]
    assert distribution.to_table().tolist() == expected_rows
    assert distribution.parameter_count == len(leaf_paths) * (ARITIES[CHILD] - 1)

    table = TableDistribution(CHILD, PARENTS, np.array(expected_rows))
    codes = np.array([rng.integers(arity, size=200) for arity in ARITIES], np.uint16)
    uniforms = rng.random(200)
    assert (distribution.log_prob(codes, ARITIES) == table.log_prob(codes, ARITIES)).all()
    expected_states = table.sample(codes, ARITIES, uniforms)
    assert (distribution.sample(codes, ARITIES, uniforms) == expected_states).all()


def test_mdl_tree_learns_trees_with_fewer_parameters_than_their_tables():
    learned = mdlstudy.learn(
        mdlstudy.sample("insurance", rows=2000), criterion="mdl_tree", effort=0
    )
    distributions = learned.network.distributions
    assert all(isinstance(distribution, TreeDistribution) for distribution in distributions)
    assert sum(distribution.parameter_count for distribution in distributions) < learned.parameters
