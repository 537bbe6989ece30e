"""The kinds of distribution that an estimator fits."""

from itertools import product

import numpy as np
import pytest

from mdlstudy import Network
from mdlstudy.criteria.builtin.mdl import Mdl
from mdlstudy.criteria.builtin.mdl_default import MdlDefault
from mdlstudy.criteria.builtin.mdl_tree import MdlTree
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.graph.dag import Dag
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import LEAF, DecisionTree, TreeDistribution

from support.examples import create_dataset

CHILD = 2
PARENTS = (0, 1)


@pytest.fixture
def dataset():
    """Fifty observations of each configuration, in which C is 1 exactly if A is 2 and B is 1."""
    rows = [(a, b, int((a, b) == (2, 1))) for a, b in product(range(3), range(2))]
    return create_dataset(np.transpose(rows), (3, 2, 2), weights=[50] * 6)


def fit_child(dataset, criterion):
    counts = dataset.counts(CHILD, PARENTS)
    return Laplace().fit_distribution(counts, CHILD, PARENTS, criterion.bind(dataset))


def test_mdl_fits_a_full_table(dataset):
    distribution = fit_child(dataset, Mdl())
    assert isinstance(distribution, TableDistribution)
    assert distribution.to_table()[:, 1] == pytest.approx([1 / 52] * 5 + [51 / 52])


def test_mdl_tree_fits_a_tree(dataset):
    distribution = fit_child(dataset, MdlTree())
    assert isinstance(distribution, TreeDistribution)
    assert distribution.tree == DecisionTree((3, 2), (1, LEAF, 0, LEAF, LEAF, LEAF))
    assert distribution.parameter_count == 4
    assert distribution.probabilities[:, 1] == pytest.approx([1 / 152, 1 / 52, 1 / 52, 51 / 52])


def test_mdl_default_fits_a_table_with_a_shared_default_row(dataset):
    distribution = fit_child(dataset, MdlDefault())
    assert isinstance(distribution, TableDistribution)
    assert distribution.to_table()[:, 1] == pytest.approx([1 / 252] * 5 + [51 / 52])


def test_expected_counts_may_be_fractional():
    distribution = Laplace().fit_distribution(np.array([0.5, 2.5]), 0, ())
    assert distribution.to_table() == pytest.approx(np.array([[0.3, 0.7]]))


def test_a_fitted_network_is_a_plain_network(dataset):
    dag = Dag.from_parents([(), (), PARENTS])
    network = Laplace().fit_network(dataset, dag, MdlTree().bind(dataset))
    assert type(network) is Network
    assert network.dag == dag
    assert [distribution.tree.leaf_count for distribution in network.distributions] == [1, 1, 4]
