"""A user's criterion in plain Python."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import mdlstudy
from mdlstudy._runtime.errors import InputError
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.equivalence import compute_cpdag
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.local.iterated_search import run_local_search

from support.examples import create_random_network, sample_dataset

SCRIPT = """
import numpy as np

def my_bic(family):
    counts = family.counts
    probabilities = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    bits = -(counts * np.log2(np.where(counts > 0, probabilities, 1))).sum()
    assert family.variables == 5
    return bits + counts[..., 1:].size * np.log2(family.sample_size) / 2

def forest_bic(family):
    return my_bic(family) if family.counts.ndim <= 2 else float("inf")

def divide_by_zero(family):
    return 1 // (family.counts.shape != (3, 4))

def return_nan(family):
    return float("nan") if family.counts.shape == (3, 4) else 0

def return_none(family):
    pass

def return_infinity(family):
    return float("inf")
"""
DATASET = sample_dataset(create_random_network((2, 3, 4, 2, 2), seed=1, edge_count=8), 2000)
EMPTY_DAG = Dag.empty(5)
NO_CONSTRAINTS = Constraints.from_limits(5)


def find_local_optimum(scorer, constraints):
    return run_local_search(scorer, constraints, np.random.default_rng(0))


def bind_criterion(specification):
    return parse_criterion(specification).bind(DATASET)


@pytest.fixture
def script_path(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(SCRIPT)
    return path


@pytest.mark.parametrize("search", [find_optimal_dag, find_local_optimum])
@pytest.mark.parametrize(("function", "max_parents"), [("my_bic", None), ("forest_bic", 1)])
def test_a_search_finds_what_the_compiled_formula_finds(script_path, search, function, max_parents):
    bic_scorer = bind_criterion("bic")
    expected_dag = find_optimal_dag(bic_scorer, Constraints.from_limits(5, max_parents))
    scorer = bind_criterion(f"{script_path}:{function}")
    dag = search(scorer, NO_CONSTRAINTS)
    # Local search may end on an equivalent DAG.
    assert compute_cpdag(dag).compute_shd(compute_cpdag(expected_dag)) == 0
    assert scorer.score_dag(dag) == pytest.approx(bic_scorer.score_dag(expected_dag))


@pytest.mark.parametrize("search", [find_optimal_dag, find_local_optimum])
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            "divide_by_zero",
            r"mine.py:divide_by_zero, on the family \[C\|B\], raised ZeroDivisionError.*line 15",
        ),
        ("return_nan", r"mine.py:return_nan, on the family \[C\|B\], returned NaN"),
        ("return_none", r"mine.py:return_none, on the family \[A\].*NoneType"),
        ("return_infinity", r"mine.py:return_infinity, on the family \[A\], returned inf$"),
        ("my_bik", "did you mean 'my_bic'"),
    ],
)
def test_an_error_names_the_criterion_and_the_family(script_path, search, function, message):
    with pytest.raises(InputError, match=message):
        search(bind_criterion(f"{script_path}:{function}"), NO_CONSTRAINTS)


def test_each_script_imports_the_current_text_of_its_own_helper(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def score_with_helper(directory, family_bits):
        directory.mkdir(exist_ok=True)
        (directory / "criterion.py").write_text("import helper\nscore = lambda _: helper.BITS\n")
        (directory / "helper.py").write_text(f"BITS = {family_bits}\n")
        os.utime(directory / "helper.py", (1e9, 1e9))  # so that stale bytecode would look current
        return bind_criterion(f"{directory}/criterion.py:score").score_dag(EMPTY_DAG)

    assert score_with_helper(tmp_path / "a", 1) == 5
    assert score_with_helper(tmp_path / "b", 2) == 10
    assert score_with_helper(tmp_path / "a", 3) == 15


@pytest.mark.parametrize("import_statement", ["import helper", "from package import helper"])
def test_interleaved_criteria_each_import_their_own_helper(tmp_path, import_statement):
    original_path = list(sys.path)
    scorers = []
    for family_bits in (1, 2):
        directory = tmp_path / str(family_bits)
        (directory / "package").mkdir(parents=True)
        (directory / "package/helper.py").write_text(f"BITS = {family_bits}\n")
        (directory / "helper.py").write_text(f"BITS = {family_bits}\n")
        script = f"def score(_):\n    {import_statement}\n    return helper.BITS\n"
        (directory / "criterion.py").write_text(script)
        scorers.append(bind_criterion(f"{directory}/criterion.py:score"))
    assert [scorer.score_dag(EMPTY_DAG) for scorer in scorers * 2] == [5, 10, 5, 10]
    assert sys.path == original_path
    assert not {"helper", "package"} & set(sys.modules)


def test_an_error_in_a_helper_names_the_helper(tmp_path):
    (tmp_path / "criterion.py").write_text("import helper\nscore = lambda _: helper.get_bits()\n")
    (tmp_path / "helper.py").write_text("\n\ndef get_bits():\n    return 1 / 0\n")
    with pytest.raises(InputError, match=r"ZeroDivisionError.*line 4 of .*helper\.py"):
        bind_criterion(f"{tmp_path}/criterion.py:score").score_dag(EMPTY_DAG)


@pytest.mark.parametrize(
    "template",
    ["{chdir}\ndef score(_):\n    {read}", "def score(_):\n    {chdir}\n    {read}"],
    ids=["on_import", "on_call"],
)
def test_a_script_changes_only_its_own_working_directory(tmp_path, monkeypatch, template):
    monkeypatch.chdir(tmp_path)
    Path("a").mkdir()
    Path("a/bits").write_text("3")
    body = template.format(
        chdir="os.chdir(Path(__file__).parent)", read="return int(Path('bits').read_text())"
    )
    Path("a/criterion.py").write_text("import os\nfrom pathlib import Path\n" + body)
    assert bind_criterion("a/criterion.py:score").score_dag(EMPTY_DAG) == 15
    assert Path.cwd() == tmp_path


def test_the_working_directory_is_restored_after_a_failure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="NoneType"):
        mdlstudy.learn(mdlstudy.sample("asia", rows=50), criterion=lambda _: os.chdir(".."))
    assert Path.cwd() == tmp_path


@pytest.mark.parametrize("search", ["exact", "local"])
@pytest.mark.parametrize("sign", [1, -1])
def test_scores_are_accepted_up_to_the_limit(search, sign):
    frame = mdlstudy.sample("child", rows=200).iloc[:, :5]
    learned = mdlstudy.learn(frame, criterion=lambda _: sign * 1e300, search=search)
    assert learned.bits == pytest.approx(sign * 5e300)
    assert learned.edges == ()
    with pytest.raises(InputError, match=r"1e\+308, and the limit is 1e\+300"):
        mdlstudy.learn(frame, criterion=lambda _: sign * 1e308, search=search)
