"""Inference on exact values, against literal enumeration."""

import pickle
from functools import cache, partial
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import mdlstudy
from mdlstudy.data.variables import CategoricalVariable
from mdlstudy.model.distributions.logistic import Dichotomy, NestedLogistic
from mdlstudy.model.distributions.number import NumberGrid
from mdlstudy.model.distributions.predictor import LinearPredictor, StateFactor, Term
from mdlstudy.model.distributions.regression import CategoricalRegression
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.hybrid.network import HybridNetwork

from support.hybrid_networks import (
    create_example,
    create_line,
    create_normal_regression,
    create_numeric_variable,
    enumerate_example,
)

NAMES = ["group", "size", "dose", "grade"]
ROW = {"group": "a", "size": 6, "dose": 2, "grade": "top"}
TOLERANCE = 1e-4  # the enumeration omits the numbers outside the grid


@cache
def get_case(kind):
    """Return a model and its enumerated joint distribution."""
    joint = enumerate_example()
    if kind == "network":
        return create_example(), joint
    joint["p"] = 0.25 * joint.p + 0.75 * enumerate_example(-0.1).p
    return mdlstudy.Average([create_example(), create_example(-0.1)], [1, 3]), joint


def select_rows(joint, given):
    return joint[(joint[list(given)] == pd.Series(given, dtype=object)).all(axis=1)]


def list_subsets(names):
    return [subset for size in range(len(names) + 1) for subset in combinations(names, size)]


@pytest.fixture(params=["network", "average"])
def case(request):
    return get_case(request.param)


def test_complete_rows_have_their_enumerated_probabilities(case):
    model, joint = case
    probabilities = 2 ** model.log_prob(joint[NAMES])
    assert probabilities == pytest.approx(joint.p.to_numpy(), rel=TOLERANCE)
    assert probabilities.sum() == pytest.approx(1, abs=1e-6)


def test_incomplete_rows_are_exact_or_within_their_standard_error(case):
    model, joint = case
    for names in list_subsets(NAMES)[1:]:
        given = {name: ROW[name] for name in names}
        result = mdlstudy.evaluate(model, pd.DataFrame([given]))
        expected = -np.log2(select_rows(joint, given).p.sum())
        # Four replicates give a rough standard error: 99% of Student's t lies within 5.8.
        assert abs(result.bits_per_row - expected) < TOLERANCE + 5.8 * result.standard_error
        if len(names) >= 3 or {"size", "dose"} & set(names):
            assert result.standard_error == 0


@pytest.mark.parametrize("target", NAMES)
def test_queries_are_exact_or_within_their_standard_error(case, target):
    model, joint = case
    for names in list_subsets([name for name in NAMES if name != target]):
        given = {name: ROW[name] for name in names}
        answer = mdlstudy.query(model, target, given)
        rows = select_rows(joint, given)
        states = rows[target].map(partial(find_state, model, target))
        expected = (rows.p.groupby(states).sum() / rows.p.sum()).to_dict()
        tolerance = TOLERANCE + 4 * answer.standard_error
        assert answer.probabilities == pytest.approx(expected, abs=tolerance)
        assert answer.standard_error < 0.003
        if {"size", "dose"} & set(names):
            assert answer.standard_error == 0
        if target in ("size", "dose"):
            rows = rows[rows[target] != "refused"]
            mean = np.average(rows[target].astype(float), weights=rows.p)
            assert abs(answer.mean - mean) < TOLERANCE + 4 * answer.mean_standard_error
        if target in ("size", "dose") and not answer.standard_error:
            cumulative = rows.p.groupby(rows[target]).sum().cumsum() / rows.p.sum()
            for level, quantile in answer.quantiles.items():
                assert cumulative.get(quantile - 1, 0) - TOLERANCE < level
                assert level < cumulative[quantile] + TOLERANCE


def find_state(model, name, value):
    index = model.names.index(name)
    bins = model.schema.bins[index]
    return value if isinstance(value, str) else bins.labels[bins.find_indices(value)]


def test_a_joint_query_on_a_number_and_a_state_is_exact(case):
    model, joint = case
    rows = select_rows(joint, {"dose": 2})
    bins = rows["size"].map(partial(find_state, model, "size"))
    expected = (rows.p.groupby([bins, rows.group]).sum() / rows.p.sum()).to_dict()
    assert model.query(["size", "group"], {"dose": 2}) == pytest.approx(expected, abs=TOLERANCE)


