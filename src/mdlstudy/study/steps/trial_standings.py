"""The step that computes the standings in the trial of `adaptive`."""

from pathlib import Path

from mdlstudy.analysis.trial import compare_estimators, compute_cases, compute_standings
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result


def main(
    development_summary_path: Path,
    networks_summary_path: Path,
    tables_summary_path: Path,
    cases_path: OutputPath,
    standings_path: OutputPath,
    estimators_path: OutputPath,
) -> None:
    """Derive the trial's tables from the summaries of its three studies."""
    development = read_result(development_summary_path)
    networks = read_result(networks_summary_path)
    tables = read_result(tables_summary_path)
    cases = compute_cases(networks, tables, development)
    write_result(cases, cases_path)
    write_result(compute_standings(cases), standings_path)
    write_result(compare_estimators(development), estimators_path)


if __name__ == "__main__":
    run_step(main)
