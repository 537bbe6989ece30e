"""Interventions, ranges and likelihoods, against literal enumeration and pyAgrum."""

import json
from itertools import product
from math import prod

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, norm

import mdlstudy
from mdlstudy.model.distributions.number import NumberGrid
from mdlstudy.model.distributions.predictor import LinearPredictor, Term
from mdlstudy.model.hybrid.network import HybridNetwork
from mdlstudy.model.scenarios import sampling

from support.hybrid_networks import (
    create_example,
    create_line,
    create_normal_regression,
    create_numeric_variable,
    enumerate_example,
)

NAMES = tuple("abcde")
STATES = (("0", "1", "2"),) * 5


def create_random_network(rng):
    parents = tuple(tuple(np.flatnonzero(rng.random(child) < 0.6).tolist()) for child in range(5))
    tables = tuple(rng.dirichlet(np.ones(3), 3 ** len(family)) for family in parents)
    return mdlstudy.Network(NAMES, STATES, parents, tables)


def enumerate_truncated_product(network, settings):
    joint = np.zeros((3,) * 5)
    for row in product(range(3), repeat=5):
        joint[row] = prod(
            row[child] == settings[child]
            if child in settings
            else table.reshape((3,) * (len(parents) + 1))[tuple(row[v] for v in (*parents, child))]
            for child, (parents, table) in enumerate(
                zip(network.parents, network.tables, strict=True)
            )
        )
    return joint


