"""The pruning of parents that duplicate other parents."""

import numpy as np
import pandas as pd

from mdlstudy import learn, score
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.folds import Fold
from mdlstudy.graph.constraints import Constraints
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.registry import parse_learner

COLUMN = np.random.default_rng(0).integers(3, size=200)
COPIES = pd.DataFrame({f"v{shift}": (COLUMN + shift) % 3 for shift in range(13)})


def test_copies_of_a_column_give_a_small_model():
    learned = learn(COPIES, criterion="bdeu", required=["v1->v0", "v2->v0"])
    assert learned.parents["v0"] == ["v1", "v2"]
    assert learned.parameters < 100
    assert not learned.optimal
    assert "copies" in learned.notes[-1]
    assert score(COPIES, learned.network, criterion="bdeu").bits == learned.bits


def test_a_fold_is_pruned_and_a_simulated_sample_is_not():
    dataset, _ = read_dataset(COPIES.iloc[:, :10], {})
    constraints = Constraints.from_limits(dataset.variable_count)
    pruned, unpruned = (
        case.fit_model(parse_learner("bdeu"), constraints, case.create_rng())
        for case in (Fold(dataset), EvaluationCase(dataset))
    )
    assert pruned.dag.max_parent_count == 1
    assert [diagnostic.kind for diagnostic in pruned.diagnostics] == ["copies_pruned"]
    assert unpruned.dag.max_parent_count == 9
    assert unpruned.is_optimal
    assert not unpruned.diagnostics
