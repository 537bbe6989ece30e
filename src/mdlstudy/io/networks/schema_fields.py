"""The fields of a JSON document that describe variables: names, states, bins and notations."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import inf
from typing import Any, get_args

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy.data.bins import Bins
from mdlstudy.data.variables import CategoricalVariable, is_ordered
from mdlstudy.preprocessing.centuries import is_latest_year
from mdlstudy.preprocessing.notation import (
    DateOrder,
    DecimalMark,
    Magnitudes,
    Notation,
    TimeFormat,
    ValueType,
)
from mdlstudy.preprocessing.schema import Schema

type JsonObject = dict[str, Any]

_NOTATION_KEYS = frozenset(
    {
        "unit",
        "na",
        "decimal",
        "date_order",
        "latest_year",
        "time_format",
        "magnitudes",
        "float32",
        "measurement",
        "value_type",
    }
)

# The optional keys of a variable's entry, which specify how raw values are encoded as its states.
ENCODING_KEYS = _NOTATION_KEYS | {"cuts", "dates", "ordered"}


def serialize_variable(schema: Schema, variable: int) -> JsonObject:
    """Create the entry of `variable`, without its parents and its distribution."""
    return {
        "name": schema.names[variable],
        "states": list(schema.states[variable]),
        **serialize_encoding(schema, variable),
    }


def serialize_encoding(schema: Schema, variable: int) -> JsonObject:
    """Create the fields for the bins and the notation of `variable`, omitting default values."""
    fields: JsonObject = {}
    bins = schema.bins[variable]
    if bins is not None:
        fields["cuts"] = list(map(float, bins.cuts))
        if bins.is_date:
            fields["dates"] = True
    elif Bins.from_states(schema.states[variable]):
        fields["cuts"] = None  # otherwise a reader would infer bins from the state names
    if is_ordered(schema.variables[variable]):
        fields["ordered"] = True
    notation = schema.notations.get(schema.names[variable])
    if notation is not None:
        notation_fields = {
            "unit": notation.unit,
            "na": list(notation.missing_markers),
            "decimal": notation.decimal_mark,
            "date_order": notation.date_order,
            "latest_year": notation.latest_year,
            "time_format": notation.time_format,
            "magnitudes": list(notation.magnitudes or ()),
            "float32": notation.is_float32,
            "measurement": notation.is_measurement,
            "value_type": notation.value_type,
        }
        fields |= {key: value for key, value in notation_fields.items() if value}
    return fields


def parse_schema(entries: list[Any], *, infer_bins: bool) -> Schema:
    """Validate the variables in `entries` and create their schema.

    With `infer_bins`, a variable without `cuts` has bins if its states are named like `(2, 3.5]`.
    """
    if not entries:
        raise InputError("a network needs at least one variable")
    for entry_number, entry in enumerate(entries, start=1):
        _check_name_and_states(entry, entry_number)
    names = [entry["name"] for entry in entries]
    if (duplicate := _find_duplicate(names)) is not None:
        raise InputError(f"the variable {duplicate!r} is listed twice")
    states = [entry["states"] for entry in entries]
    bins = [
        Bins.from_states(entry["states"])
        if infer_bins and "cuts" not in entry
        else parse_bins(entry)
        for entry in entries
    ]
    notations = {
        entry["name"]: parse_notation(entry)
        for entry in entries
        if not _NOTATION_KEYS.isdisjoint(entry)
    }
    schema = Schema(names, states, bins, notations)
    return schema.replace_variables(
        replace(variable, is_ordered=True)
        if _parse_flag(entry, "ordered") and isinstance(variable, CategoricalVariable)
        else variable
        for variable, entry in zip(schema.variables, entries, strict=True)
    )


def parse_notation(entry: JsonObject) -> Notation:
    """Validate and convert the fields of `entry` that have `_NOTATION_KEYS`."""
    missing_markers = entry.get("na", [])
    if not _is_string_list(missing_markers):
        raise InputError(f'"na" of {entry["name"]!r} must be a list of strings')
    unit = entry.get("unit", "")
    if not isinstance(unit, str):
        raise InputError(f'"unit" of {entry["name"]!r} must be a string')
    latest_year = entry.get("latest_year")
    if latest_year is not None and not is_latest_year(latest_year):
        raise InputError(f'"latest_year" of {entry["name"]!r} must be a year of four digits')
    return Notation(
        missing_markers=tuple(missing_markers),
        unit=unit,
        decimal_mark=_parse_choice(entry, "decimal", get_args(DecimalMark)),
        date_order=_parse_choice(entry, "date_order", get_args(DateOrder)),
        latest_year=latest_year,
        time_format=_parse_choice(entry, "time_format", get_args(TimeFormat)),
        magnitudes=_parse_magnitudes(entry),
        is_float32=_parse_flag(entry, "float32"),
        is_measurement=_parse_flag(entry, "measurement"),
        value_type=_parse_choice(entry, "value_type", get_args(ValueType)),
    )


def _parse_magnitudes(entry: JsonObject) -> Magnitudes | None:
    match entry.get("magnitudes"):
        case None:
            return None
        case [int(low) | float(low), int(high) | float(high)] if 0 < low <= high < inf:
            return Magnitudes(low, high)
    raise InputError(
        f'"magnitudes" of {entry["name"]!r} must be two positive numbers in ascending order'
    )


def _parse_flag(entry: JsonObject, key: str) -> bool:
    value = entry.get(key, False)
    if not isinstance(value, bool):
        raise InputError(f'"{key}" of {entry["name"]!r} must be true or false')
    return value


def _parse_choice(entry: JsonObject, key: str, choices: tuple[str, ...]) -> Any:
    value = entry.get(key)
    if value is not None and value not in choices:
        raise InputError(f'"{key}" of {entry["name"]!r} must be one of {", ".join(choices)}')
    return value


def parse_bins(entry: JsonObject) -> Bins | None:
    """Validate and convert the fields `cuts` and `dates` of `entry`. Every bin must be a state."""
    cuts = entry.get("cuts")
    if cuts is None:
        return None
    name = entry["name"]
    is_date = _parse_flag(entry, "dates")
    bin_labels = None
    if isinstance(cuts, list) and all(type(cut) in (int, float) for cut in cuts):
        with suppress(OverflowError, ValueError):  # a cut is too large for a float, or for a date
            bins = Bins(tuple(map(float, cuts)), is_date)
            if all(lower < upper for lower, upper in pairwise([-inf, *bins.cuts, inf])):
                bin_labels = bins.labels
    if bin_labels is None:
        raise InputError(f'"cuts" of {name!r} must be a list of numbers in ascending order')
    if unlisted_labels := set(bin_labels) - set(entry["states"]):
        raise InputError(
            f"the cuts of {name!r} make the bin {min(unlisted_labels)!r}, which is not a state"
        )
    return bins


def parse_name_list(entry: JsonObject, key: str, variable_name: str) -> list[str]:
    """Return `entry[key]`, which must be a list of distinct strings: "states" or "parents"."""
    names: Any = entry.get(key)
    if not _is_string_list(names):
        raise InputError(f'{variable_name!r} needs "{key}": a list of strings')
    if (duplicate := _find_duplicate(names)) is not None:
        raise InputError(f'{duplicate!r} is listed twice in "{key}" of {variable_name!r}')
    return names


def _check_name_and_states(entry: Any, entry_number: int) -> None:
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise InputError(f'variable {entry_number} needs a "name" that is a string')
    name = entry["name"]
    states = parse_name_list(entry, "states", name)
    if not states:
        raise InputError(f"{name!r} has no states")
    if len(states) > limits.MAX_STATES:
        raise LimitError(f"{name!r} has more states than the limit of {limits.MAX_STATES:,}")


def _is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(element, str) for element in value)


def _find_duplicate(names: list[str]) -> str | None:
    if len(set(names)) == len(names):
        return None
    [(duplicate, _)] = Counter(names).most_common(1)
    return duplicate
