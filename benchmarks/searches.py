"""The library's scoring and searches, beside pyAgrum and bnlearn (if `Rscript` has it)."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import (
    HAS_PYAGRUM,
    Measurement,
    Run,
    benchmark_call,
    benchmark_command,
    measure_added_mb,
    select_fastest,
    time_call,
)

from mdlstudy import Dataset, Schema, read_network, write_network
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.truth import Truth
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.model_string import build_dag, parse_model_string
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.exact.enumeration import DagSpace
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.local.hill_climbing import run_hill_climbing
from mdlstudy.search.local.iterated_search import run_local_search
from mdlstudy.search.strategies import SampledSearch
from mdlstudy.simulate.truths import RandomTruths

BIC = parse_criterion("bic")
LOCAL_SEARCH_INPUTS = [
    *((network_name, 20_000) for network_name in ("alarm", "insurance", "hailfinder", "andes")),
    ("child", 500),
    ("water", 20_000),
    ("barley", 20_000),
    ("alarm", 200_000),
]
BNLEARN_SCRIPT = """
suppressMessages(library(bnlearn))
data <- read.csv(commandArgs(TRUE)[1], colClasses = "factor")
seconds <- system.time(dag <- hc(data, score = "bic"))[["elapsed"]]
cat(seconds, modelstring(dag))
"""


def run_benchmarks():
    for row_count in (512, 5120):
        yield measure_candidates(row_count)
    for variable_count in (5, 8, 10, 12, 15):
        yield measure_exact_oracles(variable_count)
    for network_name, variable_count in [("alarm", 20), ("alarm", 25), ("insurance", 25)]:
        yield measure_exact_search(network_name, variable_count)
    for network_name, row_count in LOCAL_SEARCH_INPUTS:
        yield from measure_local_search(network_name, row_count)


def sample_dataset(network, row_count, variable_count=None):
    """Sample `network`, and keep its first `variable_count` variables."""
    schema = Schema.of(network.names[:variable_count], network.states[:variable_count])
    codes = network.sample_codes(row_count, np.random.default_rng(0))
    return Dataset(schema, codes[:variable_count].copy())


def measure_candidates(row_count):
    network = RandomTruths(10).generate_network(25, seed=0)
    truth = Truth(network)
    dataset = sample_dataset(network, row_count)
    constraints = Constraints.from_limits(10)
    candidates = SampledSearch(100, seed=0).get_candidates(network.arities, constraints)

    def score_and_compute_kl():
        case = EvaluationCase(dataset, truth=truth)
        cross_entropies = case.compute_laplace_cross_entropies(candidates.families)
        candidates.compute_scores(case.mdl_scorer)
        return candidates.sum_costs(cross_entropies) - truth.entropy

    run = benchmark_call(score_and_compute_kl, min_runs=50)
    peer_run = run_pyagrum_candidates(network, dataset, candidates.dags) if HAS_PYAGRUM else None
    return Measurement(
        "fit, score, KL",
        "Python",
        f"100 candidates, 10 variables, {row_count:,} rows",
        run.seconds,
        peak_mb=measure_added_mb(score_and_compute_kl),
        peer="pyAgrum",
        peer_seconds=peer_run and peer_run.seconds,
        note=f"KL agrees to {np.abs(run.result - peer_run.result).max():.0e}" if peer_run else "",
    )


def run_pyagrum_candidates(network, dataset, dags):
    import pyagrum

    with tempfile.TemporaryDirectory() as directory:
        write_network(network, f"{directory}/truth.bif")
        true_net = pyagrum.loadBN(f"{directory}/truth.bif")
    peer_dags = [pyagrum.DAG() for _ in dags]
    for peer_dag, dag in zip(peer_dags, dags, strict=True):
        peer_dag.addNodes(dag.variable_count)
        for parent, child in dag.edges:
            peer_dag.addArc(parent, child)
    learner = pyagrum.BNLearner(pd.DataFrame(dataset.codes.T, columns=network.names), true_net)
    learner.useSmoothingPrior(1)
    learner.setNumberOfThreads(1)  # faster than two on tables this small

    def fit_and_compute_kl():  # the peer is not even asked for the scores
        fitted_nets = (learner.learnParameters(peer_dag, False) for peer_dag in peer_dags)
        return [pyagrum.ExactBNdistance(true_net, net).compute()["klPQ"] for net in fitted_nets]

    return benchmark_call(fit_and_compute_kl)


def measure_exact_oracles(variable_count):
    network = RandomTruths(variable_count).generate_network(2 * variable_count, seed=0)
    truth = Truth(network)
    dataset = sample_dataset(network, 512)
    dag_space = DagSpace(Constraints.from_limits(variable_count))

    def find_mdl_min_and_max():
        case = EvaluationCase(dataset, truth=truth)
        cross_entropies = case.compute_laplace_cross_entropies(dag_space.families)
        dag_space.find_best(case.mdl_scorer)
        dag_space.minimize_cost(cross_entropies)
        dag_space.minimize_cost(-cross_entropies)

    seconds = benchmark_call(find_mdl_min_and_max, min_runs=10).seconds
    label = f"{variable_count} variables, 512 rows"
    return Measurement("exact MDL, MIN, MAX", "Python", label, seconds)


def measure_exact_search(network_name, variable_count):
    """Run `time_exact_search` in a separate process, to measure its peak memory."""
    run = benchmark_command([sys.executable, __file__, network_name, variable_count], min_runs=2)
    label = f"{variable_count} variables of {network_name}, 1,000 rows"
    note = "memory of the whole process"
    return Measurement("exact search", "Python", label, float(run.result), run.peak_mb, note=note)


def time_exact_search(network, variable_count):
    scorer = BIC.bind(sample_dataset(network, 1000, variable_count))
    constraints = Constraints.from_limits(variable_count)
    return time_call(partial(find_optimal_dag, scorer, constraints)).seconds


def drop_unobserved_states(dataset):
    """Match the peers, which count only the states that occur."""
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in dataset.codes])
    states = [[*map(str, range(column.max() + 1))] for column in codes]
    return Dataset(Schema.of(dataset.schema.names, states), codes)


def measure_local_search(network_name, row_count):
    truth = read_network(network_name)
    dataset = drop_unobserved_states(sample_dataset(truth, row_count))
    constraints = Constraints.from_limits(len(truth.names))
    frame = pd.DataFrame(dataset.codes.T, columns=truth.names)
    peer_runs = {"pyAgrum": run_pyagrum_hill_climbing(frame), "bnlearn": run_bnlearn_hc(frame)}
    peer_runs = {peer: run for peer, run in peer_runs.items() if run}
    fastest_peer = min(peer_runs, key=lambda peer: peer_runs[peer].seconds, default=None)

    def format_excess_bits(dag):
        scorer = BIC.bind(dataset)
        return f"{scorer.score_dag(dag) - scorer.score_dag(truth.dag):+,.0f}"

    label = f"{network_name}, {row_count:,} rows"
    run = benchmark_call(lambda: run_hill_climbing(BIC.bind(dataset), constraints), min_runs=2)
    all_runs = {"ours": run} | peer_runs
    scores = (f"{name} {format_excess_bits(all_runs[name].result)}" for name in all_runs)
    yield Measurement(
        "hill climbing",
        "Python",
        label,
        run.seconds,
        peer=fastest_peer,
        peer_seconds=fastest_peer and peer_runs[fastest_peer].seconds,
        note="bits above the truth: " + ", ".join(scores),
    )
    run = benchmark_call(
        lambda: run_local_search(BIC.bind(dataset), constraints, np.random.default_rng(0))
    )
    note = f"bits above the truth: {format_excess_bits(run.result)}"
    yield Measurement("local search", "Python", label, run.seconds, note=note)


def run_pyagrum_hill_climbing(frame):
    """Time the search alone, with the data already loaded. Return None without pyAgrum."""
    if not HAS_PYAGRUM:
        return None
    import pyagrum

    template = pyagrum.BayesNet()
    for name, column in frame.items():
        template.add(pyagrum.LabelizedVariable(name, "", [*map(str, range(column.max() + 1))]))

    def time_search(thread_count):
        learner = pyagrum.BNLearner(frame, template)
        learner.useGreedyHillClimbing().useScoreBIC().useNoPrior()
        learner.setNumberOfThreads(thread_count)
        return time_call(learner.learnDAG)

    runs = [select_fastest(partial(time_search, thread_count)) for thread_count in (1, 2)]
    fastest = min(runs, key=lambda run: run.seconds)
    dag = Dag.from_parents(map(fastest.result.parents, range(frame.shape[1])))
    return Run(fastest.seconds, dag)


def run_bnlearn_hc(frame):
    """Time bnlearn's hill climbing. Return None without R or bnlearn."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as directory:
        data_path = Path(directory, "data.csv")
        frame.loc[:, frame.nunique() > 1].to_csv(data_path, index=False)  # it rejects constants
        command = ["Rscript", "-e", BNLEARN_SCRIPT, data_path]
        process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        return None
    seconds, model_string = process.stdout.split()
    parent_names = {name: [] for name in frame} | parse_model_string(model_string)
    return Run(float(seconds), build_dag(parent_names, list(frame)))


def main(network_name, variable_count):
    network = read_network(network_name)
    time_exact_search(network, 3)  # loads kernels
    print(time_exact_search(network, variable_count))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
