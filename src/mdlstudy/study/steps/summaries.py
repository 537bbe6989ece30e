"""The step that summarizes a study's table: by truth, sample size, complexity and criterion."""

from pathlib import Path
from typing import Any

import pandas as pd

from mdlstudy.analysis.means import StudyDesign, TruthMeans
from mdlstudy.analysis.summaries import SummaryAccumulator
from mdlstudy.study.config.paths import find_matching_files, is_glob_pattern
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import get_csv_options, write_result

_CHUNK_ROWS = 200_000


def main(
    table_path: Path,
    truths_path: OutputPath,
    summary_path: OutputPath,
    bands_path: OutputPath,
    standings_path: OutputPath,
    ratios_path: OutputPath,
    differences_path: OutputPath,
    baselines: list[str],
    swept_keys: list[str],
    patterns: list[str],
    study_columns: dict[str, Any],
    fold_count: int | None = None,
    metric: str | None = None,
    ties: str = "average",
) -> None:
    """Write the summaries. The constant `study_columns` distinguish summaries that are stacked."""
    pattern_by_file = {
        file: pattern
        for pattern in filter(is_glob_pattern, patterns)
        for file in find_matching_files(pattern)
    }
    design = StudyDesign(
        swept_keys,
        baselines,
        has_named_truths=bool(patterns),
        group_by_truth=pattern_by_file,
        fold_count=fold_count,
        metric=metric,
        ties=ties,
    )
    accumulator = _accumulate_means(table_path, design, truths_path)

    summary = accumulator.summarize_by_size()
    new_columns = {name: value for name, value in study_columns.items() if name not in summary}
    if metric:
        new_columns["metric"] = metric
    write_result(summary.assign(**new_columns), summary_path)
    write_result(accumulator.summarize_by_band(), bands_path)
    write_result(accumulator.compute_standings(), standings_path)
    write_result(accumulator.compute_ratios(), ratios_path)
    write_result(accumulator.differences, differences_path)


def _accumulate_means(
    table_path: Path, design: StudyDesign, truths_path: Path
) -> SummaryAccumulator:
    """Stream the means by truth to `truths_path`, and accumulate them."""
    csv_options = get_csv_options(extra_text_columns=design.swept_keys)
    with (
        pd.read_csv(
            table_path, usecols=design.required_columns, chunksize=_CHUNK_ROWS, **csv_options
        ) as chunks,
        TruthMeans(chunks, design, scratch_directory=table_path.parent) as means,
        truths_path.open("w", encoding="utf-8", newline="") as truths_file,
    ):
        accumulator = SummaryAccumulator(design, means.complexity_counts)
        for index, batch in enumerate(means):
            write_result(batch.by_truth, truths_file, header=index == 0)
            accumulator.add_batch(batch)
    return accumulator


if __name__ == "__main__":
    run_step(main)
