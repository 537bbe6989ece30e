"""Tiers, and the fit of a given structure."""

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.api.tiers import resolve_tiers

INDEX_BY_NAME = {"age": 0, "city, state": 1, "drug": 2, "sex": 3}
TRIAL_STRUCTURE = "[arm][event|arm]"


def create_trial():
    counts = {("drug", "no"): 268, ("drug", "yes"): 27, ("placebo", "no"): 255}
    counts["placebo", "yes"] = 52
    rows = [row for row, count in counts.items() for _ in range(count)]
    return pd.DataFrame(rows, columns=["arm", "event"])


@pytest.mark.parametrize(
    ("tiers", "expected"),
    [
        ([["sex", "age"], ["drug"], ["*"]], {3: 0, 0: 0, 2: 1, 1: 2}),
        (["*", "drug"], {0: 0, 1: 0, 3: 0, 2: 1}),
        (["sex, city, state,age", "drug"], {3: 0, 1: 0, 0: 0, 2: 1}),
        (["drug"], {2: 0}),
        (None, {}),
    ],
)
def test_resolve_tiers(tiers, expected):
    assert resolve_tiers(tiers, INDEX_BY_NAME) == expected


@pytest.mark.parametrize(
    ("tiers", "message"),
    [
        (["age", "age,drug"], "'age' is in two tiers"),
        (["*", "*"], "is in two tiers"),
        (["agee"], "did you mean 'age'"),
        ("age", "takes a list of tiers"),
        ([3], "a tier is a list of names"),
    ],
)
def test_invalid_tiers_are_rejected(tiers, message):
    with pytest.raises(mdlstudy.InputError, match=message):
        resolve_tiers(tiers, INDEX_BY_NAME)


def test_random_tier_text_resolves_or_raises_input_error():
    rng = np.random.default_rng(0)
    tokens = [*INDEX_BY_NAME, "city", ",", ",", " ", "*", ""]
    for _ in range(500):
        text = "".join(rng.choice(tokens, rng.integers(6)))
        try:
            assert set(resolve_tiers([text], INDEX_BY_NAME).values()) == {0}
        except mdlstudy.InputError as error:
            assert "unknown variable" in str(error)


@pytest.mark.parametrize("criterion", ["bic", "hybrid"])
def test_tiers_equal_their_forbidden_edges(criterion):
    rows = mdlstudy.sample("asia", rows=1000, seed=1)[["bronc", "dysp", "lung", "smoke"]]
    tiered = mdlstudy.learn(rows, criterion=criterion, tiers=[["dysp"], ["*"], ["smoke"]])
    forbidden = mdlstudy.learn(rows, criterion=criterion, forbidden=["*->dysp", "smoke->*"])
    assert tiered.edges == forbidden.edges
    assert tiered.parents["smoke"]
    assert not tiered.parents["dysp"]


@pytest.mark.parametrize(("tiers", "parent"), [(["x", "y"], "x"), (["y", "x"], "y")])
@pytest.mark.parametrize("class_name", ["NetworkClassifier", "NetworkRegressor"])
def test_estimators_take_tiers(class_name, tiers, parent):
    x = np.arange(60) % 3
    estimator = getattr(mdlstudy, class_name)(tiers=tiers)
    estimator.fit(pd.DataFrame({"x": x}), pd.Series(x, name="y"))
    assert [edge.parent for edge in estimator.learned_.edges] == [parent]


def test_compare_takes_tiers():
    rows = mdlstudy.sample("asia", rows=500, seed=1)[["bronc", "dysp", "smoke"]]
    options = {"criteria": ["bic"], "folds": 2}
    tiered = mdlstudy.compare(rows, tiers=["*", "bronc"], **options)
    assert tiered.criteria == mdlstudy.compare(rows, forbidden=["bronc->*"], **options).criteria
    assert tiered.criteria != mdlstudy.compare(rows, **options).criteria


def test_required_edge_against_the_tiers_is_rejected():
    with pytest.raises(mdlstudy.InputError, match="'arm' in an earlier tier"):
        mdlstudy.learn(create_trial(), tiers=["arm", "event"], required=["event->arm"])


@pytest.mark.parametrize("criterion", ["adaptive", "bic", "hybrid", "mdl_tree"])
@pytest.mark.parametrize("has_missing_values", [False, True])
def test_given_structure_has_the_bits_of_score(criterion, has_missing_values):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "z": rng.choice(["a", "b"], 200)})
    frame["y"] = frame.x + rng.normal(size=200)
    if has_missing_values:
        frame.loc[:20, "z"] = None
    structure = "[x|z][y|x:z][z]"
    learned = mdlstudy.learn(frame, structure=structure, criterion=criterion)
    assert (learned.structure, learned.learner, learned.optimal) == (structure, "given", False)
    assert learned.network.parents == ((2,), (0, 2), ())
    expected = mdlstudy.score(frame, structure, criterion=criterion)
    # The estimator, which differs in its shrinkage, also fills the missing values.
    assert learned.bits == pytest.approx(expected.bits, rel=0.01 if has_missing_values else 1e-12)


@pytest.mark.parametrize("criterion", ["adaptive", "hybrid"])
@pytest.mark.parametrize("missing_count", [0, 1])
def test_given_edge_is_not_shrunk(criterion, missing_count):
    frame = create_trial()
    frame.iloc[:missing_count, 1] = None
    network = mdlstudy.learn(frame, structure=TRIAL_STRUCTURE, criterion=criterion).network
    drug, placebo = network.tables[1][:, 1]
    assert placebo - drug == pytest.approx(52 / 307 - 27 / 295, abs=0.002)


def test_given_weak_parent_of_a_regression_is_kept():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=300), "z": rng.choice(["a", "b"], 300)})
    frame["y"] = frame.x + rng.normal(size=300)
    network = mdlstudy.learn(frame, structure="[x][y|x:z][z]", criterion="hybrid").network
    assert network.families[1].number.location.variables == {0, 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"average": True}, "`structure` or `average`, not both"),
        ({"learner": "mine.py:pc"}, "`structure` or `learner`, not both"),
        ({"criterion": "chow_liu"}, "not a score"),
        ({"tiers": ["event", "arm"]}, "`structure` has an edge that is forbidden"),
    ],
)
def test_options_that_conflict_with_a_structure_are_rejected(options, message):
    with pytest.raises(mdlstudy.InputError, match=message):
        mdlstudy.learn(create_trial(), structure=TRIAL_STRUCTURE, **options)


def test_command_saves_a_given_structure_and_refits_it_from_that_file(run_cli):
    create_trial().to_csv("trial.csv", index=False)
    run_cli("learn", "trial.csv", "--structure", TRIAL_STRUCTURE, "--out", "model.json")
    result = run_cli(
        "learn", "trial.csv", "--structure=model.json", "--tier=arm", "--tier=*", "--json"
    )
    assert result.json["structure"] == TRIAL_STRUCTURE
