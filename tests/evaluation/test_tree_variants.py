"""The variants of the Chow-Liu tree, against a literal choice among all spanning trees."""

from itertools import product

import numpy as np
import pytest

from mdlstudy.criteria.builtin.loglik import LogLik
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.evaluation.tree_variants import compute_variant_errors
from mdlstudy.model.network import Network
from mdlstudy.search.exact.enumeration import enumerate_dags
from mdlstudy.simulate.truths import RandomTruths


@pytest.mark.parametrize(
    ("truth_index", "variant"), list(product(range(3), ["unsmoothed", "least"]))
)
def test_a_variant_has_the_error_of_the_best_or_worst_tree(truth_index, variant):
    truth = RandomTruths(4, edges=5, concentration=2.0).generate_network(truth_index, seed=1)
    (case,) = SampleSource([(truth_index, truth)], 300, [0]).generate_cases(seed=1)
    trees = [dag for dag in enumerate_dags(4, 1) if dag.edge_count == 3 and not dag.parents[0]]
    choose, pseudocount = (min, 0) if variant == "unsmoothed" else (max, 1)
    tree = choose(trees, key=LogLik().bind(case.training).score_dag)
    counts = [
        case.training.counts(child, parents).reshape(-1, 2) + pseudocount
        for child, parents in enumerate(tree.parents)
    ]
    tables = tuple(table / np.sum(table, axis=1, keepdims=True) for table in counts)
    expected = case.truth.compute_kl(Network(truth.names, truth.states, tree.parents, tables))
    assert compute_variant_errors(case)[variant] == pytest.approx(expected)