def test_the_label_of_a_bin_is_evidence(case):
    model, joint = case
    rows = select_rows(joint, {"group": "b", "dose": 5, "grade": "mid"})
    row = pd.DataFrame([{"group": "b", "size": "(2, 5]", "dose": 5, "grade": "mid"}])
    expected = rows.p[rows["size"].between(3, 5)].sum()
    assert 2 ** model.log_prob(row)[0] == pytest.approx(expected, rel=TOLERANCE)


def test_samples_follow_the_joint_distribution(case):
    model, joint = case
    sample = model.sample(40_000, seed=1).astype(str)
    counts = sample.value_counts(NAMES).reindex(pd.MultiIndex.from_frame(joint[NAMES].astype(str)))
    assert counts.sum() == len(sample)
    expected = joint.p.to_numpy() * len(sample)
    is_common = expected > 5
    terms = (counts.fillna(0).to_numpy() - expected)[is_common] ** 2 / expected[is_common]
    assert chi2.sf(terms.sum(), len(terms)) > 0.001


@pytest.mark.parametrize("target", ["size", "grade"])
def test_a_row_does_not_depend_on_the_other_rows(case, target):
    model, _ = case
    frame = model.sample(12).astype(object)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.5)
    together = mdlstudy.predict(model, frame, target)
    log_probs = model.log_prob(frame)
    assert together.standard_error.any()
    for row in range(len(frame)):
        alone = mdlstudy.predict(model, frame[row : row + 1], target).select_dtypes(float)
        assert alone.to_numpy() == pytest.approx(together[row : row + 1][list(alone)].to_numpy())
        assert model.log_prob(frame[row : row + 1]) == pytest.approx(log_probs[row], abs=1e-9)


