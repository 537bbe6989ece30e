"""The step that renders one section of the findings from its template."""

from pathlib import Path
from typing import Any

from mdlstudy._runtime.installation import PROJECT_DIRECTORY
from mdlstudy.reporting.findings import render_template
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_named_results


def main(
    output_path: OutputPath, template: str, facts: dict[str, Any], **table_paths: list[Path]
) -> None:
    """Render `template`, whose variables are the `facts` and a DataFrame for each table."""
    context = read_named_results(table_paths) | facts
    text = render_template(PROJECT_DIRECTORY / "workflow/findings" / template, context)
    output_path.write_text(text, "utf-8")


if __name__ == "__main__":
    run_step(main, reads_user_files=True)
