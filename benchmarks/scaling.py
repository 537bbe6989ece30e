"""Time two threads against one, wide tables, and `compare`. It needs two idle cores.

MDLSTUDY_DENSITY may name a directory with the training splits of dna and plants, from the
repository UCLA-StarAI/Density-Estimation-Datasets.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Measurement, time_call

import mdlstudy
from mdlstudy._runtime.threads import use_threads
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.families import enumerate_families
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.learners.registry import parse_criterion, parse_learner
from mdlstudy.simulate.truths import RandomTruths


def run_benchmarks():
    yield measure_compare_threads()
    yield measure_learn_threads("500 columns, 500 rows", create_wide_frame(500))
    yield measure_column_scaling()
    yield measure_scoring_threads()
    tall_frame = mdlstudy.sample("win95pts", rows=50_000, seed=1)
    yield measure_learn_threads("win95pts, 50,000 rows", tall_frame)
    hepar_frame = mdlstudy.sample("hepar2", rows=20_000, seed=1)
    yield measure_averaging_threads("hepar2, 20,000 rows", hepar_frame)
    if directory := os.environ.get("MDLSTUDY_DENSITY"):
        plants_frame = read_density_dataset(directory, "plants")
        yield measure_averaging_threads("plants, 17,412 rows", plants_frame)
        yield measure_seed_variation(read_density_dataset(directory, "dna"))


def read_density_dataset(directory, name):
    path = min(Path(directory).glob(f"{name}.train.data*"))
    return pd.read_csv(path, header=None).add_prefix("x")


def create_wide_frame(column_count):
    """Sample 500 rows of a random network with three edges for every two variables."""
    truths = RandomTruths(column_count, states=(2, 3), edges=3 * column_count // 2, max_parents=3)
    codes = truths.generate_network(0, seed=1).sample_codes(500, np.random.default_rng(1))
    return pd.DataFrame(np.array(["a", "b", "c"])[codes.T]).add_prefix("x")


def compute_learned_bits(frame, **options):
    return mdlstudy.learn(
        frame, criterion="mdl(data_weight=2)", probabilities=False, **options
    ).bits


def compute_mean_held_out_bits(frame, **options):
    return np.mean([row.held_out_bits for row in mdlstudy.compare(frame, **options).criteria])


def measure_threads(feature, label, function, note_format=""):
    """Time `function(threads=2)` beside `function(threads=1)`. `note_format` formats its result."""
    serial_run = time_call(partial(function, threads=1))
    parallel_run = time_call(partial(function, threads=2))
    assert serial_run.result == parallel_run.result, "the thread count changed the result"
    return Measurement(
        f"{feature}, 2 threads",
        "Python",
        label,
        parallel_run.seconds,
        peer="one thread",
        peer_seconds=serial_run.seconds,
        note=note_format.format(parallel_run.result),
    )


def measure_compare_threads():
    frame = mdlstudy.sample("alarm", rows=10_000, seed=1)
    compute_mean_held_out_bits(frame[:100], effort=0.05, max_parents=2, folds=2)  # loads kernels
    compare = partial(compute_mean_held_out_bits, frame)
    return measure_threads("compare", "alarm, 10,000 rows", compare, "{:.4f} bits")


def measure_learn_threads(label, frame):
    compute_learned_bits(frame.iloc[:100, :130], effort=0.05, max_parents=2)  # loads kernels
    return measure_threads("learn", label, partial(compute_learned_bits, frame), "{:,.0f} bits")


def measure_column_scaling():
    # Under "auto", the narrow table would get a longer search.
    learn = partial(compute_learned_bits, search="local", threads=2)
    narrow_seconds = time_call(partial(learn, create_wide_frame(200))).seconds
    wide_seconds = time_call(partial(learn, create_wide_frame(2000))).seconds
    note = f"{wide_seconds / narrow_seconds:.0f} times as long as 200 columns"
    label = "2,000 columns, 500 rows"
    return Measurement("learn, 2 threads", "Python", label, wide_seconds, note=note)


def measure_scoring_threads():
    alarm = mdlstudy.read_network("alarm")
    schema = mdlstudy.Schema.of(alarm.names[:20], alarm.states[:20])
    codes = alarm.sample_codes(30_000, np.random.default_rng(1))
    dataset = mdlstudy.Dataset(schema, codes[:20].copy())
    families = enumerate_families(20, 5)

    def compute_min_bits(threads):
        with use_threads(threads):
            return parse_criterion("bic").bind(dataset).score_families(families).min()

    label = f"{len(families):,} families of alarm, 30,000 rows"
    return measure_threads("scoring", label, compute_min_bits)


def measure_averaging_threads(label, frame):
    def hash_average(dataset, threads):
        learner = parse_learner("mixture(of=adaptive)")
        constraints = Constraints.from_limits(dataset.variable_count)
        with use_threads(threads):
            average = fit_model(learner, dataset, constraints, np.random.default_rng(0)).model
        return hash((*average.weights, *(network.parents for network in average.networks)))

    small_dataset, _ = read_dataset(frame.iloc[:200, :20], {})
    hash_average(small_dataset, threads=2)  # loads kernels
    dataset, _ = read_dataset(frame, {})
    return measure_threads("averaging", label, partial(hash_average, dataset))


def measure_seed_variation(frame):
    """Many weak edges make many local optima, so the result depends on the seed."""
    learn = partial(mdlstudy.learn, frame, criterion="bic", probabilities=False)
    learn(effort=0.25)  # loads kernels
    runs = [time_call(partial(learn, seed=seed)) for seed in range(10)]
    bits = [run.result.bits for run in runs]
    note = f"{bits[0]:,.0f} bits; ten seeds give {min(bits):,.0f} to {max(bits):,.0f}"
    note += f", in at most {max(run.seconds for run in runs):.1f} s"
    label = "dna, 1,600 rows of 180"
    return Measurement("learn -c bic", "Python", label, runs[0].seconds, note=note)
