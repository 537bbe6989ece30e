"""A user's learner, and the examples that wrap other libraries."""

import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import mdlstudy
from mdlstudy import InputError
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.metrics import compute_edge_errors
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.program import Program
from mdlstudy.learners.registry import parse_user_learner

from support.cases import create_case
from support.examples import create_random_network

TRUTH = create_random_network((2, 3, 2, 3), seed=1, edge_count=5)
FRAME = TRUTH.sample(200)
EXAMPLE_LEARNERS_PATH = Path(__file__).parents[2] / "examples/peers.py"


def fit_on_sample(learner, truth, row_count):
    """Return the result of a user's `learner` on a sample of `truth`, and its edge errors."""
    case = create_case(truth, truth.schema.encode(truth.sample(row_count)))
    constraints = Constraints.from_limits(len(truth.names))
    result = case.fit_model(parse_user_learner(learner), constraints, case.create_rng())
    return result, compute_edge_errors(result, case)


def create_undirected_edges(*pairs):
    edges = [(f"V{first}", f"V{second}") for first, second in pairs]
    return edges + [edge[::-1] for edge in edges]


@pytest.mark.parametrize(
    ("edges", "expected_errors", "has_extension"),
    [
        ([("V0", "V2"), ("V1", "V2"), *create_undirected_edges((2, 3))], (0, 1, 1, 1, 1, 1), True),
        ([("V0", "V2"), ("V2", "V3")], (3, 1, 2 / 3, None, 0.8, 0), True),
        ([], (3, None, 0, None, 0, 0), True),
        (
            create_undirected_edges((0, 2), (2, 1), (1, 3), (3, 0)),
            (5, 0.5, 2 / 3, None, 4 / 7, 0),
            False,
        ),
    ],
)
def test_a_graph_is_compared_as_its_class_or_else_as_returned(
    edges, expected_errors, has_extension
):
    parents = ((), (), (0, 1), (2,))
    tables = tuple(np.full((row_count, 2), 0.5) for row_count in (1, 1, 4, 2))
    truth = mdlstudy.Network(TRUTH.names, (("0", "1"),) * 4, parents, tables)
    result, errors = fit_on_sample(lambda _: edges, truth, 20)
    assert errors == expected_errors
    assert (result.unextendable_pdag is None) == has_extension
    expected_kinds = [] if has_extension else ["no_extension"]
    assert [diagnostic.kind for diagnostic in result.diagnostics] == expected_kinds


def test_each_type_of_output_works_in_learn_and_compare():
    parents = {"V0": [], "V1": ["V0"], "V2": ("V0", "V1"), "V3": set()}
    edges = [("V0", "V1"), ["V0", "V2"], ("V1", "V2")]
    expected = mdlstudy.learn(FRAME, learner=lambda _: parents, criterion="bic")
    assert expected.bits == mdlstudy.score(FRAME, parents, criterion="bic").bits
    pgmpy_model = mdlstudy.to_pgmpy(expected.network)
    for output in (edges, dict.fromkeys(map(tuple, edges)), pgmpy_model, expected.network):
        learned = mdlstudy.learn(FRAME, learner=lambda _, output=output: output)
        assert mdlstudy.kl(expected.network, learned.network) == 0
    first, second = mdlstudy.compare(FRAME, criteria="independent", learners=lambda _: []).criteria
    assert first.held_out_bits == second.held_out_bits


def test_a_returned_network_keeps_its_tables_unless_an_estimator_is_named():
    assert mdlstudy.kl(TRUTH, mdlstudy.learn(FRAME, learner=lambda _: TRUTH).network) == 0
    assert mdlstudy.kl(TRUTH, mdlstudy.learn(FRAME, learner=lambda _: TRUTH, fit="kt").network) > 0


def test_the_function_gets_complete_unweighted_categorical_rows():
    calls = []

    def record_call(frame, seed):
        calls.append((frame, seed))
        return []

    is_missing = np.eye(200, 6, dtype=bool) & (np.arange(6) < 4)
    raw_frame = FRAME.assign(n=2, x=np.linspace(0, 1, 200)).mask(is_missing)
    mdlstudy.learn(raw_frame, learner=record_call, weights="n", weight_type="frequency")
    frame, seed = calls[-1]
    assert frame.shape == (400, 5)
    assert not frame.isna().any(axis=None)
    assert set(frame.dtypes.astype(str)) == {"category"}
    assert type(seed) is int


