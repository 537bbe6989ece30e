"""The command line of a step."""

import sys
from pathlib import Path

from mdlstudy.study.execution.arguments import OutputPath, format_settings, parse_step_arguments

from support.run_directory import RunDirectory


def example_main(
    scores_path: OutputPath,
    title: str,
    options: dict,
    max_parents: int | None = None,
    **table_paths: list[Path],
):
    """Declare a parameter of each kind."""


def test_formatted_settings_are_parsed_to_the_same_values(monkeypatch):
    settings = {"title": "--it's @5", "options": {"file": "my {own} $text", "na": [None, "1"]}}
    command = [
        "step",
        "--by-size",
        "a.csv",
        "b.csv",
        "--scores-path",
        "c.csv",
        "--code-hash",
        "j@1",
    ]
    monkeypatch.setattr(sys, "argv", command + format_settings(settings | {"max_parents": None}))
    arguments = parse_step_arguments(example_main)
    assert arguments.code_hash == "j@1"
    assert arguments.inputs == {"by_size": [Path("a.csv"), Path("b.csv")]}
    assert arguments.outputs == {"scores_path": Path("c.csv")}
    assert arguments.settings == settings


def test_a_step_with_arbitrary_options_has_help(tmp_path):
    command = [sys.executable, "-m", "mdlstudy.study.steps.statistics", "--help"]
    assert "--evidence-group" in RunDirectory(tmp_path).run_command(*command)