def test_the_seed_fixes_a_sampled_answer():
    model, _ = get_case("network")
    first, again, other = (mdlstudy.query(model, "grade", seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("name", ["size", "dose"])
def test_an_outlier_is_surprising_but_never_impossible(case, name):
    model, _ = case
    frame = pd.DataFrame([ROW | {name: value} for value in (8, 20, 1850, 1e18, 1e300)])
    bits = mdlstudy.evaluate(model, frame).bits
    assert np.isfinite(bits).all()
    assert (np.diff(bits) > 0).all()
    for columns in (NAMES, [name]):
        assert not mdlstudy.predict(model, frame[columns], "group").isna().any(axis=None)


def test_a_pickled_model_gives_the_same_answers(case):
    model, _ = case
    expected = mdlstudy.query(model, "dose", {"grade": "top"})
    assert mdlstudy.query(pickle.loads(pickle.dumps(model)), "dose", {"grade": "top"}) == expected


def create_sum_network():
    """Create total = a + b, with noise of one grid step."""
    variables = [create_numeric_variable(name, [0]) for name in ("a", "b", "total")]
    grid = NumberGrid(0.01, -500.0, 500.0)
    total = LinearPredictor(0.0, (Term(1.0, (create_line(0),)), Term(1.0, (create_line(1),))))
    families = [
        create_normal_regression(0, variables[0], grid, LinearPredictor(0.0), 30.0),
        create_normal_regression(1, variables[1], grid, LinearPredictor(0.0), 40.0),
        create_normal_regression(2, variables[2], grid, total, 0.01),
    ]
    return HybridNetwork(mdlstudy.Schema.from_variables(variables), families, {})


@pytest.mark.parametrize("a", [0.0, 17.23, -71.5, 260.01])
def test_quadrature_resolves_a_sharp_likelihood(a):
    network = create_sum_network()
    given = {"b": 5.0, "total": a + 5}
    answer = mdlstudy.query(network, "a", given)
    assert answer.mean == pytest.approx(a, abs=0.001)
    assert answer.quantiles[0.975] - answer.quantiles[0.025] == pytest.approx(0.04)
    completions = pd.DataFrame({"a": a + np.arange(-20, 21) / 100, **given})
    expected = np.logaddexp2.reduce(network.log_prob(completions))
    assert network.log_prob(pd.DataFrame([given]))[0] == pytest.approx(expected, abs=0.01)


def test_particles_resolve_a_sharp_likelihood():
    answer = mdlstudy.query(create_sum_network(), "a", {"total": 50})
    assert abs(answer.mean - 18) < 4 * answer.mean_standard_error < 1.5
    assert answer.quantiles[0.975] - answer.quantiles[0.025] == pytest.approx(94.1, rel=0.05)


def test_a_bin_without_a_particle_is_not_impossible():
    predictions = mdlstudy.predict(create_sum_network(), pd.DataFrame({"total": [400]}), "a")
    probabilities = predictions.filter(like="p(").iloc[0]
    assert predictions.standard_error.notna().all()
    assert 0 < probabilities.min() < 0.001
    assert probabilities.sum() == pytest.approx(1)


def create_logistic_network(cause_count, chain_length=0):
    """Create additive causes of an event, which starts a chain of tables."""
    names = [*(f"c{index}" for index in range(cause_count)), "event"]
    names += [f"next{index}" for index in range(chain_length)]
    schema = mdlstudy.Schema.from_variables(CategoricalVariable(name, ("n", "y")) for name in names)
    causes = tuple(range(cause_count))
    terms = tuple(Term(0.1 * (cause + 1), (StateFactor(cause, (0.0, 1.0)),)) for cause in causes)
    logistic = NestedLogistic((Dichotomy((0,), (1,), LinearPredictor(-2.0, terms)),))
    families = [
        *(TableDistribution(cause, (), np.array([[0.6, 0.4]])) for cause in causes),
        CategoricalRegression(cause_count, causes, logistic),
        *(
            TableDistribution(child, (child - 1,), np.array([[0.97, 0.03], [0.05, 0.95]]))
            for child in range(cause_count + 1, len(names))
        ),
    ]
    return HybridNetwork(schema, families, {})


def test_small_logistic_families_are_eliminated_exactly(caplog):
    network = create_logistic_network(4, chain_length=20)
    tables = mdlstudy.Network(network.names, network.states, network.parents, network.tables)
    assert not caplog.records
    assert network.tables[4][-1, 1] == pytest.approx(1 / (1 + np.exp(1)))
    for model in (network, mdlstudy.Average([network, tables], [1, 2])):
        answer = mdlstudy.query(model, "c3", {"next19": "y"})
        assert answer.standard_error == 0
        assert answer.probabilities == pytest.approx(tables.query("c3", {"next19": "y"}))
        row = pd.DataFrame({"c0": ["y"], "next19": ["n"]})
        assert model.log_prob(row) == pytest.approx(tables.log_prob(row))


def test_elimination_allows_for_families_that_have_no_table():
    network = create_logistic_network(14, chain_length=20)
    tables, _ = network.convert_to_tables()
    frame = network.sample(5).drop(columns=[f"next{index}" for index in range(19)])
    result = mdlstudy.evaluate(network, frame)
    assert result.standard_error == 0
    assert result.bits == pytest.approx(-tables.log_prob(frame))


def test_a_table_past_the_limit_drops_its_weakest_parents():
    network = create_logistic_network(18)
    tables, (diagnostic,) = network.convert_to_tables()
    assert diagnostic.values == (("c0", "event"), ("c1", "event"), ("c2", "event"))
    assert tables.parents[-1] == tuple(range(3, 18))
    expected = mdlstudy.query(network, "event").probabilities
    assert tables.query("event") == pytest.approx(expected, abs=0.01)
    codes = np.ones((19, 1), np.uint16)
    assert 2 ** network.compute_log_joint(codes)[0, 0] == pytest.approx(0.4**18, rel=1e-6)


def test_tables_of_bins_approximate_the_joint_distribution(caplog):
    network = create_example()
    _, joint = get_case("network")
    states = [joint[name].map(partial(find_state, network, name)) for name in NAMES]
    dose_table = joint.p.groupby(states[:3]).sum() / joint.p.groupby(states[:2]).sum()
    index = pd.MultiIndex.from_product(network.states[:3])
    assert network.tables[2].ravel() == pytest.approx(
        dose_table.reindex(index).to_numpy(), abs=0.01
    )
    assert [record.msg.columns for record in caplog.records] == [("dose", "grade")]


def test_a_network_that_is_too_dense_is_sampled():
    root_count = 28
    pairs = tuple(combinations(range(root_count), 2))
    names = tuple(f"v{index}" for index in range(root_count + len(pairs)))
    pair_table = np.array([[0.51, 0.49], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]])
    tables = (np.full((1, 2), 0.5),) * root_count + (pair_table,) * len(pairs)
    network = mdlstudy.Network(
        names, (("a", "b"),) * len(names), ((),) * root_count + pairs, tables
    )
    frame = pd.DataFrame([dict.fromkeys(names[root_count:], "a")])
    row = mdlstudy.predict(network, frame, "v0").iloc[0]
    counts = np.arange(root_count + 1)
    weights = [comb(root_count, count) * 1.02 ** comb(count, 2) for count in counts]
    assert (
        abs(row["p(a)"] - np.average(counts, weights=weights) / root_count)
        < 5.8 * row.standard_error
        < 0.02
    )
