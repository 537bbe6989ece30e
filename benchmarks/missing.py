"""Learning from tables with a tenth of their cells removed, beside bnlearn's `structural.em`.

Run `python benchmarks/missing.py` for the table of errors in docs/missing-values.md. bnlearn is
used if `Rscript` has it, and on the first sample alone, since it takes minutes.
"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Measurement, Run, benchmark_call, measure_added_mb

import mdlstudy

NETWORKS = ("alarm", "insurance", "hepar2")
ROW_COUNT = 3000
SEEDS = range(10)
BNLEARN_SCRIPT = """
suppressMessages(library(bnlearn))
paths <- commandArgs(TRUE)
data <- read.csv(paths[1], colClasses = "character", na.strings = "")
truth <- read.bif(paths[2])
for (name in names(data)) data[[name]] <- factor(data[[name]], dimnames(truth[[name]]$prob)[[1]])
set.seed(1)
seconds <- system.time(
  result <- suppressWarnings(structural.em(data, fit = "bayes", return.all = TRUE))
)[["elapsed"]]
write.bif(paths[3], result$fitted)
cat(seconds)
"""


def run_benchmarks():
    yield measure_learning("alarm", 1000)
    for network_name in NETWORKS:
        yield measure_learning(network_name, ROW_COUNT)
    yield measure_learning("alarm", 10 * ROW_COUNT)


def measure_learning(network_name, row_count):
    truth = mdlstudy.read_network(network_name)
    frame = remove_cells(truth.sample(row_count, SEEDS[0]), SEEDS[0])
    learn = partial(mdlstudy.learn, frame, criterion="adaptive", probabilities=False)
    seconds = benchmark_call(learn, min_runs=2).seconds
    note = f"KL {compute_true_error(truth, frame):.3f}"
    peer_run = run_bnlearn(truth, frame) if row_count <= ROW_COUNT else None
    if peer_run:
        note += f" against {peer_run.result:.3f}"
    return Measurement(
        "learn, a tenth missing",
        "Python",
        f"{network_name}, {row_count:,} rows",
        seconds,
        peak_mb=measure_added_mb(learn),
        peer="bnlearn",
        peer_seconds=peer_run and peer_run.seconds,
        note=note,
    )


def remove_cells(frame, seed):
    return frame.mask(np.random.default_rng([seed, 1]).random(frame.shape) < 0.1)


def compute_true_error(truth, frame, missing="estimate"):
    """Return the KL of `adaptive`. The truth's states count even if no row has them."""
    if missing == "drop" and frame.dropna().empty:
        return np.inf
    extra_states = [""] if missing == "state" else []
    schema = mdlstudy.Schema.of(truth.names, [[*states, *extra_states] for states in truth.states])
    network = mdlstudy.learn(
        schema.encode(frame, missing=missing), criterion="adaptive", probabilities=False
    ).network
    return mdlstudy.kl(truth, drop_last_states(network) if extra_states else network)


def drop_last_states(network):
    """Condition each table on nothing being missing, or "state" would pay for missingness too."""
    tables = []
    for child, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        shape = [network.arities[variable] for variable in (*parents, child)]
        observed = table.reshape(shape)[(slice(-1),) * len(shape)].reshape(-1, shape[-1] - 1)
        tables.append(observed / observed.sum(axis=1, keepdims=True))
    states = tuple(variable_states[:-1] for variable_states in network.states)
    return mdlstudy.Network(network.names, states, network.parents, tuple(tables))


def run_bnlearn(truth, frame):
    """Return the run with the true error as its result, or None without R."""
    if not shutil.which("Rscript"):
        return None
    # bnlearn gets plain names, and the truth's states.
    names = tuple(f"V{index}" for index in range(len(truth.names)))
    states = tuple(tuple(f"s{index}" for index in range(arity)) for arity in truth.arities)
    renamed_truth = mdlstudy.Network(names, states, truth.parents, truth.tables)
    renamed_columns = {
        name: frame[column].cat.rename_categories(variable_states)
        for name, variable_states, column in zip(names, states, frame, strict=True)
    }
    with tempfile.TemporaryDirectory() as directory:
        data_path = Path(directory, "data.csv")
        truth_path = Path(directory, "truth.bif")
        model_path = Path(directory, "model.bif")
        pd.DataFrame(renamed_columns).to_csv(data_path, index=False)
        mdlstudy.write_network(renamed_truth, truth_path)
        command = ["Rscript", "-e", BNLEARN_SCRIPT, data_path, truth_path, model_path]
        seconds = float(subprocess.check_output(command, text=True))
        return Run(seconds, mdlstudy.kl(renamed_truth, model_path))


def print_error_table():
    print("| network | complete table | `estimate` | ratio | its range | `state` | `drop` |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for network_name in NETWORKS:
        truth = mdlstudy.read_network(network_name)
        errors = []
        for seed in SEEDS:
            complete_frame = truth.sample(ROW_COUNT, seed)
            frame = remove_cells(complete_frame, seed)
            policies = ("estimate", "state", "drop")
            policy_errors = (compute_true_error(truth, frame, policy) for policy in policies)
            errors.append([compute_true_error(truth, complete_frame), *policy_errors])
        complete, estimate, state, drop = np.transpose(errors)
        assert (estimate < np.minimum(state, drop)).all()
        ratios = estimate / complete
        print(
            f"| {network_name} | {complete.mean():.3f} | {estimate.mean():.3f} "
            f"| {estimate.mean() / complete.mean():.2f} | {ratios.min():.2f} to {ratios.max():.2f} "
            f"| {state.mean():.3f} | {drop[drop < np.inf].mean():.1f} |"
        )


if __name__ == "__main__":
    print_error_table()
