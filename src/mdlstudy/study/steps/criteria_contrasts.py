"""The step that compares each criterion with MDL, and ranks the criteria under each estimator."""

from pathlib import Path

import pandas as pd

from mdlstudy.analysis.contrasts import compute_ranks_by_estimator, compute_ratios_to_mdl
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result


def main(means_paths: list[Path], ratios_path: OutputPath, ranks_path: OutputPath) -> None:
    """Compare means by truth: first a study's, then those of its refit with other estimators."""
    means_tables = [read_result(path) for path in means_paths]
    write_result(compute_ratios_to_mdl(means_tables[0]), ratios_path)
    write_result(compute_ranks_by_estimator(pd.concat(means_tables)), ranks_path)


if __name__ == "__main__":
    run_step(main)
