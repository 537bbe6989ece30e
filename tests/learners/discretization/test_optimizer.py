"""The optimal cuts of one column, against exhaustive enumeration."""

from itertools import combinations
from math import lgamma, log

import numpy as np
import pandas as pd
import pytest

from mdlstudy.criteria.builtin.k2 import K2
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.discretization.optimizer import CutPointOptimizer
from mdlstudy.learners.discretization.ranks import RankedDataset


@pytest.mark.parametrize("seed", range(6))
def test_the_best_cuts_match_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(9, size=80)
    a, b, c = ((x // step + (rng.random(80) < 0.2)) % 3 for step in (2, 3, 80))
    x_labels = np.where(rng.random(80) < 0.1, "<5", (x + 0.5).astype(str))
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "x": x_labels, "n": rng.integers(1, 3, 80)})
    dataset, _ = read_dataset(
        frame[:50], {"weights": "n", "weight_type": "frequency", "keep": ["a", "b", "c"]}
    )
    ranked_dataset = RankedDataset(dataset)
    x_index = 3
    dag = Dag.from_edges(4, [(0, x_index), (x_index, 1), (2, 1)])
    column = ranked_dataset.columns[x_index]

    def compute_bits(cuts, dag=dag):
        binned_dataset = ranked_dataset.to_rank_dataset({x_index: cuts})
        order_bits = sum(lgamma(count + 1) for count in binned_dataset.counts(x_index, ())) / log(2)
        return K2().bind(binned_dataset).score_dag(dag) + order_bits + len(cuts)

    candidates = range(1, column.cell_count)
    all_cuts = [cuts for cut_count in range(1, 8) for cuts in combinations(candidates, cut_count)]
    optimizer = CutPointOptimizer(ranked_dataset, Constraints.from_limits(4), max_bins=8)
    partition = optimizer.optimize_column(x_index, dag)
    best_bits = compute_bits(partition.cuts)
    assert column.label_count == 1
    assert best_bits == pytest.approx(min(map(compute_bits, all_cuts)))
    isolated_bits = compute_bits((), dag.isolate_variables({x_index}))
    assert partition.saved_bits == pytest.approx(isolated_bits - best_bits)
