"""The Chow–Liu tree against the enumeration of all trees."""

import numpy as np
import pytest

from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.builtin.chow_liu import ChowLiu

from support.examples import create_random_network
from support.search_problems import create_sample_scorer, list_reference_dags


@pytest.mark.parametrize("seed", range(5))
def test_chow_liu_tree_has_the_maximum_likelihood(seed):
    scorer = create_sample_scorer(create_random_network((2, 3, 2, 4, 2), seed), 80, "loglik")
    constraints = Constraints.from_limits(5)
    rng = np.random.default_rng(0)
    tree = ChowLiu().choose_dag(scorer.dataset, constraints, rng, scorer.count_cache)
    rooted_trees = [
        dag for dag in list_reference_dags(5).dags if list(map(len, dag.parents)) == [0, 1, 1, 1, 1]
    ]
    assert tree in rooted_trees
    assert tree.edge_count == 4
    assert scorer.score_dag(tree) == pytest.approx(min(map(scorer.score_dag, rooted_trees)))
