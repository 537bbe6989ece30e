"""The step that summarizes the run times of each learner."""

from pathlib import Path

import numpy as np
import pandas as pd

from mdlstudy.analysis.means import sort_by_first_appearance
from mdlstudy.reporting.tables import format_times_table
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_verbatim_result, write_markup, write_result


def main(
    part_paths: list[Path],
    times_path: OutputPath,
    markup_paths: list[OutputPath],
    swept_keys: list[str],
) -> None:
    """Summarize `part_paths`, which are histograms: how many `samples` took so many `seconds`."""
    histograms = pd.concat(map(read_verbatim_result, part_paths)).fillna({"source": "random"})
    keys = [*swept_keys, "source", "sample_size", "hypothesis"]
    times = histograms.groupby(keys, sort=False).apply(_summarize_histogram)
    times = sort_by_first_appearance(times.astype({"samples": int}).reset_index(), keys)
    write_result(times, times_path)
    write_markup(format_times_table(times, swept_keys), markup_paths)


def _summarize_histogram(histogram: pd.DataFrame) -> pd.Series:
    seconds = histogram.seconds
    counts = histogram.samples
    median = np.quantile(seconds, 0.5, weights=counts, method="inverted_cdf")
    mean = np.average(seconds, weights=counts)
    return pd.Series({"samples": counts.sum(), "median_seconds": median, "mean_seconds": mean})


if __name__ == "__main__":
    run_step(main)
