"""The joint distribution and the KL of each estimator's network, against the reference."""

import pytest

from mdlstudy._runtime.specification import list_builtins
from mdlstudy.evaluation.metrics import compute_kl
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.pipeline import fit_dag
from mdlstudy.learners.registry import parse_learner

from support import reference
from support.cases import create_case
from support.examples import create_random_network, get_rows, sample_dataset
from support.learning import query_joint

TRUTH = create_random_network((2, 3, 2, 3), seed=1, edge_count=5)


@pytest.mark.parametrize("row_count", [3, 300])
@pytest.mark.parametrize("criterion", ["bic", "mdl_tree", "mdl_default"])
@pytest.mark.parametrize("estimator", [*list_builtins("estimators"), "bdeu(ess=7)"])
def test_joint_and_kl_match_the_reference(estimator, criterion, row_count):
    case = create_case(TRUTH, sample_dataset(TRUTH, row_count))
    dag = Dag.complete(4)
    learner = parse_learner(f"{criterion}(fit={estimator})")
    result = fit_dag(dag, case.training, learner.estimator, learner.criterion)
    expected_joint = reference.compute_fitted_joint(
        get_rows(case.training), TRUTH.arities, dag.parents, criterion, estimator
    )
    assert query_joint(result.model) == pytest.approx(expected_joint, abs=1e-12)
    expected_kl = reference.compute_kl(reference.compute_network_joint(TRUTH), expected_joint)
    assert compute_kl(result, case) == pytest.approx((expected_kl, 0), abs=1e-9)
