"""Time the commands and the Python API on users' tables, beside pyAgrum doing the same job.

pyAgrum stops at the first local optimum, so `learn` is timed twice: with the defaults, and with the
lowest effort that scores as well as pyAgrum. Both use BIC, and notes give both scores. Without
pyAgrum, only this package is timed.
"""

import json
import sys
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyagrum_jobs
from measure import (
    HAS_PYAGRUM,
    MDLSTUDY,
    Measurement,
    benchmark_call,
    benchmark_command,
    measure_added_mb,
    time_command,
)

import mdlstudy
from mdlstudy.graph.model_string import get_parent_names

FOLD_COUNT = 5
EFFORTS = (0, 0.08, 0.25, 1)
SAMPLES = [  # small, medium, with many states, wide and tall
    ("asia", 1_000),
    ("alarm", 10_000),
    ("hepar2", 20_000),
    ("mildew", 20_000),
    ("andes", 2_000),
    ("alarm", 1_000_000),
]


class SampleTable(NamedTuple):
    """The same rows as a DataFrame and as a file."""

    label: str
    frame: pd.DataFrame
    path: str


class PairedRun(NamedTuple):
    """A measurement, with what this package and the peer returned."""

    measurement: Measurement
    result: Any
    peer_result: Any = None


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        yield measure_command("--help", "none", ["--help"]).measurement
        for sample in SAMPLES:
            yield from measure_learn(create_table(directory, *sample))
        for network_name, row_count in SAMPLES:
            yield from measure_score(create_table(directory, network_name, row_count), network_name)
        for sample in SAMPLES[:2]:
            yield from measure_compare(create_table(directory, *sample), directory)
        yield from measure_default_learn(directory)
        for network_name in ("asia", "sachs", "alarm", "hepar2", "andes"):
            yield from measure_kl(network_name, directory)
        for sample in SAMPLES:
            yield from measure_sample(*sample, directory)


def measure_learn(table):
    options = ["--criterion", "bic", "--bins", "0", "--json", "--no-probabilities"]
    peer_job = partial(pyagrum_jobs.learn_parents, table.path)
    run = measure_command("learn", table.label, ["learn", table.path, *options], peer_job)
    peer_bits = None
    if run.peer_result:
        peer_bits = mdlstudy.score(table.frame, run.peer_result, criterion="bic", bins=0).bits
    yield replace(run.measurement, note=format_scores(json.loads(run.result)["bits"], peer_bits))

    learn = partial(mdlstudy.learn, table.frame, criterion="bic", bins=0, probabilities=False)
    run = measure_call(
        "learn", table.label, learn, partial(pyagrum_jobs.learn_parents, table.frame)
    )
    yield replace(run.measurement, note=format_scores(run.result.bits, peer_bits))
    if not peer_bits:
        return
    for effort in EFFORTS:
        learn_locally = partial(learn, search="local", effort=effort)
        local_run = benchmark_call(learn_locally)
        if local_run.result.bits <= peer_bits:
            break
    yield replace(
        run.measurement,
        feature="learn, as well as the peer",
        seconds=local_run.seconds,
        peak_mb=measure_added_mb(learn_locally),
        note=f"{format_scores(local_run.result.bits, peer_bits)}, at effort {effort}",
    )


def measure_default_learn(directory):
    """Time the default criterion with edge probabilities, a job that has no peer."""
    tables = [create_table(directory, *SAMPLES[index]) for index in (0, 1, -1)]
    tables += [create_numeric_table(directory, row_count) for row_count in (10_000, 100_000)]
    for table in tables:
        arguments = ["learn", table.path]
        yield measure_command("learn, default settings", table.label, arguments).measurement


def measure_score(table, network_name):
    truth = mdlstudy.read_network(network_name)
    parent_names = get_parent_names(truth.dag, truth.names)
    score = partial(mdlstudy.score, table.frame, parent_names, criterion="bic", bins=0)
    peer_job = partial(pyagrum_jobs.score_structure, table.frame, parent_names)
    run = measure_call("score", table.label, score, peer_job)
    yield run.measurement
    options = ["--structure", run.result.structure, "-c", "bic", "--bins", "0"]
    peer_job = partial(pyagrum_jobs.score_structure, table.path, parent_names)
    yield measure_command(
        "score", table.label, ["score", table.path, *options], peer_job
    ).measurement


