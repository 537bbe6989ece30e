"""The step that draws one figure from tables, and saves it in every format."""

from importlib import import_module
from pathlib import Path
from typing import Any

from mdlstudy.reporting.plots.style import save_figure, use_style
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_named_results


def main(
    image_paths: list[OutputPath], plot: str, options: dict[str, Any], **table_paths: list[Path]
) -> None:
    """Call `plot`, a `module:function` of mdlstudy.reporting.plots, with tables and `options`."""
    module_name, function_name = plot.split(":")
    plot_function = getattr(import_module(f"mdlstudy.reporting.plots.{module_name}"), function_name)
    with use_style():
        figure = plot_function(**read_named_results(table_paths), **options)
        save_figure(figure, image_paths)


if __name__ == "__main__":
    run_step(main)
