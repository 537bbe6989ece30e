"""`fit_model` and `fit_dag`: the one path of `learn`, `score`, a fold and a simulated sample."""

import logging

import numpy as np
import pytest

import mdlstudy
from mdlstudy import InputError
from mdlstudy._runtime.specification import list_builtins
from mdlstudy.counting.cache import CountCache
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.folds import CrossValidation
from mdlstudy.evaluation.metrics import compute_kl
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.pipeline import fit_dag
from mdlstudy.learners.registry import parse_criterion, parse_learner

from support import reference
from support.examples import create_random_network, sample_dataset
from support.learning import create_numeric_chain, fit_unconstrained, mask_at_random, query_joint

LEARNERS = [
    *list_builtins("learners"),
    "bic",
    "mdl_tree(fit=kt)",
    "adaptive",
    "mixture(of=adaptive)",
]
TRUTH = create_random_network((2, 3, 2, 3), seed=1, edge_count=5)
UNCONSTRAINED = Constraints.from_limits(4)


def fit_case(specification, case):
    return case.fit_model(parse_learner(specification), UNCONSTRAINED, case.create_rng())


@pytest.mark.parametrize("specification", LEARNERS)
def test_every_model_agrees_with_its_joint_distribution(specification):
    (case,) = SampleSource([(0, TRUTH)], 60, [0]).generate_cases(5)
    result = fit_case(specification, case)
    model = result.model
    joint = query_joint(model)
    assert sum(joint.values()) == pytest.approx(1)
    all_rows = mdlstudy.Dataset(model.schema, np.array(list(joint)).T)
    assert 2 ** model.log_prob(all_rows) == pytest.approx(list(joint.values()), abs=1e-12)
    expected_kl = reference.compute_kl(reference.compute_network_joint(TRUTH), joint)
    assert compute_kl(result, case) == pytest.approx((expected_kl, 0), abs=1e-9)

    marginal = np.zeros(3)  # P(V1, V3 = 2)
    for row, probability in joint.items():
        if row[3] == 2:
            marginal[row[1]] += probability
    posterior = list(model.query("V1", {"V3": 2}).values())
    assert posterior == pytest.approx(marginal / marginal.sum(), abs=1e-12)
    sample = model.sample(20_000, seed=1)
    frequency = ((sample.V1 == "0") & (sample.V3 == "2")).mean()
    assert frequency == pytest.approx(marginal[0], abs=0.015)


@pytest.mark.parametrize("specification", LEARNERS)
def test_learn_and_compare_use_the_same_learner(specification):
    frame = TRUTH.sample(90)
    dataset = mdlstudy.learn(frame).network.schema.encode(frame)
    held_out_bits = []
    for fold in CrossValidation(dataset, 3).generate_cases(4):
        model = fit_case(specification, fold).model
        held_out_bits.append(-model.log_prob(fold.held_out).mean())
        if not specification.startswith("mixture"):
            learned = mdlstudy.learn(fold.training, criterion=specification)
            assert query_joint(learned.network) == query_joint(model)
    (performance,) = mdlstudy.compare(dataset, criteria=[specification], folds=3, seed=4).criteria
    assert performance.held_out_bits == pytest.approx(np.mean(held_out_bits))


@pytest.mark.parametrize(
    ("specification", "options", "message"),
    [
        ("complete", {"max_parents": 1}, "learner complete: .* breaks the parent limit of 1"),
        ("complete", {"forbidden": ["V0->V1"]}, "complete: .* an edge that is forbidden"),
        ("complete", {"required": ["V1->V0"]}, "complete: .* lacks an edge that is required"),
        ("chow_liu", {"forbidden": ["V0->V1"]}, "no required or forbidden edge"),
        ("bic", {"fit": "nml"}, "unknown estimator 'nml': did you mean 'snml'"),
    ],
)
def test_learn_and_compare_raise_the_same_error(specification, options, message):
    with pytest.raises(InputError, match=message):
        mdlstudy.learn(TRUTH.sample(50), criterion=specification, **options)
    with pytest.raises(InputError, match=message):
        mdlstudy.compare(TRUTH.sample(50), criteria=[specification], **options)


@pytest.mark.parametrize("search", ["auto", "exact", "local"])
def test_a_huge_parent_limit_equals_no_limit(search):
    frame = TRUTH.sample(100)
    expected = mdlstudy.learn(frame, search=search)
    assert mdlstudy.learn(frame, search=search, max_parents=10**30) == expected


def test_every_case_gets_bins_and_imputation():
    dataset, _ = read_dataset(mask_at_random(create_numeric_chain(200), 0.1), {})
    result = fit_case("bic", EvaluationCase(dataset))
    assert result.discretized_variables == (1, 2, 3)
    assert not result.dataset.schema.unbinned_variables
    assert not result.dataset.nullable_variables
    assert result.model.schema == result.dataset.schema


def test_calls_share_a_lattice_only_through_a_count_cache():
    dataset = sample_dataset(TRUTH, 100)
    count_cache = CountCache(dataset)
    assert fit_unconstrained("bic", dataset).count_cache is not count_cache
    assert count_cache.lattice is None
    assert fit_unconstrained("bic", dataset, count_cache=count_cache).count_cache is count_cache
    assert count_cache.lattice is not None


@pytest.mark.parametrize(
    ("options", "kind", "discretized_variables"),
    [({}, "learned_bins", (1, 2, 3)), ({"bins": 3}, "quantile_bins", ())],
)
def test_bins_are_reported_and_not_logged(options, kind, discretized_variables, caplog):
    dataset, _ = read_dataset(create_numeric_chain(200), options)
    caplog.clear()
    with caplog.at_level(logging.INFO, "mdlstudy"):
        results = [fit_unconstrained("bic", dataset), fit_dag(Dag.empty(4), dataset, Laplace())]
    assert not caplog.records
    for result in results:
        reported = [(diagnostic.kind, diagnostic.columns) for diagnostic in result.diagnostics]
        assert reported == [(kind, (name,)) for name in "xyz"]
        assert result.discretized_variables == discretized_variables


@pytest.mark.parametrize("missing_rate", [0, 0.1])
def test_fitting_the_learned_dag_reproduces_the_result(missing_rate):
    dataset = TRUTH.schema.encode(mask_at_random(TRUTH.sample(300), missing_rate))
    learned = fit_unconstrained("bic", dataset)
    criterion = parse_criterion("bic")
    refitted = fit_dag(learned.dag, dataset, Laplace(), criterion)
    assert refitted.score == learned.compute_score(criterion)
    assert query_joint(refitted.model) == query_joint(learned.model)
    assert not refitted.is_optimal
