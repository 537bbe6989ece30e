"""The step that cross-validates one hypothesis, or the baselines, on a batch of real tables."""

from typing import Any

from mdlstudy.study.config.methods import Entry
from mdlstudy.study.config.searches import create_searches
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.rows import ErrorPolicy, HypothesisScorer
from mdlstudy.study.scoring.table_folds import generate_folds


def main(
    scores_path: OutputPath,
    times_path: OutputPath,
    tables: list[dict[str, Any]],
    fold_count: int,
    seed: int,
    candidates: str,
    hypothesis: dict[str, list[Entry]],
    swept_values: dict[str, str],
    max_parents: int | None = None,
    max_cells: int | None = None,
    perturbation_count: int | None = None,
    timeout: float | None = None,
    on_error: ErrorPolicy = "stop",
) -> None:
    """Write a row of metrics for each fold. Each of `tables` is an entry of the key `data`."""
    cases = generate_folds(tables, fold_count, seed)
    searches = create_searches(candidates, seed, perturbation_count=perturbation_count)
    HypothesisScorer(searches, max_parents, max_cells, timeout, on_error).write_scores(
        cases, hypothesis, swept_values, scores_path, times_path
    )


if __name__ == "__main__":
    run_step(main, reads_user_files=True)
