"""How benchmarks measure: the fastest of several runs, and peak memory in a separate process."""

import compileall
import ctypes
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

HAS_PYAGRUM = find_spec("pyagrum") is not None
REPOSITORY_ROOT = Path(__file__).parents[1]
BIN_DIRECTORY = Path(sys.executable).parent
MDLSTUDY = BIN_DIRECTORY / "mdlstudy"

_MAX_RUNS = 7
_TIME_BUDGET_SECONDS = 3.0  # no further run starts after this

# Pip byte-compiled the peers. An editable install is not, if PYTHONDONTWRITEBYTECODE is set.
compileall.compile_dir(REPOSITORY_ROOT / "src", quiet=1)

# A child inherits its parent's peak memory, so a small process launches each command.
_LAUNCHER_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
stdout = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10), stdout)
"""


@dataclass(frozen=True)
class Measurement:
    """One row of a table in docs/performance.md."""

    feature: str
    interface: str
    input_label: str
    seconds: float
    peak_mb: float | None = None
    peer: str | None = None
    peer_seconds: float | None = None  # None if the peer is not installed
    note: str = ""


class Run(NamedTuple):
    """One timed call with its return value, or one timed command with its standard output."""

    seconds: float
    result: Any
    peak_mb: float | None = None  # of a command's largest process


def select_fastest(run_once, min_runs=1):
    """Call `run_once` repeatedly and return the fastest `Run`. The first run may compile."""
    runs = []
    while len(runs) < min_runs or (
        len(runs) < _MAX_RUNS and sum(run.seconds for run in runs) < _TIME_BUDGET_SECONDS
    ):
        runs.append(run_once())
    return min(runs, key=lambda run: run.seconds)


def time_call(function):
    """Call `function` once."""
    start = time.perf_counter()
    result = function()
    return Run(time.perf_counter() - start, result)


def time_command(command, working_directory=None):
    """Run `command` once."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER_SCRIPT, *map(str, command)]
    process = subprocess.run(launcher, capture_output=True, text=True, cwd=working_directory)
    if process.returncode:
        raise RuntimeError(process.stderr[-3000:])
    seconds, peak_mb, stdout = process.stdout.split(" ", 2)
    return Run(float(seconds), stdout, float(peak_mb))


def benchmark_call(function, min_runs=1):
    """Return the fastest of several calls of `function`."""
    return select_fastest(lambda: time_call(function), min_runs)


def benchmark_command(command, min_runs=1):
    """Return the fastest of several runs of `command`."""
    return select_fastest(lambda: time_command(command), min_runs)


def measure_added_mb(function):
    """Return the peak memory that a warm call adds to this process, or None except on Linux."""
    if sys.platform != "linux":
        return None
    ctypes.CDLL(None).malloc_trim(0)  # otherwise it could reuse what earlier calls freed
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    initial_mb = _read_status_mb("VmRSS")
    function()
    return max(_read_status_mb("VmHWM") - initial_mb, 1)


def _read_status_mb(field):
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024
