"""Time query, predict and evaluate, beside the faster of pyAgrum and pgmpy.

The peers answer one row at a time, so they are timed on the first rows only, and their time is
scaled to the whole table. Their start-up, and reading and writing files, are not counted.
"""

import sys
import tempfile
import tracemalloc
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import (
    HAS_PYAGRUM,
    MDLSTUDY,
    Measurement,
    benchmark_call,
    benchmark_command,
    measure_added_mb,
)

import mdlstudy
from mdlstudy.api.predict import Predictor

NETWORK = "alarm"
TARGET = "INTUBATION"
ROW_COUNT = 100_000
PEER_ROW_COUNTS = {"pyAgrum": 2000, "pgmpy": 200}

PYAGRUM_QUERY_SCRIPT = """
import sys, pyagrum
print(pyagrum.getPosterior(pyagrum.loadBN(sys.argv[1]), evs={"BP": "LOW"}, target=sys.argv[2]))
"""


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        yield from measure_query(directory)
        for missing_fraction in (0.0, 0.1, 0.5):
            yield from measure_predict(directory, missing_fraction)
        for missing_fraction in (0.0, 0.1):
            yield from measure_evaluate(directory, missing_fraction)
        for row_count in (ROW_COUNT, 10 * ROW_COUNT):
            yield measure_predict_memory(directory, row_count)


def measure_query(directory):
    label = f"{NETWORK}, 1 variable given"
    evidence = {"BP": "LOW"}
    query = partial(mdlstudy.query, mdlstudy.read_network(NETWORK), TARGET, evidence)
    expected = list(query().probabilities.values())
    peer_fields = measure_fastest_peer(directory, pd.DataFrame([evidence]), TARGET, expected)
    yield Measurement("query", "Python", label, benchmark_call(query).seconds, **peer_fields)
    bif_path = write_bif(directory)
    command = [MDLSTUDY, "query", bif_path, "--target", TARGET, "--given", "BP=LOW"]
    run = benchmark_command(command, min_runs=2)
    peer_command = [sys.executable, "-c", PYAGRUM_QUERY_SCRIPT, bif_path, TARGET]
    peer_seconds = benchmark_command(peer_command).seconds if HAS_PYAGRUM else None
    yield Measurement(
        "query", "command line", label, run.seconds, run.peak_mb, "pyAgrum", peer_seconds
    )


def measure_predict(directory, missing_fraction):
    label, frame, data_path = create_table(directory, ROW_COUNT, missing_fraction)
    predict = partial(mdlstudy.predict, NETWORK, frame, TARGET)
    run = benchmark_call(predict, min_runs=2)
    peer_fields = measure_fastest_peer(directory, frame, TARGET, run.result.iloc[:, 1:].to_numpy())
    peak_mb = measure_added_mb(predict)
    yield Measurement("predict", "Python", label, run.seconds, peak_mb, **peer_fields)
    run = benchmark_command(create_predict_command(data_path), min_runs=2)
    yield Measurement("predict", "command line", label, run.seconds, run.peak_mb, **peer_fields)


def measure_evaluate(directory, missing_fraction):
    label, frame, data_path = create_table(directory, ROW_COUNT, missing_fraction)
    evaluate = partial(mdlstudy.evaluate, NETWORK, frame)
    run = benchmark_call(evaluate, min_runs=2)
    peer_fields = measure_fastest_peer(directory, frame, None, np.exp2(-run.result.bits))
    peak_mb = measure_added_mb(evaluate)
    yield Measurement("evaluate", "Python", label, run.seconds, peak_mb, **peer_fields)
    run = benchmark_command([MDLSTUDY, "evaluate", NETWORK, data_path], min_runs=2)
    yield Measurement("evaluate", "command line", label, run.seconds, run.peak_mb, **peer_fields)


