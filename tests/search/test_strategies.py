"""How the strategies combine exact and local search, and what they report when work runs out."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest

import mdlstudy
from mdlstudy import InputError, LimitError
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.search import strategies
from mdlstudy.search.exact import narrowing
from mdlstudy.search.strategies import AutoSearch, ExactSearch, LocalSearch, SampledSearch

from support.examples import create_random_network
from support.search_problems import create_sample_scorer

LATE_HIGHS_IMPORT_PROGRAM = """
import sys, mdlstudy
mdlstudy.learn(mdlstudy.sample("asia", rows=100), criterion="adaptive")
assert "highspy" not in sys.modules
import highspy
highs = highspy.Highs()
highs.setOptionValue("threads", 3)
highs.addVar(0, 1)
highs.run()
rows = mdlstudy.sample("insurance", rows=300)
assert mdlstudy.learn(rows, criterion="adaptive", max_parents=2).optimal
"""
LATER_HIGHS_SOLVER_PROGRAM = """
import sys, mdlstudy
rows = mdlstudy.sample("insurance", rows=300)
assert mdlstudy.learn(rows, criterion="adaptive", max_parents=2).optimal
highspy = sys.modules["highspy"]
highs = highspy.Highs()
highs.setOptionValue("threads", 3)
highs.addVar(0, 1)
assert highs.run() == highspy.HighsStatus.kOk
"""


@pytest.mark.parametrize(
    ("strategy", "is_optimal", "builds_lattice"),
    [
        (ExactSearch(), True, True),
        (AutoSearch(), True, True),
        (LocalSearch(), False, False),
        (SampledSearch(20, seed=0), False, False),
    ],
)
def test_only_exact_strategies_prove_and_build_the_lattice(strategy, is_optimal, builds_lattice):
    scorer = create_sample_scorer(create_random_network((2,) * 5, 0, edge_count=4), 200, "bic")
    result = strategy.run(scorer, Constraints.from_limits(5), np.random.default_rng(0))
    assert isinstance(result.dag, Dag)
    assert result.is_optimal == is_optimal
    assert result.lower_bound is None
    assert (scorer.count_cache.lattice is not None) == builds_lattice


def test_auto_search_proves_within_its_budget_and_otherwise_improves_local_search(monkeypatch):
    frame = mdlstudy.sample("insurance", rows=1000, seed=1)
    proven = mdlstudy.learn(frame, criterion="bic")
    assert proven.optimal
    assert proven.lower_bound == proven.bits
    assert proven.bits == pytest.approx(20_947.87, abs=0.005)  # the optimum that GOBNILP finds

    monkeypatch.setattr(strategies, "_PROOF_BUDGET_ROWS", 1e8)
    narrowed = mdlstudy.learn(frame, criterion="bic")
    assert not narrowed.optimal
    assert narrowed.lower_bound is None
    assert narrowed.bits == pytest.approx(proven.bits)


@pytest.mark.parametrize("has_gain", [False, True])
def test_with_many_rows_more_candidate_parents_are_tried_only_after_a_gain(monkeypatch, has_gain):
    frame = mdlstudy.sample("insurance", rows=1000, seed=1)
    optimum = mdlstudy.learn(frame, criterion="bic", probabilities=False)
    initial_dag = Dag.empty(frame.shape[1]) if has_gain else optimum.network.dag
    candidate_counts = []
    narrow_constraints = narrowing._narrow_constraints

    def record_narrowing(scorer, constraints, dag, candidate_count):
        candidate_counts.append(candidate_count)
        return narrow_constraints(scorer, constraints, dag, candidate_count)

    monkeypatch.setattr(strategies, "_PROOF_BUDGET_ROWS", 1e8)
    monkeypatch.setattr(strategies, "_PILOT_ROW_THRESHOLD", 999)
    monkeypatch.setattr(strategies, "run_local_search", lambda *_, **__: initial_dag)
    monkeypatch.setattr(narrowing, "_narrow_constraints", record_narrowing)
    learned = mdlstudy.learn(frame, criterion="bic", probabilities=False)
    assert candidate_counts == ([5, 10] if has_gain else [5])
    assert learned.bits == pytest.approx(optimum.bits, rel=0.01 if has_gain else 1e-9)


def test_integer_programme_is_independent_of_the_thread_count():
    frame = mdlstudy.sample("insurance", rows=300)
    serial = mdlstudy.learn(frame, criterion="adaptive", max_parents=3, threads=1)
    assert serial.optimal
    assert mdlstudy.learn(frame, criterion="adaptive", max_parents=3, threads=3) == serial


def test_exhausted_budget_gives_a_lower_bound(monkeypatch, run_cli, tmp_path):
    frame = mdlstudy.sample("alarm", rows=500, seed=3)
    options = {"criterion": "bic", "search": "exact", "max_parents": 2}
    optimum = mdlstudy.learn(frame, **options)
    monkeypatch.setattr(strategies, "_EXACT_WORK_PER_PERTURBATION", 5000)
    unproven = mdlstudy.learn(frame, **options)
    assert optimum.optimal
    assert not unproven.optimal
    assert 0.9 * optimum.bits < unproven.lower_bound < optimum.bits <= unproven.bits + 1e-6

    frame.to_csv(tmp_path / "alarm.csv", index=False)
    arguments = ["learn", "alarm.csv", "--criterion=bic", "--search=exact", "--max-parents=2"]
    assert f"Bound       {unproven.lower_bound:,.4f} bits" in run_cli(*arguments).stdout
    assert json.loads(run_cli(*arguments, "--json").stdout)["lower_bound"] == unproven.lower_bound


def test_exhausted_budget_is_an_error_if_a_proof_is_required(monkeypatch):
    monkeypatch.setattr(strategies, "_EXACT_WORK_PER_PERTURBATION", 5000)
    scorer = create_sample_scorer("alarm", 500, "bic")
    strategy = ExactSearch(require_proof=True)
    with pytest.raises(LimitError, match="before it had a proof"):
        strategy.run(scorer, Constraints.from_limits(37, 2), np.random.default_rng(0))


def test_user_criterion_may_forbid_families():
    def forbid_single_parents(family):
        if family.counts.ndim == 2:
            return math.inf
        return -float(family.counts.max()) * family.counts.ndim

    frame = mdlstudy.sample("insurance", rows=50)
    options = {"criterion": forbid_single_parents, "search": "exact", "required": ["Age->Theft"]}
    forbidden = [f"*->{name}" for name in frame.columns if name not in ("Theft", "Mileage")]
    learned = mdlstudy.learn(frame, max_parents=2, forbidden=forbidden, **options)
    assert learned.optimal
    assert len(learned.parents["Theft"]) == 2
    for table in (frame, frame[["Age", "Theft"]]):
        with pytest.raises(InputError, match="forbids every structure"):
            mdlstudy.learn(table, max_parents=1, **options)


def test_a_later_solver_can_choose_its_thread_count():
    subprocess.run([sys.executable, "-c", LATER_HIGHS_SOLVER_PROGRAM], check=True)


def test_highs_is_imported_lazily_and_may_already_have_another_thread_count():
    command = [sys.executable, "-c", LATE_HIGHS_IMPORT_PROGRAM]
    subprocess.run(command, check=True, capture_output=True)