@pytest.mark.parametrize("weights", [[1.0], [0.3, 0.7]])
@pytest.mark.parametrize("seed", range(6))
def test_discrete_answers_match_enumeration(seed, weights):
    rng = np.random.default_rng(seed)
    networks = [create_random_network(rng) for _ in weights]
    model = mdlstudy.Average(networks, weights) if len(weights) > 1 else networks[0]
    order = rng.permutation(5)
    first, second, ranged, observed, treated = (NAMES[index] for index in order)
    joints = [enumerate_truncated_product(network, {order[4]: 2}) for network in networks]
    joint = np.average(joints, axis=0, weights=weights).transpose(order)
    expected = joint[:, :, 1:, 0].sum(axis=(2, 3)) * [4, 1, 0.5]
    expected = (expected / expected.sum()).ravel()
    given = [f"{ranged}>0.5", f"{observed}=0", f"{second}~2:0.5, 0:4, 1:1"]
    answer = mdlstudy.query(model, [first, second], given, do={treated: 2})
    assert list(answer.probabilities)[:2] == ["0,0", "0,1"]
    assert list(answer.probabilities.values()) == pytest.approx(expected, abs=1e-12)
    assert (answer.low, answer.notes, answer.do) == (None, (), {treated: "2"})
    mapping = {ranged: ">= 1", observed: 0, second: {0: 4, 1: 1, 2: 0.5}}
    joint_answer = model.intervene([f"{treated}=2"]).query([first, second], mapping)
    assert list(joint_answer.values()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_interventions_match_pyagrum(seed):
    pyagrum = pytest.importorskip("pyagrum", minversion="3")
    network = create_random_network(np.random.default_rng(seed))
    peer = pyagrum.BayesNet()
    for name in NAMES:
        peer.add(name, 3)
    for child, name in enumerate(NAMES):
        for parent in reversed(network.parents[child]):
            peer.addArc(NAMES[parent], name)
        peer.cpt(name).fillWith(network.tables[child].ravel().tolist())
    _, impact, _ = pyagrum.causalImpact(
        pyagrum.CausalModel(peer), on="e", doing="c", values={"c": "1"}
    )
    actual = network.intervene({"c": 1}).query("e")
    assert list(actual.values()) == pytest.approx(impact.toarray(), abs=1e-12)


def compute_expected(joint, target):
    marginal = joint.groupby(target).p.sum()
    return (marginal / marginal.sum()).to_dict()


def get_numeric_dose(joint):
    return pd.to_numeric(joint.dose, errors="coerce")


@pytest.mark.parametrize(
    ("given", "select"),
    [
        (["size>3"], lambda rows: rows["size"] > 3),
        (["size>=3.5", "size<7"], lambda rows: rows["size"].between(4, 6)),
        (["dose<=1"], lambda rows: get_numeric_dose(rows) <= 1),
        (["dose>=5", "size<2"], lambda rows: (get_numeric_dose(rows) >= 5) & (rows["size"] < 2)),
    ],
)
def test_ranges_of_numbers_match_enumeration(given, select):
    joint = enumerate_example()
    joint = joint[select(joint)]
    answer = mdlstudy.query(create_example(), "grade", given)
    tolerance = 1e-4 + 5 * answer.standard_error
    assert answer.probabilities == pytest.approx(compute_expected(joint, "grade"), abs=tolerance)
    answer = mdlstudy.query(create_example(), "size", given)
    expected_mean = np.average(joint["size"], weights=joint.p)
    assert answer.mean == pytest.approx(expected_mean, abs=1e-3 + 5 * answer.mean_standard_error)


def test_a_range_within_bins_is_exact_in_a_model_of_tables():
    example = create_example()
    schema = example.schema.replace_variables(example.schema.variables[:2])
    model = HybridNetwork(schema, example.families[:2], example.marginals)
    joint = enumerate_example()
    for lower, upper in [(1, 6), (4, 4), (0, 8)]:
        expected = compute_expected(joint[joint["size"].between(lower, upper)], "group")
        answer = mdlstudy.query(model, "group", [f"size>={lower}", f"size<={upper}"])
        assert answer.probabilities == pytest.approx(expected, abs=1e-5)


def test_a_range_in_a_far_tail_is_reached():
    variables = [create_numeric_variable(name, [0]) for name in "xy"]
    grid = NumberGrid(1e-4, -20.0, 20.0)
    locations = [LinearPredictor(0.0), LinearPredictor(0.0, (Term(1.0, (create_line(0),)),))]
    families = [
        create_normal_regression(child, variables[child], grid, locations[child], 1.0)
        for child in range(2)
    ]
    model = HybridNetwork(mdlstudy.Schema.from_variables(variables), families, {})
    expected = norm.pdf(5) / norm.sf(5)
    assert mdlstudy.query(model, "x", ["x>5"]).mean == pytest.approx(expected, abs=0.01)
    assert mdlstudy.query(model, "y", ["x>5"]).mean == pytest.approx(expected, abs=0.05)
    rows = mdlstudy.sample(model, rows=100, given=["x>5"])
    assert rows.x.min() > 5
    assert rows.x.mean() == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("dose", [6, "refused"])
def test_setting_a_number_leaves_its_parents_alone(dose, tmp_path):
    joint = enumerate_example()
    expected = pd.Series(0.0, ["low", "mid", "top"])
    for group, weight in (("a", 0.3), ("b", 0.7)):
        rows = joint[(joint.group == group) & (joint.dose == dose)]
        expected += weight * pd.Series(compute_expected(rows, "grade"))
    answer = mdlstudy.query(create_example(), "grade", do={"dose": dose})
    assert answer.probabilities == pytest.approx(expected.to_dict(), abs=1e-9)
    model = create_example().intervene({"dose": dose})
    mdlstudy.write_network(model, tmp_path / "set.json")
    assert mdlstudy.read_network(tmp_path / "set.json").query("grade") == pytest.approx(
        expected.to_dict(), abs=1e-6
    )


def test_a_number_off_the_grid_is_set_exactly():
    rows = mdlstudy.sample(create_example(), rows=50, do={"size": 2.5})
    assert set(rows["size"]) == {2.5}


@pytest.mark.parametrize("min_acceptance_rate", [0.0, 2.0])
def test_samples_follow_the_posterior(min_acceptance_rate, monkeypatch):
    monkeypatch.setattr(sampling, "_MIN_ACCEPTANCE_RATE", min_acceptance_rate)
    model = mdlstudy.Average([create_example(), create_example(-0.1)], [1, 3])
    joint = enumerate_example()
    joint["p"] = 0.25 * joint.p + 0.75 * enumerate_example(-0.1).p
    joint = joint[(joint["size"] > 3) & (joint.dose == 2)]
    joint["p"] *= joint.group.map({"a": 3, "b": 1})
    rows = mdlstudy.sample(model, rows=1000, given=["size>3", "dose=2", "group~a:3,b:1"])
    assert set(rows.dose) == {2}
    expected = pd.Series(compute_expected(joint, ["group", "size"])) * len(rows)
    observed = rows.value_counts(["group", "size"]).reindex(expected.index, fill_value=0)
    assert observed.sum() == len(rows)
    assert chi2.sf(((observed - expected) ** 2 / expected).sum(), len(expected) - 1) > 0.001


def test_samples_of_tables_follow_the_query():
    network = create_random_network(np.random.default_rng(0))
    scenario = {"given": ["e<2", "d=0"], "do": ["b=1"]}
    rows = mdlstudy.sample(network, rows=5000, **scenario)
    assert (set(rows.b), set(rows.d), set(rows.e)) == ({"1"}, {"0"}, {"0", "1"})
    expected = mdlstudy.query(network, "a", **scenario).probabilities
    assert rows.a.value_counts(normalize=True).to_dict() == pytest.approx(expected, abs=0.025)


def test_ranges_of_bins_and_of_ordered_states():
    table = (np.array([[0.25, 0.25, 0.5]]),)
    bins = mdlstudy.Network(("x",), (("(-inf, 1]", "(1, 2]", "(2, inf)"),), ((),), table)
    assert list(bins.query("x", ["x<=2"]).values()) == [0.5, 0.5, 0]
    with pytest.raises(mdlstudy.InputError, match="one of the cuts"):
        bins.query("x", ["x>1.5"])
    sizes = pd.Categorical(["small", "medium", "large"] * 9, ["small", "medium", "large"], True)
    ordered = mdlstudy.learn(pd.DataFrame({"x": sizes}), criterion="bic").network
    assert list(ordered.query("x", ["x>small"]).values()) == pytest.approx([0, 0.5, 0.5])


@pytest.mark.parametrize(
    ("scenario", "expected_message"),
    [
        ({"given": ["group>a"]}, "needs numbers, dates or ordered states"),
        ({"given": ["size>6", "size<3"]}, "no value with size > 6 and size < 3"),
        ({"given": ["size>100"]}, "no value with size > 100"),
        ({"given": ["dose>refused"]}, "needs a number or a date"),
        ({"given": ["group~a:1"]}, "one likelihood for each state"),
        ({"given": ["group~a:0,b:0"]}, "impossible"),
        ({"given": ["group~a:-1,b:1"]}, "finite number of 0 or more"),
        ({"given": ["group~1,2"]}, "VARIABLE~STATE:NUMBER"),
        ({"given": ["size>1", "size=3"]}, "named twice"),
        ({"given": ["size=3"], "do": ["size=3"]}, "named twice"),
        ({"do": ["grade=top"]}, "named twice"),
        ({"do": ["size>3"]}, "not a range"),
        ({"do": {"size": None}}, "needs a value"),
        ({"do": ["dose=(3, inf)"]}, "not a bin"),
    ],
)
def test_invalid_scenarios_are_rejected(scenario, expected_message):
    with pytest.raises(mdlstudy.InputError, match=expected_message):
        mdlstudy.query(create_example(), "grade", **scenario)


def test_random_evidence_gives_an_answer_or_an_input_error():
    model = create_example()
    rng = np.random.default_rng(0)
    tokens = [*"<>=~:, ab3.-", "size", "1e999", "nan", "a:1,b:2", ""]
    for _ in range(300):
        text = rng.choice(["size", "group", ""]) + "".join(rng.choice(tokens, rng.integers(1, 4)))
        try:
            probabilities = model.query("group" if "size" in text else "size", [str(text)])
        except mdlstudy.InputError:
            continue
        assert sum(probabilities.values()) == pytest.approx(1)


def test_the_commands_take_scenarios(run_cli, tmp_path):
    path = str(tmp_path / "model.json")
    mdlstudy.write_network(create_example(), path)
    scenario = [path, "--given", "size>3", "--do", "dose=2"]
    arguments = ["query", *scenario, "--target", "group", "--target", "grade"]
    lines = run_cli(*arguments)[1].splitlines()
    assert lines[0] == "Given do(dose = 2), size > 3:"
    assert lines[1].split() == ["group", "grade", "probability"]
    document = json.loads(run_cli(*arguments, "--json")[1])
    assert list(document["probabilities"])[:2] == ["a,low", "a,mid"]
    _, *rows = run_cli("sample", *scenario, "--rows", "30")[1].splitlines()
    assert {(int(row.split(",")[1]) > 3, row.split(",")[2]) for row in rows} == {(True, "2")}