def measure_compare(table, directory):
    criteria = ["bic", "aic", "bdeu"]
    compare = partial(mdlstudy.compare, table.frame, criteria=criteria, folds=FOLD_COUNT)
    training_path = str(directory / "training.csv")
    peer_job = partial(pyagrum_jobs.compare_scores, table.frame, FOLD_COUNT, training_path)
    yield measure_call("compare 3 criteria", table.label, compare, peer_job).measurement
    feature = "compare 3 criteria, effort=0"
    yield measure_call(feature, table.label, partial(compare, effort=0), peer_job).measurement
    yield measure_command("compare", table.label, ["compare", table.path]).measurement


def measure_kl(network_name, directory):
    # pyAgrum enumerates the joint distribution, which rules out the larger networks. It also needs
    # states in the same order, which two learned networks have.
    paths = [str(directory / "first.bif"), str(directory / "second.bif")]
    for seed, path in enumerate(paths):
        frame = mdlstudy.sample(network_name, rows=20_000, seed=seed)
        learned = mdlstudy.learn(frame, criterion="bic", effort=0, probabilities=False)
        mdlstudy.write_network(learned.network, path)
    variable_count = frame.shape[1]
    peer_job = partial(pyagrum_jobs.compute_kl, *paths) if variable_count < 15 else None
    label = f"two networks learned from {network_name}, {variable_count} variables"
    yield measure_call("kl", label, partial(mdlstudy.kl, *paths), peer_job).measurement
    yield measure_command("kl", label, ["kl", *paths], peer_job).measurement


def measure_sample(network_name, row_count, directory):
    label = format_sample_label(network_name, row_count)
    network_path = str(directory / f"{network_name}.bif")
    output_path = str(directory / "rows.csv")
    mdlstudy.write_network(mdlstudy.read_network(network_name), network_path)
    if row_count < 1_000_000:  # pyAgrum takes minutes to build so large a DataFrame
        sample = partial(mdlstudy.sample, network_path, rows=row_count)
        peer_job = partial(pyagrum_jobs.sample_rows, network_path, row_count, None)
        yield measure_call("sample", label, sample, peer_job).measurement
    arguments = ["sample", network_path, "--rows", row_count, "--out", output_path, "--force"]
    peer_job = partial(pyagrum_jobs.sample_rows, network_path, row_count, output_path)
    yield measure_command("sample", label, arguments, peer_job).measurement


def format_sample_label(network_name, row_count):
    variable_count = len(mdlstudy.read_network(network_name).names)
    return f"{network_name}, {row_count:,} rows of {variable_count}"


def format_scores(bits, peer_bits):
    return f"{bits:,.0f} bits" + (f" against {peer_bits:,.0f}" if peer_bits else "")


@cache
def create_table(directory, network_name, row_count):
    path = str(directory / f"{network_name}-{row_count}.csv")
    time_command([MDLSTUDY, "sample", network_name, "--rows", row_count, "--out", path])
    frame = mdlstudy.sample(network_name, rows=row_count)
    return SampleTable(format_sample_label(network_name, row_count), frame, path)


def create_numeric_table(directory, row_count):
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(20, row_count))
    for child in range(2, len(columns)):
        columns[child] += 0.6 * columns[rng.choice(child, 2, replace=False)].sum(axis=0)
    frame = pd.DataFrame(columns.T).add_prefix("x")
    path = str(directory / f"numbers-{row_count}.csv")
    frame.to_csv(path, index=False, float_format="%.4f")
    return SampleTable(f"{row_count:,} rows of 20 numeric columns", frame, path)


def measure_call(feature, label, function, peer_job):
    """Time warm calls of `function` and of `peer_job`."""
    run = benchmark_call(function, min_runs=2)
    peer_seconds = benchmark_call(peer_job).seconds if peer_job and HAS_PYAGRUM else None
    peak_mb = measure_added_mb(function)
    measurement = Measurement(
        feature, "Python", label, run.seconds, peak_mb, "pyAgrum", peer_seconds
    )
    return PairedRun(measurement, run.result)


def measure_command(feature, label, arguments, peer_job=None):
    """Time whole processes. `peer_job` is a `partial` of a function in pyagrum_jobs.py."""
    run = benchmark_command([MDLSTUDY, *arguments], min_runs=2)
    measurement = Measurement(feature, "command line", label, run.seconds, run.peak_mb)
    if not (peer_job and HAS_PYAGRUM):
        return PairedRun(measurement, run.result)
    job = json.dumps([peer_job.func.__name__, *peer_job.args])
    peer_run = benchmark_command([sys.executable, pyagrum_jobs.__file__, job])
    measurement = replace(measurement, peer="pyAgrum", peer_seconds=peer_run.seconds)
    return PairedRun(measurement, run.result, json.loads(peer_run.result))
