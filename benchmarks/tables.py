"""Time the reading of tables, in one or more installations of this package.

Run `python benchmarks/tables.py [CASE...] [--against PYTHON]`, where PYTHON is the interpreter
of another installation. The runs are interleaved, and the minimum CPU time of each is reported.
The cases are `start`, `frames`, `million`, `numbers` and `huge`, which needs 1.3 GB of disk.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from measure import Run

CLI_SCRIPT = "from mdlstudy.cli.main import main; main()"
SCORE_FRAME_SCRIPT = """
import sys, time, mdlstudy
network_name, row_count, dtype = sys.argv[1:]
frame = mdlstudy.sample(network_name, rows=int(row_count), seed=1).astype(dtype)
parents = dict.fromkeys(frame.columns, ())
def time_score():
    start = time.process_time()
    mdlstudy.score(frame, parents, criterion="bic")
    return time.process_time() - start
print(min(time_score() for _ in range(200)))
"""
WRITE_NUMBERS_SCRIPT = """
import sys, numpy as np
values = np.random.default_rng(0).normal(size=(100_000, 20))
header = ",".join(f"x{index}" for index in range(20))
np.savetxt(sys.argv[1], values, "%.4f", ",", header=header, comments="")
"""


def run_script(python, script, *arguments):
    """Run `script` in the interpreter `python`. The `Run` has its CPU time."""
    environment = dict(os.environ)
    if python != sys.executable:
        environment.pop("PYTHONPATH", None)
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        command = [python, "-c", script, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, env=environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise RuntimeError(stderr.read().decode()[-3000:])
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Run(usage.ru_utime + usage.ru_stime, stdout.read(), peak_mb)


def print_comparison(title, pythons, run_count, arguments, *, prints_seconds=False):
    """Print one line with the fastest run of each installation."""
    rounds = [[run_script(python, *arguments) for python in pythons] for _ in range(run_count)]
    summaries = []
    for runs in zip(*rounds, strict=True):
        if prints_seconds:
            summaries.append(f"{min(float(run.result) for run in runs) * 1000:,.2f} ms")
        else:
            seconds = min(run.seconds for run in runs)
            peak_mb = min(run.peak_mb for run in runs)
            summaries.append(f"{seconds * 1000:,.2f} ms, {peak_mb:,.0f} MB")
    print(f"{title}: {'  against  '.join(summaries)}", flush=True)


def create_score_arguments(data_path):
    """Score a structure without edges, which costs little but the reading."""
    with data_path.open() as file:
        structure = "".join(f"[{name}]" for name in file.readline().strip().split(","))
    return [CLI_SCRIPT, "score", data_path, "--structure", structure, "-c", "bic"]


def write_sample(data_path, network_name, row_count):
    options = ["--rows", row_count, "--seed", 1, "--out", data_path, "--force"]
    run_script(sys.executable, CLI_SCRIPT, "sample", network_name, *options)


def run_cases(cases, pythons, data_path):
    learn_arguments = [CLI_SCRIPT, "learn", data_path, "-c", "bic"]
    if "start" in cases:
        write_sample(data_path, "asia", 1000)
        print_comparison("score, 1,000 rows of 8", pythons, 9, create_score_arguments(data_path))
        print_comparison("learn, 1,000 rows of 8", pythons, 9, learn_arguments)
    if "frames" in cases:
        samples = [("asia", 1000), ("alarm", 10_000)]
        for (network_name, row_count), dtype in product(samples, ("category", "object")):
            title = f"score, a DataFrame of {network_name}, {row_count:,} rows of {dtype}"
            arguments = [SCORE_FRAME_SCRIPT, network_name, row_count, dtype]
            print_comparison(title, pythons, 2, arguments, prints_seconds=True)
    if "million" in cases:
        write_sample(data_path, "alarm", 1_000_000)
        arguments = create_score_arguments(data_path)
        print_comparison("score, 1,000,000 rows of 37", pythons, 3, arguments)
        print_comparison("learn, 1,000,000 rows of 37", pythons, 2, learn_arguments)
    if "numbers" in cases:
        run_script(sys.executable, WRITE_NUMBERS_SCRIPT, data_path)
        arguments = [*create_score_arguments(data_path), "--bins", 4]
        print_comparison("score, 100,000 rows of 20 numbers", pythons, 2, arguments)
    if "huge" in cases:
        write_sample(data_path, "alarm", 5_405_406)
        arguments = create_score_arguments(data_path)
        print_comparison("score, 200 million cells", pythons[:1], 1, arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["start", "frames", "million", "numbers"])
    parser.add_argument("--against", action="append", default=[], metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        run_cases(options.cases, [sys.executable, *options.against], Path(directory, "table.csv"))


if __name__ == "__main__":
    main()
