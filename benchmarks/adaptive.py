"""The adaptive code: its search beside BIC's, edge probabilities beside bnlearn's bootstrap, and
averages under it and under `hybrid` on four density benchmarks.

Those are read from the directory in MDLSTUDY_DENSITY, as nltcs.train.data.gz and so on. The public
copy is the repository UCLA-StarAI/Density-Estimation-Datasets.
"""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Measurement, Run, benchmark_call, measure_added_mb, time_call

import mdlstudy
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.graph.constraints import Constraints
from mdlstudy.posterior.edges import compute_edge_probabilities

# Test nats a row: WinMine's, ID-SPN's (Rooshenas and Lowd, 2014) and the best that is published.
PUBLISHED_NATS = {
    "nltcs": (6.02, 6.02, 5.99),
    "plants": (12.65, 12.54, 12.26),
    "jester": (53.85, 52.86, 51.94),
    "dna": (80.65, 81.21, 79.66),
}
SEARCH_INPUTS = [("asia", 1000), ("alarm", 1000), ("hailfinder", 1000), ("alarm", 20_000)]
BNLEARN_SCRIPT = """
suppressMessages(library(bnlearn))
paths <- commandArgs(TRUE)
data <- read.csv(paths[1], colClasses = "factor", check.names = FALSE)
set.seed(1)
seconds <- system.time(strengths <- boot.strength(data, R = 100, algorithm = "hc"))[["elapsed"]]
write.csv(strengths, paths[2])
cat(seconds)
"""


def run_benchmarks():
    for network_name, row_count in SEARCH_INPUTS:
        yield measure_search(network_name, row_count)
    for network_name in ("alarm", "insurance"):
        yield measure_edge_probabilities(network_name)
    if density_directory := os.environ.get("MDLSTUDY_DENSITY"):
        for dataset_name in PUBLISHED_NATS:
            for criterion in ("adaptive", "hybrid"):
                yield measure_density(dataset_name, criterion, Path(density_directory))


def measure_search(network_name, row_count):
    frame = mdlstudy.sample(network_name, rows=row_count, seed=5)
    search = "exact" if network_name == "asia" else "local"
    learn = partial(mdlstudy.learn, frame, probabilities=False, threads=1, search=search)
    seconds = benchmark_call(partial(learn, criterion="adaptive"), min_runs=2).seconds
    bic_seconds = benchmark_call(partial(learn, criterion="bic"), min_runs=2).seconds
    label = f"{network_name}, {row_count:,} rows"
    note = f"{seconds / bic_seconds:.1f} times as long as under bic"
    return Measurement(f"adaptive, {search} search", "Python", label, seconds, note=note)


def measure_edge_probabilities(network_name):
    """Time the whole of `learn`. The Brier score is summed over all pairs of variables."""
    truth = mdlstudy.read_network(network_name)
    frame = truth.sample(1000, seed=6)
    learn = partial(mdlstudy.learn, frame, criterion="adaptive")
    run = benchmark_call(learn, min_runs=2)
    network = run.result.network
    scorer = Adaptive().bind(network.schema.encode(frame))
    constraints = Constraints.from_limits(len(truth.names))
    rng = np.random.default_rng(0)
    matrix = compute_edge_probabilities(scorer, constraints, network.dag, rng).matrix
    adjacency_probabilities = pd.DataFrame(matrix + matrix.T, network.names, network.names)
    note = f"Brier score {compute_brier_score(truth, adjacency_probabilities):.2f}"
    peer_run = run_bnlearn_bootstrap(frame)
    if peer_run:
        note += f" against {compute_brier_score(truth, peer_run.result):.2f}"
    return Measurement(
        "learn, with probabilities",
        "Python",
        f"{network_name}, 1,000 rows",
        run.seconds,
        peak_mb=measure_added_mb(learn),
        peer="bnlearn",
        peer_seconds=peer_run and peer_run.seconds,
        note=note,
    )


def run_bnlearn_bootstrap(frame):
    """Return the run with each pair's strength as its result, or None without R."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as directory:
        data_path = Path(directory, "rows.csv")
        strengths_path = Path(directory, "strengths.csv")
        codes = frame.loc[:, frame.nunique() > 1].apply(lambda column: column.cat.codes)
        codes.to_csv(data_path, index=False)
        command = ["Rscript", "-e", BNLEARN_SCRIPT, data_path, strengths_path]
        seconds = float(subprocess.check_output(command, text=True))
        strengths = pd.read_csv(strengths_path)
    return Run(seconds, strengths.pivot(index="from", columns="to", values="strength"))


def compute_brier_score(truth, adjacency_probabilities):
    is_adjacent = np.zeros((len(truth.names),) * 2)
    for parent, child in truth.dag.edges:
        is_adjacent[parent, child] = is_adjacent[child, parent] = 1
    forecasts = adjacency_probabilities.reindex(index=truth.names, columns=truth.names).fillna(0)
    return np.triu((forecasts.to_numpy() - is_adjacent) ** 2, 1).sum()


def measure_density(dataset_name, criterion, directory):
    training = pd.read_csv(directory / f"{dataset_name}.train.data.gz", header=None)
    test = pd.read_csv(directory / f"{dataset_name}.test.data.gz", header=None)
    run = time_call(partial(mdlstudy.learn, training, criterion=criterion, average=True))
    nats = mdlstudy.evaluate(run.result.network, test).bits_per_row * np.log(2)
    winmine, id_spn, best = PUBLISHED_NATS[dataset_name]
    note = f"{nats:.3f} test nats; WinMine {winmine}, ID-SPN {id_spn}, best published {best}"
    label = f"{dataset_name}, {len(training):,} rows of {training.shape[1]}"
    return Measurement(f"learn, average, {criterion}", "Python", label, run.seconds, note=note)