@pytest.mark.parametrize(
    ("output", "expected_message"),
    [
        (None, "returned a NoneType: expected a mapping"),
        ([("V0", "V9")], "unknown variable 'V9'"),
        ([(0, 1)], "unknown variable '0'"),
        ([("V0", "V0")], "to itself"),
        (["V0", "V1"], "not a pair"),
        ({"V0": ["V1"]}, "lacks 'V1', 'V2', 'V3': a variable without parents needs"),
        ({"W0": []}, "unknown variable 'W0'"),
        (dict.fromkeys(TRUTH.names, "V0"), "and not a list"),
        ([("V0", "V1"), ("V1", "V2"), ("V2", "V0")], "the edges form a cycle: V"),
        (create_random_network((2, 3), seed=0), "only one of the two networks has"),
        (create_random_network((2, 2, 2, 3), seed=0), "lacks the state '2' of 'V1'"),
    ],
)
def test_invalid_output_is_reported_with_its_cause(output, expected_message):
    def return_output(frame):
        return output

    with pytest.raises(InputError, match=f"learner return_output: .*{expected_message}"):
        mdlstudy.learn(FRAME, learner=return_output)


def has_bnlearn():
    command = ["Rscript", "-e", "library(bnlearn)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


@pytest.mark.parametrize("function_name", ["pc", "ges", "miic", "tabu", "boss", "grasp"])
def test_each_example_finds_a_collider_and_an_undirected_edge(function_name):
    if function_name == "tabu" and not has_bnlearn():
        pytest.skip("needs R's bnlearn")
    if function_name in ("boss", "grasp"):
        pytest.importorskip("causallearn", reason="needs causal-learn")
    names = ("a", "b b", "c", "d", "e", "constant")
    parents = ((), (), (0, 1), (), (3,), ())
    probabilities_of_one = [0.5], [0.5], [0.05, 0.5, 0.5, 0.95], [0.5], [0.1, 0.9], [0.0]
    tables = tuple(
        np.column_stack([np.subtract(1, probabilities), probabilities])
        for probabilities in probabilities_of_one
    )
    truth = mdlstudy.Network(names, (("0", "1"),) * 6, parents, tables)
    _, errors = fit_on_sample(f"{EXAMPLE_LEARNERS_PATH}:{function_name}", truth, 2000)
    assert errors == (0, 1, 1, 1, 1, 1)


def test_the_examples_fast_bdeu_equals_that_of_causal_learn():
    scores = pytest.importorskip(
        "causallearn.score.LocalScoreFunction", reason="needs causal-learn"
    )
    codes = TRUTH.schema.encode(FRAME).codes.T.astype(int)
    compute_score = runpy.run_path(EXAMPLE_LEARNERS_PATH)["create_bdeu_score"](codes)
    for parents in ([], [1], [3, 0, 1]):
        expected = scores.local_score_BDeu(codes, 2, parents)
        assert compute_score(codes, 2, parents, None) == pytest.approx(expected)


def test_the_example_program_in_r_finds_the_true_structure():
    if not has_bnlearn():
        pytest.skip("needs R's bnlearn")
    script_path = EXAMPLE_LEARNERS_PATH.with_name("tabu.R")
    program = Program("tabu", f"Rscript '{script_path}' {{data}} {{out}}")
    _, errors = fit_on_sample(program, mdlstudy.read_network("earthquake"), 5000)
    assert errors.skeleton_f1 == 1


def test_a_higher_threshold_on_edge_probabilities_selects_fewer_edges():
    function = f"{EXAMPLE_LEARNERS_PATH.with_name('thresholds.py')}:select_edges"
    edge_counts = [
        fit_on_sample(f"{function}(threshold={threshold})", TRUTH, 50)[0].dag.edge_count
        for threshold in (0.02, 0.9)
    ]
    assert edge_counts[0] > edge_counts[1]


def test_a_graph_without_an_extension_is_reported_with_missing_values():
    frame = FRAME.mask(np.random.default_rng(0).random(FRAME.shape) < 0.1)
    cycle = create_undirected_edges((0, 2), (2, 1), (1, 3), (3, 0))
    case = EvaluationCase(TRUTH.schema.encode(frame))
    learner = parse_user_learner(lambda _: cycle)
    result = case.fit_model(learner, Constraints.from_limits(4), case.create_rng())
    assert result.unextendable_pdag.adjacency_count == 4
    assert [diagnostic.kind for diagnostic in result.diagnostics] == ["no_extension"]
