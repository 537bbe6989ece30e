"""Any interrupt or exception ends a search."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

import mdlstudy
from mdlstudy._runtime.progress import report_progress

pytestmark = pytest.mark.usefixtures("default_sigint_handler")

FRAME = mdlstudy.sample("child", rows=200).iloc[:, :9]


def score_by_cells(family):
    return family.counts.size - 3.0 * (family.counts == 0).sum()


def assert_delayed_sigint_is_raised(search, delay):
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    call_count = 0

    def score_and_start_timer(family):
        nonlocal call_count
        call_count += 1
        if call_count == 2:
            timer.start()
        if call_count == 80:  # so that the search cannot finish first
            timer.join()
        return score_by_cells(family)

    with pytest.raises(KeyboardInterrupt):
        mdlstudy.learn(FRAME, criterion=score_and_start_timer, search=search)
    timer.join()


@pytest.mark.parametrize("search", ["exact", "local"])
def test_sigint_during_a_user_criterion_is_never_lost(search):
    mdlstudy.learn(FRAME, criterion=score_by_cells, search=search)  # compile first
    for delay in np.linspace(0, 0.002, 60):
        assert_delayed_sigint_is_raised(search, delay)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_sigint_is_raised_even_if_the_criterion_catches_it():
    def catch_sigint(family):
        with suppress(BaseException):
            signal.raise_signal(signal.SIGINT)
        return score_by_cells(family)

    with pytest.raises(KeyboardInterrupt):
        mdlstudy.learn(FRAME, criterion=catch_sigint)


def test_sigint_in_a_finalizer_is_silent_and_retried(monkeypatch):
    class InterruptedFinalizer:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def finalize_and_sleep():
        InterruptedFinalizer()
        for _ in range(1000):
            time.sleep(0.01)
        events.append("finished")

    events = []
    monkeypatch.setattr(sys, "unraisablehook", events.append)
    with pytest.raises(KeyboardInterrupt), report_progress(None):
        finalize_and_sleep()
    assert not events


INTERRUPT_LLVM_SCRIPT = """
import signal, sys
from llvmlite.binding import ExecutionEngine
from mdlstudy.cli.main import main

def interrupt_lookup(engine, pointer, find_module=ExecutionEngine._find_module_ptr):
    if sys._getframe(1).f_code.co_name == "_raw_object_cache_{}":
        signal.raise_signal(signal.SIGINT)
    return find_module(engine, pointer)

ExecutionEngine._find_module_ptr = interrupt_lookup
main()
"""


@pytest.mark.parametrize("hook", ["notify", "getbuffer"])
def test_sigint_in_an_llvm_callback_exits_without_a_traceback(tmp_path, hook):
    data_path = tmp_path / "rows.csv"
    FRAME.to_csv(data_path, index=False)
    command = [sys.executable, "-c", INTERRUPT_LLVM_SCRIPT.format(hook), "learn", data_path]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}  # an empty cache
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (process.returncode, process.stdout) == (130, "")
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize("error", [SystemExit(0), mdlstudy.LimitError("no"), MemoryError()])
def test_any_exception_from_a_criterion_ends_the_search(error):
    families = []

    def fail_once(family):
        families.append(family)
        if len(families) == 50:
            raise error
        return score_by_cells(family)

    with pytest.raises(mdlstudy.InputError, match=f"fail_once.*{type(error).__name__}"):
        mdlstudy.learn(FRAME, criterion=fail_once)
    assert len(families) == 50
