"""Programs as learners, adjacency matrices, timeouts and raw data."""

import shlex
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mdlstudy
from mdlstudy import InputError
from mdlstudy._runtime.timeouts import TimeLimitError, enforce_timeout
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.program import ProgramError, parse_graph_text
from mdlstudy.learners.registry import parse_user_learner
from mdlstudy.simulate.corruption import Corruption
from mdlstudy.simulate.truths import RandomTruths
from mdlstudy.study.config.methods import create_user_learner
from mdlstudy.study.scoring.columns import measure_result

TRUTH = RandomTruths(3, edges=2).generate_network(0, seed=1)


def run_learner(learner, truth=TRUTH, **corruption):
    (case,) = SampleSource([(0, truth)], 50, [0], Corruption(**corruption)).generate_cases(0)
    result = case.fit_model(learner, Constraints.from_limits(3), case.create_rng())
    return measure_result(result, case)


def create_shell_learner(script, timeout=None):
    command = f"sh -c {shlex.quote(script)} sh {{data}} {{out}}"
    return create_user_learner({"name": "mine", "command": command}, timeout)


@pytest.mark.parametrize(
    "text",
    [
        "A,B\nB,C\nC,B\n",
        '"from","to"\r\n"A","B"\r\nB,C\r\nC,B\r\n',
        "0,1,0\n0,0,1\n0,1,0",
        "C,B,A\n0,1,0\n1,0,0\n0,1.0,0\n",
        ",A,B,C\nC,0,1,0\nA,0,1,0\nB,0,0,1\n",
        "[A][B|A:C][C|B]",
    ],
)
def test_the_table_keeps_the_graph_that_a_program_wrote(text, tmp_path, monkeypatch):
    directory = tmp_path / "with space; and $ign"
    directory.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(directory))
    script = f'test "$(head -1 "$1")" = A,B,C && printf %s {shlex.quote(text)} > "$2"'
    cells = run_learner(create_shell_learner(script))
    assert (cells.graph, cells.structure) == ("[A][B|A:C][C|B]", "[A][B|A][C|B]")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text('AB01,"\n\r[]|: \0', max_size=25))
def test_any_text_gives_a_graph_or_a_program_error(text):
    with suppress(ProgramError):
        assert isinstance(parse_graph_text(text, ["A", "B"]), list | dict)


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo broken >&2; exit 3", "exited with code 3: broken"), ("true", "wrote no file")],
)
def test_a_failed_program_is_reported(script, message):
    with pytest.raises(InputError, match=f"learner mine: its command {message}"):
        run_learner(create_shell_learner(script))


def test_a_timeout_ends_the_whole_process_group(tmp_path):
    pid_path = tmp_path / "pid"
    with pytest.raises(TimeLimitError):
        run_learner(create_shell_learner(f"sleep 60 & echo $! > {pid_path}; wait", timeout=1))
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(pid_path.read_text()))
        for _ in range(500):
            if child.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        pytest.fail("the program's child is still running")


def test_a_block_that_catches_the_interrupt_still_times_out():
    with pytest.raises(TimeLimitError), enforce_timeout(0.01), suppress(BaseException):
        time.sleep(60)


MATRIX = [[0, 1, 0], [0, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX,
        np.array(MATRIX, bool),
        pd.DataFrame(MATRIX, [*"ABC"], [*"ABC"]).loc[[*"BCA"], [*"CAB"]],
    ],
)
def test_a_matrix_has_edges_from_rows_to_columns(matrix):
    assert run_learner(parse_user_learner(lambda _: matrix)).structure == "[A][B|A:C][C]"


def test_a_matrix_with_other_marks_is_rejected():
    with pytest.raises(InputError, match="other than 0 and 1"):
        mdlstudy.learn(TRUTH.sample(50), learner=lambda _: -np.array(MATRIX))


@pytest.mark.parametrize("distribution", ["categorical", "gaussian"])
def test_a_raw_data_learner_is_called_once_with_numbers_and_blanks(distribution):
    frames = []
    entry = {"function": lambda frame: frames.append(frame) or [("A", "B")], "raw_data": True}
    truth = RandomTruths(3, edges=2, distribution=distribution).generate_truth(0, seed=1)
    cells = run_learner(create_user_learner(entry), truth, missing=0.2)
    (frame,) = frames
    assert frame.isna().any().all()
    assert set(map(str, frame.dtypes)) == {"float64" if distribution == "gaussian" else "category"}
    assert cells.graph == cells.structure == "[A][B|A][C]"
    assert 0 < float(cells.kl_bits) < 5
