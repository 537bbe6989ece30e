"""The step that separates the adaptive code's gain from that of its estimator."""

from pathlib import Path

from mdlstudy.analysis.trial import cross_criteria_with_estimators
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result


def main(
    networks_summary_path: Path, refitted_summary_path: Path, crossed_path: OutputPath
) -> None:
    """Derive the table of criteria against estimators from the summaries of two studies."""
    summaries = map(read_result, (networks_summary_path, refitted_summary_path))
    write_result(cross_criteria_with_estimators(*summaries), crossed_path)


if __name__ == "__main__":
    run_step(main)
