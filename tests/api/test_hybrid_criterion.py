"""`hybrid` as a criterion of `learn` and `score`."""

import numpy as np
import pandas as pd
import pytest

from mdlstudy import InputError, compare, learn, score
from mdlstudy.cli.main import main

from support.learning import create_binary_chain, mask_at_random


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x, y, noise = rng.normal(size=(3, 300))
    label = rng.choice(["a", "b"], 300)
    return pd.DataFrame({"x": x, "y": y, "z": x + y + noise / 3, "label": label}).round(2)


@pytest.mark.parametrize("missing_fraction", [0, 0.1])
@pytest.mark.parametrize("options", [{}, {"bins": 3}, {"cut": {"x": [0]}}])
def test_score_equals_the_bits_of_learn(frame, missing_fraction, options):
    frame = mask_at_random(frame, missing_fraction)
    learned = learn(frame, criterion="hybrid", probabilities=False, **options)
    scored = score(frame, learned.structure, criterion="hybrid", **options)
    if missing_fraction and "bins" in options:  # each completion is drawn from its own search
        assert scored.bits == pytest.approx(learned.bits, rel=0.05)
        return
    assert scored.bits == learned.bits
    assert scored.parameters == learned.parameters


def test_a_hybrid_network_as_the_structure_keeps_its_numbers(frame):
    learned = learn(frame, criterion="hybrid", probabilities=False)
    assert score(frame, learned.network, criterion="hybrid").bits == pytest.approx(learned.bits)


def test_forms_and_parameters_are_those_of_the_network(frame):
    learned = learn(frame, criterion="hybrid", probabilities=False)
    assert learned.parents["z"] == ["x", "y"]
    assert learned.forms == {"label": "table"} | dict.fromkeys("xyz", "regression")
    # A number has an intercept, a scale, and three parameters of its wide component.
    assert learned.parameters == 1 + 5 + 5 + 7
    assert set(learn(frame, criterion="bic").forms.values()) == {"table"}


def test_hybrid_scores_the_graph_of_a_users_learner(frame):
    edges = [("x", "z"), ("y", "z")]
    learned = learn(frame, learner=lambda _: edges, criterion="hybrid", probabilities=False)
    assert learned.criterion == "hybrid"
    assert learned.bits == score(frame, learned.structure, criterion="hybrid").bits
    reduced_bits = score(frame, "[label][x][y][z|y]", criterion="hybrid").bits
    (edge,) = [edge for edge in learned.edges if edge.parent == "x"]
    assert edge.bits_saved == pytest.approx(reduced_bits - learned.bits)


@pytest.mark.parametrize(("search", "has_hybrid"), [("auto", True), ("exact", False)])
def test_compare_has_hybrid_by_default_where_it_can_search(search, has_hybrid):
    comparison = compare(create_binary_chain(50), search=search, folds=2)
    assert ("hybrid" in [row.criterion for row in comparison.criteria]) == has_hybrid


def test_a_baseline_is_not_a_score():
    with pytest.raises(InputError, match="chow_liu is a learner and not a score"):
        score(create_binary_chain(50), "[a][b][c]", criterion="chow_liu")


def test_learn_prints_the_regressions(frame, tmp_path, capsys, monkeypatch):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    arguments = ["learn", str(tmp_path / "rows.csv"), "--criterion", "hybrid"]
    monkeypatch.setattr("sys.argv", ["mdlstudy", *arguments])
    with pytest.raises(SystemExit):
        main()
    assert "Regressions x, y, z; the other families are tables" in capsys.readouterr().out
