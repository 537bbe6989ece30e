"""What each use of a library's private interface gains. The "peer" is the public alternative."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import BIN_DIRECTORY, MDLSTUDY, Measurement, select_fastest, time_command

SEARCH_SCRIPT = """
import time, mdlstudy
frame = mdlstudy.sample("alarm", rows=20_000)
for criterion in ("bic", "aic", "bic", "bic", "bic"):
    start = time.process_time()
    mdlstudy.learn(frame, criterion=criterion, search="local", threads=1, probabilities=False)
    print(time.process_time() - start)
"""
ENABLE_ALLOCATOR_SCRIPT = """
import numba
from mdlstudy._runtime.jit.compiler import _KernelCache
_KernelCache.save_overload = lambda *_: None  # it rejects a kernel that allocates
njit = numba.njit
numba.njit = lambda function, **options: njit(function, **options | {"_nrt": True})
"""
SMALL_LEARN_SCRIPT = (
    "import mdlstudy; mdlstudy.learn('rows.csv', criterion='bic', probabilities=False)"
)
IMITATE_NUMBA_CACHE_SCRIPT = """
from mdlstudy._runtime.jit.compiler import _KernelCache as Cache
load = Cache.load_overload
Cache.load_overload = lambda self, types, context: context.refresh() or load(self, types, context)
"""
OBJMODE_SCRIPT = """
import time, numba

def identity(x):
    return x

@numba.njit(cache=True)
def call_python(x):
    if x:
        with numba.objmode(y="float64"):
            y = identity(x)
        return y
    return x

call_python(0.0)
start = time.process_time()
call_python(1.0)
print(time.process_time() - start)
"""
CALLBACK_SCRIPT = """
import time
from mdlstudy._runtime.progress import record_work
record_work(0, 0)
start = time.process_time()
record_work(0, 10**9)
print(time.process_time() - start)
"""
SNAKEFILE = """
import time
from mdlstudy.study.planning.snakemake_internals import remove_default_rate_limit

rule all:
    input: expand("out/{index}", index=range(500))

rule sleep:
    output: touch("out/{index}")
    shell: "sleep 0.2"

onstart:
    if config["remove_limit"]:
        remove_default_rate_limit(workflow)

onsuccess:
    print(time.process_time())
"""


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        yield from measure_compilation(directory)
        yield measure_kernel_cache(directory)
        yield measure_callback(directory)
        yield measure_rate_limit(directory)


def run_python(directory, *arguments, cache_name="kernels"):
    cache_setting = f"NUMBA_CACHE_DIR={directory / cache_name}"
    return time_command(["env", cache_setting, sys.executable, *arguments], directory)


def create_measurement(feature, label, seconds, peer, peer_seconds):
    return Measurement(feature, "Python", label, seconds, peer=peer, peer_seconds=peer_seconds)


def measure_compilation(directory):
    output = run_python(directory, "-c", SEARCH_SCRIPT).result
    first_seconds, second_seconds, *warm_seconds = map(float, output.split())
    script = ENABLE_ALLOCATOR_SCRIPT + SEARCH_SCRIPT
    output = run_python(directory, "-c", script, cache_name="allocating_kernels").result
    _, _, *allocating_seconds = map(float, output.split())
    label = "learn, alarm, 20,000 rows"
    yield create_measurement(
        "no allocation", label, min(warm_seconds), "with", min(allocating_seconds)
    )
    label = "compiling a second criterion"
    yield create_measurement("call by address", label, second_seconds, "the first", first_seconds)


def measure_kernel_cache(directory):
    time_command([MDLSTUDY, "sample", "asia", "--out", "rows.csv"], directory)
    seconds, peer_seconds = (
        select_fastest(partial(run_python, directory, "-c", script), min_runs=3).seconds
        for script in (SMALL_LEARN_SCRIPT, IMITATE_NUMBA_CACHE_SCRIPT + SMALL_LEARN_SCRIPT)
    )
    label = "a new process that learns asia"
    return create_measurement("own kernel cache", label, seconds, "numba's", peer_seconds)


def measure_callback(directory):
    (directory / "objmode.py").write_text(OBJMODE_SCRIPT)  # numba caches only code in a file
    for _ in range(3):  # the last run has a warm cache
        seconds = float(run_python(directory, "-c", CALLBACK_SCRIPT).result)
        peer_seconds = float(run_python(directory, "objmode.py").result)
    label = "the first in a process"
    return create_measurement("own call to Python", label, seconds, "objmode", peer_seconds)


def measure_rate_limit(directory):
    (directory / "Snakefile").write_text(SNAKEFILE)
    command = [BIN_DIRECTORY / "snakemake", "--cores=2", "--forceall", "--scheduler=greedy"]
    seconds, peer_seconds = (
        float(time_command([*command, "--config", setting], directory).result)
        for setting in ("remove_limit=1", "remove_limit=0")
    )
    label = "Snakemake's own CPU time, 500 jobs"
    return create_measurement("no job limit", label, seconds, "with", peer_seconds)
