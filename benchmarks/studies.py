"""The overhead that a study adds to a user's learner, and the memory of its summaries."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Measurement, time_call, time_command

from mdlstudy.analysis.means import METRIC_COLUMNS
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.search.strategies import LocalSearch
from mdlstudy.simulate.truths import RandomTruths
from mdlstudy.study.scoring.rows import HypothesisScorer

TRUTH_COUNT = 40
REPLICATE_COUNT = 5
# A different graph for each sample, so that caches gain little from the previous one.
LEARNER_SOURCE = """
import random

def learn_random_tree(data, seed):
    names = list(data)
    rng = random.Random(seed)
    return [(names[rng.randrange(child)], names[child]) for child in range(1, len(names))]
"""


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory:
        yield from measure_learner_overhead(Path(directory))
        for truth_count in (100_000, 1_000_000):
            yield measure_summaries(Path(directory), truth_count)


def measure_learner_overhead(directory):
    (directory / "mine.py").write_text(LEARNER_SOURCE)
    hypothesis = {"learners": [f"{directory}/mine.py:learn_random_tree"]}
    generator = RandomTruths(30, edges=45, max_parents=3)
    truths = [(index, generator.generate_network(index, 0)) for index in range(TRUTH_COUNT)]
    source = SampleSource(truths, 1024, range(REPLICATE_COUNT))
    times_path = directory / "times"

    def run_job():
        scorer = HypothesisScorer([LocalSearch()], None, None)
        cases = source.generate_cases(0)
        scorer.write_scores(cases, hypothesis, {}, directory / "scores", times_path)

    feature = "a learner that takes no time"
    label = "30 variables, 1,024 rows"
    job_seconds = min(time_call(run_job).seconds for _ in range(3))
    sample_seconds = job_seconds / (TRUTH_COUNT * REPLICATE_COUNT)
    note = "for each sample, with drawing it and every measure"
    yield Measurement(feature, "a job", label, sample_seconds, note=note)
    times = pd.read_csv(times_path, compression="gzip")
    call_seconds = np.average(times.seconds, weights=times.samples)
    yield Measurement(feature, "a job", label, call_seconds, note="the call alone")


def write_score_table(path, truth_count):
    rng = np.random.default_rng(0)
    indices = np.arange(truth_count)
    rows = pd.DataFrame({"truth": indices, "truth_bits": 60 + indices % 999})
    rows = rows.assign(truth_parameters=10, sample_size=128, replicate=0, candidate_set=0)
    rows = rows.assign(**dict.fromkeys(METRIC_COLUMNS, 1))
    with path.open("w") as file:
        for name in ("independent", "mdl", "bic"):
            scores = rows.assign(hypothesis=name, kl_bits=rng.integers(1, 100, truth_count))
            scores.to_csv(file, index=False, header=not file.tell())


def measure_summaries(directory, truth_count):
    write_score_table(directory / "table.csv", truth_count)
    output_names = ("truths", "summary", "bands", "standings", "ratios", "differences")
    command = [
        *(sys.executable, "-m", "mdlstudy.study.steps.summaries"),
        "--table-path=table.csv",
        *(f"--{name}-path={name}.csv" for name in output_names),
        '--baselines=["independent"]',
        "--swept-keys=[]",
        "--patterns=[]",
        "--study-columns={}",
        "--code-hash=a@b",
    ]
    run = time_command(command, directory)
    label = f"{truth_count:,} truths, 3 hypotheses"
    return Measurement("summaries", "a job", label, run.seconds, run.peak_mb)
