"""Measure time, memory and file size on a chain of columns with 1,000 states each."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import MDLSTUDY, Measurement, benchmark_command

COLUMN_COUNT = 6
STATE_COUNT = 1000
AGREEMENT_PROBABILITY = 0.7  # of each column with the one before it


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory:
        data_path = Path(directory, "chain.csv")
        model_path = Path(directory, "chain.json")
        for row_count in (20_000, 200_000):
            create_chain_frame(row_count).to_csv(data_path, index=False)
            label = f"{row_count:,} rows of {COLUMN_COUNT}, {STATE_COUNT:,} states"
            for flags in ([], ["--average"]):
                command = [MDLSTUDY, "learn", data_path, "--out", model_path, "--force", *flags]
                command += ["--criterion", "adaptive"]
                run = benchmark_command(command, min_runs=2)
                note = f"a file of {model_path.stat().st_size / 1e6:.1f} MB"
                feature = " ".join(["learn", *flags])
                yield Measurement(
                    feature, "command line", label, run.seconds, run.peak_mb, note=note
                )
            command = [MDLSTUDY, "query", model_path, "--target", "c5", "--given", "c0=s1"]
            run = benchmark_command(command, min_runs=2)
            yield Measurement("query the average", "command line", label, run.seconds, run.peak_mb)


def create_chain_frame(row_count):
    rng = np.random.default_rng(0)
    codes = rng.integers(STATE_COUNT, size=(COLUMN_COUNT, row_count))
    for column in range(1, COLUMN_COUNT):
        is_copied = rng.random(row_count) < AGREEMENT_PROBABILITY
        codes[column, is_copied] = codes[column - 1, is_copied]
    return pd.DataFrame(codes.T).add_prefix("c").map("s{}".format)
