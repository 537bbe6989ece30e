"""The step that compares MDL on sampled candidates with MDL on all DAGs, on the same samples."""

from pathlib import Path

from mdlstudy.analysis.bootstrap import StudyBootstrap
from mdlstudy.analysis.contrasts import compute_search_ratios
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result


def main(sampled_means_path: Path, exact_means_path: Path, ratios_path: OutputPath) -> None:
    """Compute the ratios of errors from the two studies' means by truth."""
    sampled_means = read_result(sampled_means_path)
    bootstrap = StudyBootstrap(sampled_means, exact_means=read_result(exact_means_path))
    write_result(compute_search_ratios(bootstrap), ratios_path)


if __name__ == "__main__":
    run_step(main)
