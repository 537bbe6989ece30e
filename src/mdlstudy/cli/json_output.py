"""The output of `--json`."""

import math
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import click

from mdlstudy.cli.flags import format_flag

if TYPE_CHECKING:
    from mdlstudy.api.results import DiagnosedResult


def print_result_json(result: "DiagnosedResult", *, exclude: Collection[str] = ()) -> None:
    """Print the fields of `result` that are not in `exclude`. Its notes name options as flags."""
    document = {name: value for name, value in _get_fields(result).items() if name not in exclude}
    document["notes"] = [diagnostic.format(format_flag) for diagnostic in result.diagnostics]
    print_json(document)


def print_json(document: Mapping[str, Any]) -> None:
    """Print `document` as strict JSON, in which infinity is the string "inf"."""
    import json  # here, so that `--help` does not load it

    click.echo(json.dumps(_to_json_value(document), indent=2))


def _get_fields(instance: Any) -> dict[str, Any]:
    """Map the field names of a dataclass `instance` to their values, without a deep copy."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _to_json_value(value: Any) -> Any:
    if is_dataclass(value):
        value = _get_fields(value)
    if isinstance(value, Mapping):
        return {key: _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
