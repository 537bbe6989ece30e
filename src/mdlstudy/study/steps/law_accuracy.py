"""The step that summarizes how well the law predicts."""

from pathlib import Path

from mdlstudy.analysis.law import compare_with_complete, summarize_accuracy, summarize_recovery
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, read_stacked_result, write_result


def main(
    points_paths: list[Path],
    edges_paths: list[Path],
    convergence_path: Path,
    accuracy_path: OutputPath,
    crossovers_path: OutputPath,
    recovery_path: OutputPath,
) -> None:
    """Derive the law's tables from its predictions, and from a study of many sample sizes."""
    points = read_stacked_result(points_paths)
    write_result(summarize_accuracy(points, read_stacked_result(edges_paths)), accuracy_path)
    write_result(compare_with_complete(points), crossovers_path)
    write_result(summarize_recovery(read_result(convergence_path)), recovery_path)


if __name__ == "__main__":
    run_step(main)
