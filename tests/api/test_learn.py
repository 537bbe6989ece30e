"""`learn`, against exhaustive search and its stated invariants."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import InputError, LimitError, compare, learn, sample, score
from mdlstudy.search.local import iterated_search

from support.api_examples import HBJ_FRAME
from support.examples import CRITERION_NAMES, HBJ_NETWORK


def enumerate_structures(names):
    """Yield every DAG over `names` at least once, as a mapping from each name to its parents."""
    for order in itertools.permutations(names):
        pairs = list(itertools.combinations(order, 2))
        for edge_mask in itertools.product((False, True), repeat=len(pairs)):
            edges = list(itertools.compress(pairs, edge_mask))
            yield {name: [parent for parent, child in edges if child == name] for name in names}


@pytest.mark.parametrize("criterion", [*CRITERION_NAMES, "mdl(round_rows=true)"])
def test_the_best_allowed_structure_is_found(criterion):
    frame = sample(HBJ_NETWORK, rows=150, seed=1)
    learned = learn(frame, criterion=criterion, required=[("J", "B")], forbidden=["*->J"])
    assert learned.optimal
    assert "J" in learned.parents["B"]
    assert not learned.parents["J"]
    min_bits = min(
        score(frame, parents, criterion=criterion).bits
        for parents in enumerate_structures("HBJ")
        if "J" in parents["B"] and not parents["J"]
    )
    assert learned.bits == pytest.approx(min_bits)
    for edge in learned.edges:
        other_parents = [parent for parent in learned.parents[edge.child] if parent != edge.parent]
        reduced = score(frame, learned.parents | {edge.child: other_parents}, criterion=criterion)
        assert edge.bits_saved == pytest.approx(reduced.bits - learned.bits, abs=1e-9)
        assert (edge.direction == "required") == ((edge.parent, edge.child) == ("J", "B"))


def test_a_collider_is_directed_and_an_isolated_edge_is_not():
    a, b, d = np.array(list(itertools.product((0, 1), repeat=3)) * 50).T
    frame = pd.DataFrame({"a": a, "b": b, "c": a | b, "d": d, "e": d})

    def learn_directions(**options):
        edges = learn(frame, criterion="bic", **options).edges
        return {edge.parent + edge.child: edge.direction for edge in edges}

    assert learn_directions() == {"ac": "decided", "bc": "decided", "de": "undecided"}
    assert learn_directions(forbidden=["d->e"])["ed"] == "constrained"


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    seed=st.integers(0, 999),
    criterion=st.sampled_from(list(CRITERION_NAMES)),
    search=st.sampled_from(["exact", "local"]),
)
def test_results_do_not_depend_on_row_or_column_order(seed, criterion, search):
    frame = sample("child", rows=60, seed=seed).iloc[:, :7].astype(str)
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    options = {"search": search, "max_parents": 3}
    learned = learn(frame, criterion=criterion, **options)
    assert learn(shuffled, criterion=criterion, **options) == learned
    assert score(shuffled, learned.structure, criterion=criterion).bits == learned.bits
    options |= {"criteria": [criterion], "folds": 2}
    assert compare(shuffled, **options) == compare(frame, **options)


def test_auto_search_proves_a_wide_table_only_where_that_is_cheap():
    frame = sample("alarm", rows=500)
    learned = learn(frame, criterion="bic", max_parents=2, forbidden=["HR->*"])
    assert learned.optimal
    assert all(len(parents) <= 2 and "HR" not in parents for parents in learned.parents.values())
    assert not learn(frame, criterion="k2").optimal
    with pytest.raises(LimitError, match="would score more than"):
        learn(frame, criterion="k2", search="exact")
    with pytest.raises(LimitError, match="not a sum over families"):
        learn(frame, criterion="mdl(round_rows=true)")


def test_search_on_a_subsample_of_rows_beats_hill_climbing(monkeypatch):
    monkeypatch.setattr(iterated_search, "_SUBSAMPLE_ROWS", 3000)
    frame = sample("alarm", rows=10_000)
    options = {"criterion": "bic", "required": ["CVP->BP"]}
    learned = learn(frame, **options)
    assert learned.bits < learn(frame, effort=0, **options).bits
    assert "CVP" in learned.parents["BP"]


@pytest.mark.parametrize(
    "options", [{}, {"probabilities": False}, {"average": True}, {"criterion": "independent"}]
)
def test_progress_increases_to_one(options):
    fractions = []
    learn(HBJ_FRAME, progress=fractions.append, **options)
    assert fractions == sorted(set(fractions))
    assert fractions[-1] == 1


@pytest.mark.parametrize(
    ("options", "expected_learner", "expected_criterion"),
    [
        ({"criterion": "BIC"}, "BIC", "BIC"),
        ({"criterion": "bic", "fit": "kt"}, "bic(fit=kt)", "bic(fit=kt)"),
        ({"criterion": "chow_liu"}, "chow_liu", "adaptive"),
        ({"criterion": "bic", "average": True}, "mixture(of=bic)", "bic"),
        ({"criterion": "mixture"}, "mixture", "k2"),
        ({"criterion": "bic", "learner": lambda data: [("H", "B")]}, "<lambda>", "bic"),
    ],
)
def test_the_result_names_its_learner_and_criterion(options, expected_learner, expected_criterion):
    learned = learn(HBJ_FRAME, **options)
    assert learned.learner == expected_learner
    assert learned.criterion == expected_criterion


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"required": ["H->B"], "forbidden": ["*->B"]}, "H -> B is both required and forbidden"),
        ({"required": ["H->B", "B->H"]}, "cycle: . -> . -> ."),
        ({"required": ["H->H"]}, "cycle: H -> H"),
        ({"required": ["H->B", "J->B"], "max_parents": 1}, "`max_parents` is 1.*'B' 2"),
        ({"forbidden": ["h->B"]}, "unknown variable 'h': did you mean 'H'"),
        ({"forbidden": ["H-"]}, "write it as 'A->B'"),
        ({"max_parents": -1}, "`max_parents` must be a non-negative integer; got -1"),
        ({"max_cells": 0}, "`max_cells` must be an integer from 1"),
        ({"effort": -1}, "`effort` must be from 0 to 1000; got -1"),
        ({"criterion": "bicc"}, "did you mean 'bic'"),
        ({"criterion": "chow_liu", "average": True}, "needs a criterion"),
        ({"search": "fast"}, "unknown search"),
        ({"seed": -1}, "non-negative integer"),
    ],
)
def test_invalid_settings_are_rejected(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        learn(HBJ_FRAME, **options)


@pytest.mark.parametrize(
    ("keyword", "value"), [("bins", 2.5), ("seed", None), ("keep_all_rows", True)]
)
def test_a_wrong_type_or_an_internal_option_is_rejected(keyword, value):
    with pytest.raises(InputError, match=keyword):
        learn(HBJ_FRAME, **{keyword: value})


def test_none_selects_the_default_of_an_option():
    frame = pd.DataFrame({"a": ["None", "some"] * 5})
    none_options = dict.fromkeys(["na", "keep", "ignore", "cut", "missing", "required"])
    assert learn(frame, **none_options) == learn(frame)
    with pytest.raises(InputError, match="differ only in case"):
        learn(pd.DataFrame({"a": ["Aa", "aa"] * 5}), case=None)


def test_na_accepts_a_single_number():
    assert learn(pd.DataFrame({"a": [1, 2, -99, 1]}), na=-99).network.states == (("1", "2"),)


def test_multi_index_columns_and_list_cells_become_text():
    columns = pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")])
    frame = pd.DataFrame([[[1], 1], [[2], True], [None, 1.0]] * 3, columns=columns)
    network = learn(frame).network
    assert network.names == ("('a', 'x')", "('a', 'y')")
    assert network.states == (("[1]", "[2]"), ("1", "True"))
