"""The kernel cache, and each private part of numba that jit/compiler.py uses."""

import os
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

from mdlstudy._runtime.jit import callback, get_kernel_address, kernel
from mdlstudy._runtime.jit.intrinsics import call_address

CALLEE_SOURCE = """
from mdlstudy._runtime.jit import kernel

STEP = 1

@kernel
def add_step(x):
    return x + STEP
"""
CALLER_SOURCE = """
import sys

from callee import add_step
from mdlstudy._runtime.jit import kernel

@kernel
def double_sum(x):
    return 2 * add_step(x)

print(*(double_sum(eval(text)) for text in sys.argv[1:]), "numba.np.linalg" in sys.modules)
"""

RunResult = namedtuple("RunResult", "values has_compiled")


@pytest.fixture
def start_caller(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE_SOURCE)
    (tmp_path / "caller.py").write_text(CALLER_SOURCE)

    def start_process(*arguments, cache_directory=tmp_path / "cache"):
        return subprocess.Popen(
            [sys.executable, "-B", tmp_path / "caller.py", *arguments],
            env=os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start_process


def wait_for_result(process):
    """Also check that the process warned of compiling exactly if it loaded the compiler."""
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    *values, is_compiler_loaded = stdout.split()
    has_warned = "compiling kernels" in stderr
    assert has_warned == (is_compiler_loaded == "True")
    return RunResult(values, has_warned)


def test_only_a_semantic_edit_recompiles(start_caller, tmp_path):
    assert wait_for_result(start_caller("3")) == RunResult(["8"], has_compiled=True)
    (tmp_path / "callee.py").write_text("# A comment.\n" + CALLEE_SOURCE)
    assert wait_for_result(start_caller("3")) == RunResult(["8"], has_compiled=False)
    (tmp_path / "callee.py").write_text(CALLEE_SOURCE.replace("STEP = 1", "STEP = 2"))
    assert wait_for_result(start_caller("3")) == RunResult(["10"], has_compiled=True)


def test_cache_survives_concurrent_writes_and_corruption(start_caller, tmp_path):
    processes = [start_caller("3"), start_caller("0.5")]
    assert [wait_for_result(process).values for process in processes] == [["8"], ["3.0"]]
    assert wait_for_result(start_caller("3", "0.5")) == RunResult(["8", "3.0"], has_compiled=False)
    for index, path in enumerate(sorted((tmp_path / "cache").iterdir())):
        content = path.read_bytes()
        corruptions = [content[:100], b"", content[:-1] + b"?", content[::-1]]
        path.write_bytes(corruptions[index])
    assert wait_for_result(start_caller("3", "0.5")) == RunResult(["8", "3.0"], has_compiled=True)
    assert wait_for_result(start_caller("3", "0.5")) == RunResult(["8", "3.0"], has_compiled=False)


def test_unwritable_cache_is_reported_once(start_caller, tmp_path):
    process = start_caller("3", cache_directory=tmp_path / "caller.py" / "cache")
    stdout, stderr = process.communicate()
    assert stdout.split()[0] == "8"
    assert stderr.count("kernels cannot be cached in") == 1


@kernel
def allocate_array():
    return np.zeros(3)


def test_kernel_cannot_allocate():
    with pytest.raises(Exception, match=r"NRT|allocat"):
        allocate_array()


@callback
def compute_reciprocal(x):
    return 1 / x


@kernel
def call_python(values, index):
    return compute_reciprocal(values[index]) + 1


@kernel
def call_indirectly(address, values, index):
    return 2 * call_address(address, (values, index))


def test_results_and_exceptions_propagate_from_python_through_an_indirect_call():
    values = np.array([4.0, 0.0])
    address = get_kernel_address(call_python, values, 0)
    assert call_indirectly(address, values, 0) == 2.5
    with pytest.raises(ZeroDivisionError):
        call_indirectly(address, values, 1)
