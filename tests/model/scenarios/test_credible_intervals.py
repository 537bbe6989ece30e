"""The intervals of a learned model's answers, against closed forms."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

import mdlstudy

STRUCTURE = "[a][b][y|a:b]"


@cache
def create_labels():
    """Create rows in which a = no and b = no never occur together."""
    rng = np.random.default_rng(0)
    a, b = np.array([[0, 1], [1, 0], [1, 1]])[rng.integers(3, size=600)].T
    y = rng.random(600) < 0.2 + 0.6 * (a == b)
    return pd.DataFrame({"a": a, "b": b, "y": y * 1}).map(["no", "yes"].__getitem__)


@cache
def create_numbers():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    y = 2 * x + rng.normal(size=400)
    event = np.where(rng.random(400) < 1 / (1 + np.exp(-y)), "yes", "no")
    return pd.DataFrame({"x": x, "y": y, "event": event})


@cache
def learn_numbers(criterion, average=False):
    options = {"criterion": criterion, "average": average, "probabilities": False}
    return mdlstudy.learn(create_numbers(), tiers=[["x"], ["y"], ["event"]], **options).network


def learn_labels(criterion="bic"):
    return mdlstudy.learn(create_labels(), structure=STRUCTURE, criterion=criterion).network


def test_a_table_row_has_jeffreys_interval():
    answer = mdlstudy.query(learn_labels(), "y", ["a=yes", "b=yes"])
    outcomes = create_labels().query("a == 'yes' and b == 'yes'").y
    expected = beta.interval(0.95, *(outcomes.value_counts()[["yes", "no"]] + 0.5))
    assert (answer.low["yes"], answer.high["yes"]) == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize("criterion", ["bic", "adaptive", "hybrid"])
def test_a_group_without_rows_has_a_wide_interval(criterion):
    answer = mdlstudy.query(learn_labels(criterion), "y", ["a=no", "b=no"])
    assert answer.high["yes"] - answer.low["yes"] > 0.9


def test_a_group_without_rows_is_wide_even_without_edges_to_the_target():
    model = mdlstudy.learn(create_labels(), structure="[a][b|a][y]", criterion="bic").network
    absent, common = (mdlstudy.query(model, "y", {"a": "no", "b": b}) for b in ("no", "yes"))
    assert absent.probabilities == common.probabilities
    assert absent.high["yes"] - absent.low["yes"] > 0.85
    assert common.high["yes"] - common.low["yes"] < 0.16


def test_a_mean_has_the_interval_of_least_squares():
    rows = create_numbers()
    coefficients, covariance = np.polyfit(rows.x, rows.y, 1, cov=True)
    point = np.array([1.5, 1])
    margin = 1.96 * np.sqrt(point @ covariance @ point)
    answer = mdlstudy.query(learn_numbers("hybrid"), "y", {"x": 1.5})
    expected = point @ coefficients + np.array([-margin, margin])
    assert (answer.mean_low, answer.mean_high) == pytest.approx(expected, abs=0.2 * margin)


@pytest.mark.parametrize("criterion", ["hybrid", "adaptive"])
def test_marginals_have_about_their_standard_errors(criterion):
    answer = mdlstudy.query(learn_numbers(criterion), "event")
    assert answer.high["yes"] - answer.low["yes"] == pytest.approx(3.92 * 0.025, rel=0.25)
    answer = mdlstudy.query(learn_numbers(criterion), "y")
    expected_width = 3.92 * create_numbers().y.sem()
    assert answer.mean_high - answer.mean_low == pytest.approx(expected_width, rel=0.25)


def test_a_small_group_has_an_uncertain_random_intercept():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), [2] + [50] * 29)
    y = rng.normal(size=30)[groups] + rng.normal(size=len(groups))
    rows = pd.DataFrame({"group": [f"site {chr(97 + g % 26)}{'x' * (g // 26)}" for g in groups]})
    model = mdlstudy.learn(
        rows.assign(y=y), criterion="hybrid", structure="[group][y|group]"
    ).network
    small, large = (mdlstudy.query(model, "y", {"group": name}) for name in ("site a", "site b"))
    assert small.mean_high - small.mean_low > 2.5 * (large.mean_high - large.mean_low)


def test_a_sparse_table_has_intervals():
    rng = np.random.default_rng(0)
    labels = np.array([f"c{index}" for index in range(300)])[np.arange(3000) % 300]
    rows = pd.DataFrame({"a": labels, "b": np.where(rng.random(3000) < 0.9, labels, "c0")})
    model = mdlstudy.learn(
        rows, structure="[a][b|a]", criterion="adaptive", keep=["a", "b"]
    ).network
    assert type(model.distributions[1]).__name__ == "SparseDistribution"
    answer = mdlstudy.query(model, "b", {"a": "c7"})
    assert 0.1 < answer.high["c7"] - answer.low["c7"] < 0.7


@pytest.mark.parametrize(
    ("criterion", "average"),
    [("hybrid", False), ("hybrid", True), ("adaptive", True), ("mdl_tree", False)],
)
def test_files_keep_the_intervals_and_estimates_do_not_need_them(criterion, average, tmp_path):
    model = learn_numbers(criterion, average)
    path = tmp_path / "model.json"
    mdlstudy.write_network(model, path)
    scenario = {"given": ["y>0.5"], "do": ["x=0"]}
    answer = mdlstudy.query(model, "event", **scenario)
    loaded = mdlstudy.query(path, "event", **scenario)
    assert loaded.low == pytest.approx(answer.low)
    assert 0 < answer.low["yes"] < answer.probabilities["yes"] < answer.high["yes"] <= 1
    assert [note.kind for note in answer.diagnostics] == ["edge_directions_trusted"]
    assert mdlstudy.query(model, "event", **scenario, intervals=False).low is None

    def drop_fields(fields):
        keys = fields.keys() - {"row_counts", "uncertainty", "best_network"}
        return {key: fields[key] for key in keys}

    path.write_text(json.dumps(json.loads(path.read_text(), object_hook=drop_fields)))
    plain = mdlstudy.query(path, "event", **scenario)
    assert (plain.low, plain.high, plain.probabilities) == (None, None, loaded.probabilities)


def test_an_intervention_without_a_path_to_the_target_is_noted():
    answer = mdlstudy.query(learn_numbers("hybrid"), "x", do=["y=0"])
    assert [(note.kind, note.columns) for note in answer.diagnostics] == [
        ("edge_directions_trusted", ("y",)),
        ("no_causal_path", ("y",)),
    ]


@pytest.mark.parametrize("keyword", ["given", "do"])
@pytest.mark.parametrize("ages", [range(17, 56), range(100, 140), range(-60, -5)])
def test_a_number_outside_the_training_range_is_noted(ages, keyword):
    rows = pd.DataFrame({"age": [*ages] * 3}).assign(y=lambda rows: rows.age % 2)
    model = mdlstudy.learn(rows, criterion="hybrid", structure="[age][y|age]").network
    for age in (-300, ages[0], ages[-1], 300):
        answer = mdlstudy.query(model, "y", **{keyword: {"age": age}}, intervals=False)
        kinds = [note.kind for note in answer.diagnostics]
        assert ("outside_training_range" in kinds) == (age not in ages)


def test_missing_values_widen_the_interval():
    rows = create_labels().copy()
    rows.loc[rows.index % 4 > 0, "y"] = None
    sparse_model = mdlstudy.learn(rows, structure=STRUCTURE, criterion="bic").network
    answers = [
        mdlstudy.query(model, "y", ["a=yes", "b=yes"]) for model in (sparse_model, learn_labels())
    ]
    widths = [answer.high["yes"] - answer.low["yes"] for answer in answers]
    assert widths[0] > 1.4 * widths[1]


@pytest.mark.parametrize("value", [None, 3, [], [[]], [{}, {}], [-1], ["1"], [1e999], [True]])
@pytest.mark.parametrize("key", ["row_counts", "uncertainty", "covariance_factor", "best_network"])
def test_invalid_fields_are_rejected(key, value, tmp_path):
    path = tmp_path / "model.json"
    is_table_key = key in ("row_counts", "best_network")
    model = learn_numbers("adaptive", True) if is_table_key else learn_numbers("hybrid")
    mdlstudy.write_network(model, path)

    def corrupt(fields):
        return fields | {key: value} if key in fields else fields

    path.write_text(json.dumps(json.loads(path.read_text(), object_hook=corrupt)))
    with pytest.raises(mdlstudy.InputError):
        mdlstudy.read_network(path)