def measure_predict_memory(directory, row_count):
    """Also trace the memory used after the table is read, which should not grow with the rows."""
    label, frame, data_path = create_table(directory, row_count, 0.1)
    run = benchmark_command(create_predict_command(data_path))
    mdlstudy.predict(NETWORK, frame[:1], TARGET)  # loads the kernels
    predictor = Predictor(NETWORK, frame, TARGET, {})
    tracemalloc.start()
    for _ in predictor.iterate_blocks():
        pass
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    note = f"{peak_bytes / 2**20:.1f} MB beyond the table"
    return Measurement(
        "predict, memory", "command line", label, run.seconds, run.peak_mb, note=note
    )


def measure_fastest_peer(directory, frame, target, expected):
    """Return the peer fields of a `Measurement`. Each peer's answers must equal `expected`."""
    peers = {}
    if HAS_PYAGRUM:
        peers["pyAgrum"] = create_pyagrum_solver(write_bif(directory))
    if target:  # pgmpy sums out missing values only for a posterior
        peers["pgmpy"] = create_pgmpy_solver()
    if not peers:
        return {}
    expected = np.reshape(expected, (len(frame), -1))
    scaled_seconds = {}
    for name, solve in peers.items():
        head = frame[: PEER_ROW_COUNTS[name]]
        run = benchmark_call(partial(solve, head, target))
        answers = np.reshape(run.result, (len(head), -1))
        np.testing.assert_allclose(answers, expected[: len(head)], rtol=1e-4)
        scaled_seconds[name] = run.seconds * len(frame) / len(head)
    fastest = min(scaled_seconds, key=scaled_seconds.__getitem__)
    estimates = (
        f"{name} {seconds:.3g} s from {PEER_ROW_COUNTS[name]:,} rows"
        for name, seconds in scaled_seconds.items()
    )
    note = "scaled: " + ", ".join(estimates) if len(frame) > 1 else ""
    return {"peer": fastest, "peer_seconds": scaled_seconds[fastest], "note": note}


def iterate_evidence(frame, target):
    names = list(frame.columns)
    for row in frame.to_numpy().tolist():
        cells = zip(names, row, strict=True)
        yield {name: cell for name, cell in cells if name != target and isinstance(cell, str)}


def create_pyagrum_solver(bif_path):
    import pyagrum

    network = pyagrum.loadBN(str(bif_path))

    def solve(frame, target):
        engine = pyagrum.LazyPropagation(network)
        # Updating is faster, but it keeps the previous row's value where this row has none.
        set_evidence = engine.setEvidence if frame.isna().any(axis=None) else engine.updateEvidence
        if target:
            engine.addTarget(target)
        answers = []
        for evidence in iterate_evidence(frame, target):
            set_evidence(evidence)
            answer = engine.posterior(target).tolist() if target else engine.evidenceProbability()
            answers.append(answer)
        return answers

    return solve


def create_pgmpy_solver():
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.inference import VariableElimination
    engine = VariableElimination(mdlstudy.to_pgmpy(mdlstudy.read_network(NETWORK)))
    return lambda frame, target: [
        engine.query([target], evidence, show_progress=False).values
        for evidence in iterate_evidence(frame, target)
    ]


def create_predict_command(data_path):
    output_path = data_path.with_name("predictions.csv")
    options = ["--target", TARGET, "--out", output_path, "--force"]
    return [MDLSTUDY, "predict", NETWORK, data_path, *options]


@cache
def create_table(directory, row_count, missing_fraction):
    """Return a label, and the same rows as a DataFrame and as a path."""
    rng = np.random.default_rng(0)
    frame = mdlstudy.sample(NETWORK, rows=row_count)
    frame = frame.apply(lambda column: column.mask(rng.random(row_count) < missing_fraction))
    data_path = directory / f"{row_count}-{missing_fraction}.csv"
    frame.to_csv(data_path, index=False)
    return f"{NETWORK}, {row_count:,} rows, {missing_fraction:.0%} missing", frame, data_path


@cache
def write_bif(directory):
    bif_path = directory / f"{NETWORK}.bif"
    mdlstudy.write_network(mdlstudy.read_network(NETWORK), bif_path)
    return bif_path
