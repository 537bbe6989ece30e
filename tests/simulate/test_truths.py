"""Random truths beyond the paper's."""

import numpy as np
import pytest

from mdlstudy.simulate.truths import RandomTruths


def test_truths_have_the_requested_arities_edges_and_parents():
    random_truths = RandomTruths(12, states=[2, 4], edges=20, max_parents=2)
    networks = [random_truths.generate_network(index, seed=1) for index in range(20)]
    assert {arity for network in networks for arity in network.arities} == {2, 3, 4}
    assert {network.dag.edge_count for network in networks} == {20}
    assert {network.dag.max_parent_count for network in networks} == {2}


@pytest.mark.parametrize("concentration", [0.1, 1, 10])
def test_table_rows_have_the_dirichlet_variance(concentration):
    random_truths = RandomTruths(8, states=3, edges=28, concentration=concentration)
    probabilities = np.concatenate(random_truths.generate_network(0, seed=1).tables)
    assert probabilities.var() == pytest.approx(2 / 9 / (3 * concentration + 1), rel=0.06)


def test_a_tree_table_has_few_distinct_rows_and_depends_on_every_parent():
    network = RandomTruths(7, states=[2, 3], edges=21, tables="tree").generate_network(0, seed=1)
    for parents, table in zip(network.parents, network.tables, strict=True):
        parent_arities = [network.arities[parent] for parent in parents]
        leaf_count = 1 + sum(arity - 1 for arity in parent_arities)
        assert len(np.unique(table, axis=0)) == leaf_count
        probabilities = table.reshape(*parent_arities, -1)
        assert all(np.ptp(probabilities, axis=axis).any() for axis in range(len(parents)))
