"""The step that analyses the convergence study."""

from pathlib import Path

from mdlstudy.analysis.convergence import decompose_error, find_winners
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result


def main(
    means_path: Path,
    decomposition_path: OutputPath,
    winners_path: OutputPath,
) -> None:
    """Derive the error's two terms and the winners from the means by truth."""
    means = read_result(means_path)
    write_result(decompose_error(means), decomposition_path)
    write_result(find_winners(means), winners_path)


if __name__ == "__main__":
    run_step(main)
