"""The dynamic programme over subsets."""

import numpy as np

from mdlstudy.graph.families import enumerate_families
from mdlstudy.search.exact import subset_dp


def test_result_is_independent_of_the_block_size(monkeypatch):
    families = enumerate_families(8)
    costs = np.random.default_rng(3).normal(size=len(families))
    single_block_dag = subset_dp.find_min_cost_dag(families, costs)
    monkeypatch.setattr(subset_dp, "_BLOCK_VARIABLES", 3)
    assert subset_dp.find_min_cost_dag(families, costs) == single_block_dag
