"""The step that computes the standings in the trial of `hybrid`."""

from pathlib import Path

from mdlstudy.analysis.hybrid_trial import (
    compute_network_errors,
    compute_standings,
    compute_target_losses,
)
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, read_stacked_result, write_result


def main(
    folds_path: Path,
    peer_paths: list[Path],
    samples_path: Path,
    losses_path: OutputPath,
    errors_path: OutputPath,
    standings_path: OutputPath,
) -> None:
    """Derive the trial's tables from the folds of real tables and the samples of networks."""
    losses = compute_target_losses(read_result(folds_path), read_stacked_result(peer_paths))
    errors = compute_network_errors(read_result(samples_path))
    write_result(losses, losses_path)
    write_result(errors, errors_path)
    write_result(compute_standings(losses, errors), standings_path)


if __name__ == "__main__":
    run_step(main)
