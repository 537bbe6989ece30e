"""The step that formats a study's summary and standings as tables for a paper."""

from pathlib import Path

from mdlstudy.reporting.tables import format_standings_table, format_summary_table
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_verbatim_result, write_markup


def main(
    summary_path: Path,
    standings_path: Path,
    summary_markup_paths: list[OutputPath],
    standings_markup_paths: list[OutputPath],
    swept_keys: list[str],
) -> None:
    """Write both tables as Markdown and LaTeX, with each hypothesis as the config writes it."""
    summary = read_verbatim_result(summary_path)
    standings = read_verbatim_result(standings_path)
    write_markup(format_summary_table(summary, swept_keys), summary_markup_paths)
    write_markup(format_standings_table(standings, swept_keys), standings_markup_paths)


if __name__ == "__main__":
    run_step(main)
