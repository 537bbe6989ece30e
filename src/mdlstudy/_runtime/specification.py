"""Specifications: criteria, estimators and learners by name, as in `mdl(data_weight=4, fit=kt)`.

Each is a frozen dataclass in a module of its name, in the `builtin` package of its kind. Its fields
are its options, so adding one takes only a new module.
"""

import ast
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from importlib import import_module
from typing import Any, Literal, Self, get_args

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.installation import PACKAGE_DIRECTORY

ComponentKind = Literal["criteria", "estimators", "learners"]

_QUOTED = r"""'[^']*+'|"[^"]*+\""""
_UNNESTED = rf"(?:{_QUOTED}|[^()])"
# An option's value may be a specification, with options of its own.
_OPTION = rf"(?:{_QUOTED}|[^(),]|\((?:{_UNNESTED}|\({_UNNESTED}*+\))*+\))*+"
_VALUE_LIST = re.compile(rf"{_QUOTED}|(?<==)\s*+\[((?:{_QUOTED}|[^][])*+)\]")
_SPECIFICATION = re.compile(rf"(.+\.py:\w+|\w+)\s*+(?:\(({_OPTION}(?:,{_OPTION})*+)\))?")
_FUNCTION_PATH = re.compile(r".+?\.py:\w+")
_MAX_SWEEP_SIZE = 1000
_YAML_LITERALS = {"true": "True", "false": "False", "null": "None"}


@dataclass(frozen=True)
class Configurable:
    """A dataclass whose fields are options: numbers, booleans or `Literal`s, with defaults."""

    @property
    def name(self) -> str:
        """The name of the module that defines the class."""
        return type(self).__module__.rpartition(".")[2]

    @property
    def options(self) -> dict[str, str]:
        """The options that differ from their defaults, as text."""
        return {
            field.name: format_option_value(getattr(self, field.name))
            for field in fields(self)
            if getattr(self, field.name) != field.default
        }

    def __str__(self) -> str:
        """The canonical specification, which is equal exactly for equal objects."""
        return format_specification(self.name, self.options)

    @classmethod
    def from_options(cls, options: Mapping[str, str], **fixed_fields: Any) -> Self:
        """Create an instance from `options` as text. `fixed_fields` cannot be among them."""
        option_types = {
            field.name: field.type for field in fields(cls) if field.name not in fixed_fields
        }
        for key in options:
            if key not in option_types:
                raise create_unknown_name_error("option", key, option_types)
        values = {key: _parse_option(key, text, option_types[key]) for key, text in options.items()}
        return cls(**values, **fixed_fields)


@cache
def list_builtins(kind: ComponentKind) -> tuple[str, ...]:
    """List the names of the built-in components of `kind`, without importing them."""
    module_paths = (PACKAGE_DIRECTORY / kind / "builtin").glob("[a-z]*.py")
    return tuple(sorted(path.stem for path in module_paths))


@cache
def load_builtin(kind: ComponentKind, name: str) -> Any:
    """Import the class of the built-in component `name`."""
    module = import_module(f"mdlstudy.{kind}.builtin.{name}")
    (component_class,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Configurable)
        and value.__module__ == module.__name__
    )
    return component_class


def expand_sweep(specification: str) -> list[str]:
    """Expand each list of values: `a(c=[1, 2])` gives `a(c=1)` and `a(c=2)`."""
    function_path = _FUNCTION_PATH.match(specification)
    matches = _VALUE_LIST.finditer(specification, function_path.end() if function_path else 0)
    value_list = next((match for match in matches if match[1] is not None), None)
    if not value_list:
        return [specification]
    values = [value.strip() for value in re.findall(_OPTION, value_list[1]) if value.strip()]
    prefix = specification[: value_list.start()]
    suffixes = expand_sweep(specification[value_list.end() :])
    if not 0 < len(values) * len(suffixes) <= _MAX_SWEEP_SIZE:
        raise InputError(
            f"the lists in {specification!r} must give from 1 to {_MAX_SWEEP_SIZE:,} values"
        )
    return [prefix + value + suffix for value in values for suffix in suffixes]


def parse_specification(specification: str) -> tuple[str, dict[str, str]]:
    """Split `specification` into its name and the text of each option."""
    if specification.isidentifier():
        return specification.lower(), {}
    if "[" in specification and expand_sweep(specification) != [specification]:
        raise InputError("a list of values is for compare or a study: give one value here")
    match = _SPECIFICATION.fullmatch(specification.strip())
    if not match:
        raise InputError(
            "invalid syntax: write it as bic, 'mdl(data_weight=4, fit=kt)' or my_file.py:function"
        )
    options: dict[str, str] = {}
    for assignment in filter(str.strip, re.findall(_OPTION, match[2] or "")):
        key, _, text = map(str.strip, assignment.partition("="))
        if key in options:
            raise InputError(f"{key} is given twice")
        options[key] = text
    name = match[1] if ":" in match[1] else match[1].lower()
    return name, options


def format_specification(name: str, options: Mapping[str, str]) -> str:
    """Join `name` and `options`, as the inverse of `parse_specification`."""
    assignments = ", ".join(f"{key}={text}" for key, text in options.items())
    return f"{name}({assignments})" if assignments else name


def format_option_value(value: object) -> str:
    """Format `value` as in a canonical specification."""
    return str(value).lower().removesuffix(".0")


def parse_literal(text: str) -> Any:
    """Parse an option of a user's function as a Python literal, or else return `text`."""
    try:
        return ast.literal_eval(_YAML_LITERALS.get(text, text))
    except ValueError, SyntaxError, TypeError, RecursionError:
        return text


def _parse_option(key: str, text: str, option_type: Any) -> Any:
    if option_type not in (int, float):
        valid_values = get_args(option_type) or (True, False)
        choices = {format_option_value(value): value for value in valid_values}
        if text.lower() not in choices:
            raise InputError(f"{key} must be {' or '.join(choices)}; got {text!r}")
        return choices[text.lower()]
    try:
        number = option_type(text)
    except ValueError:
        number = math.nan
    if not 1e-6 <= number <= 1e6:
        expected = "an integer from 1" if option_type is int else "a number from 0.000001"
        raise InputError(f"{key} must be {expected} to 1000000; got {text!r}")
    return number
