"""The command line of a step, which has an option for each parameter of the step's `main`.

The annotation of a parameter says how its value is passed: `Path` and `OutputPath`, or a list of
either, as paths; `str` and `Literal` as text; and anything else as JSON.
"""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_origin

OutputPath = Annotated[Path, "output"]

_INPUT_TYPES = (Path, list[Path])
_OUTPUT_TYPES = (OutputPath, list[OutputPath])


class StepArguments(NamedTuple):
    """A parsed command line. The three mappings are keyword arguments of the step's `main`."""

    code_hash: str
    inputs: dict[str, Path | list[Path]]
    outputs: dict[str, Path | list[Path]]
    settings: dict[str, Any]


def format_flag(parameter_name: str) -> str:
    """Return the flag that sets a parameter."""
    return f"--{parameter_name.replace('_', '-')}"


def format_settings(settings: Mapping[str, Any]) -> list[str]:
    """Format `settings` as command-line arguments. A value of None is omitted."""
    return [
        f"{format_flag(name)}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in settings.items()
        if value is not None
    ]


def parse_step_arguments(main: Callable[..., None]) -> StepArguments:
    """Parse `sys.argv` for `main`. An argument `@FILE` stands for the lines of that file."""
    option_types = _get_option_types(main)
    parameters = signature(main).parameters.values()
    optional_names = {param.name for param in parameters if param.default is not param.empty}
    parser = ArgumentParser(description=main.__doc__, fromfile_prefix_chars="@", allow_abbrev=False)
    parser.add_argument("--code-hash", required=True)
    for name, option_type in option_types.items():
        parser.add_argument(
            format_flag(name),
            type=_get_value_parser(option_type),
            nargs="*" if option_type in (list[Path], list[OutputPath]) else None,
            required=name not in optional_names,
        )
    values = vars(parser.parse_args())

    arguments = StepArguments(values["code_hash"], inputs={}, outputs={}, settings={})
    for name, option_type in option_types.items():
        if values[name] is None:
            continue
        if option_type in _INPUT_TYPES:
            arguments.inputs[name] = values[name]
        elif option_type in _OUTPUT_TYPES:
            arguments.outputs[name] = values[name]
        else:
            arguments.settings[name] = values[name]
    return arguments


def _get_option_types(main: Callable[..., None]) -> dict[str, Any]:
    """Map each option to its annotation. A `**` parameter takes every flag that is not declared."""
    option_types: dict[str, Any] = {}
    for parameter in signature(main).parameters.values():
        if parameter.kind == parameter.VAR_KEYWORD:
            option_types = (
                dict.fromkeys(_list_passed_options(), parameter.annotation) | option_types
            )
        else:
            option_types[parameter.name] = parameter.annotation
    return option_types


def _list_passed_options() -> list[str]:
    flags = (argument.partition("=")[0] for argument in sys.argv if argument.startswith("--"))
    return [
        flag.removeprefix("--").replace("-", "_")
        for flag in flags
        if flag not in ("--help", "--code-hash")
    ]


def _get_value_parser(option_type: Any) -> Callable[[str], Any]:
    if option_type in (*_INPUT_TYPES, *_OUTPUT_TYPES):
        return Path
    if option_type in (str, str | None) or get_origin(option_type) is Literal:
        return str
    return json.loads
