"""The step that learns and evaluates one hypothesis, or the baselines, on a batch of samples."""

from pathlib import Path
from typing import Any

from mdlstudy.simulate.corruption import Corruption
from mdlstudy.study.config.methods import Entry
from mdlstudy.study.config.searches import create_searches
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.rows import ErrorPolicy, HypothesisScorer
from mdlstudy.study.scoring.stored_samples import StoredSampleSource


def main(
    truths_path: Path,
    samples_path: Path,
    scores_path: OutputPath,
    times_path: OutputPath,
    sample_size: int,
    replicate_count: int,
    seed: int,
    candidates: str,
    candidate_set_count: int,
    hypothesis: dict[str, list[Entry]],
    swept_values: dict[str, str],
    max_parents: int | None = None,
    max_cells: int | None = None,
    perturbation_count: int | None = None,
    timeout: float | None = None,
    on_error: ErrorPolicy = "stop",
    corruption: dict[str, Any] | None = None,
) -> None:
    """Write a row of metrics for each sample and candidate set, and the run times."""
    source = StoredSampleSource(
        truths_path,
        samples_path,
        sample_size,
        replicate_count,
        corruption=Corruption(**corruption or {}),
    )
    searches = create_searches(candidates, seed, candidate_set_count, perturbation_count)
    HypothesisScorer(searches, max_parents, max_cells, timeout, on_error).write_scores(
        source.generate_cases(seed), hypothesis, swept_values, scores_path, times_path
    )


if __name__ == "__main__":
    run_step(main, reads_user_files=True)
