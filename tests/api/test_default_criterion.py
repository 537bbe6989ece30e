"""The criterion that each interface selects if none is named."""

import pytest

from mdlstudy import InputError, NetworkClassifier, NetworkRegressor, learn, score

from support.learning import create_numeric_chain

STRUCTURE = "[label|y][x][y|x][z]"


@pytest.fixture(scope="module")
def frame():
    return create_numeric_chain(100)


def list_fixed_edges(_):
    return [("x", "y")]


@pytest.mark.parametrize(
    ("options", "expected_criterion"),
    [
        ({}, "hybrid"),
        ({"search": "local"}, "hybrid"),
        ({"structure": STRUCTURE}, "hybrid"),
        ({"search": "exact"}, "adaptive"),
        ({"learner": list_fixed_edges}, "adaptive"),
    ],
)
def test_learn_selects_the_criterion_from_the_other_options(frame, options, expected_criterion):
    learned = learn(frame, probabilities=False, **options)
    assert learned.criterion == expected_criterion
    assert learned == learn(frame, criterion=expected_criterion, probabilities=False, **options)


def test_explicit_hybrid_is_not_replaced_for_exact_search(frame):
    with pytest.raises(InputError, match="hybrid has only local search"):
        learn(frame, criterion="hybrid", search="exact")


def test_score_defaults_to_hybrid(frame):
    assert score(frame, STRUCTURE) == score(frame, STRUCTURE, criterion="hybrid")


@pytest.mark.parametrize(
    ("estimator_class", "target"), [(NetworkClassifier, "label"), (NetworkRegressor, "y")]
)
@pytest.mark.parametrize(
    ("search", "expected_criterion"), [("auto", "hybrid"), ("exact", "adaptive")]
)
def test_estimators_use_the_default_of_learn(
    frame, estimator_class, target, search, expected_criterion
):
    estimator = estimator_class(search=search).fit(frame.drop(columns=target), frame[target])
    assert estimator.learned_.criterion == expected_criterion


@pytest.mark.parametrize(
    ("arguments", "expected_criterion"),
    [
        (["learn"], "hybrid"),
        (["learn", "--search", "exact"], "adaptive"),
        (["score", "--structure", STRUCTURE], "hybrid"),
    ],
)
def test_commands_use_the_same_defaults(frame, run_cli, tmp_path, arguments, expected_criterion):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    assert run_cli(*arguments, "rows.csv", "--json").json["criterion"] == expected_criterion
