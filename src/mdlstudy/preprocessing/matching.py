"""Matching of a table's columns and labels to the variables and states of a model."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal, InvalidOperation
from functools import partial
from math import isnan
from typing import get_args

import numpy as np

from mdlstudy._runtime.arrays import MISSING, FloatArray
from mdlstudy._runtime.errors import create_unknown_name_error
from mdlstudy.data.bins import Bins
from mdlstudy.data.schema import BaseSchema
from mdlstudy.data.variables import NumericVariable, Variable
from mdlstudy.preprocessing.encoding import LabelEncoding
from mdlstudy.preprocessing.labels import format_value, normalize_label, normalize_labels
from mdlstudy.preprocessing.magnitudes import measure_magnitudes
from mdlstudy.preprocessing.notation import Notation, PercentScale
from mdlstudy.preprocessing.parsing import ParsedValues, ParseSettings
from mdlstudy.preprocessing.percentages import PERCENT
from mdlstudy.preprocessing.state_values import (
    MAX_EXACT_INTEGER,
    find_nearest_states,
    parse_boolean,
    parse_states,
)
from mdlstudy.preprocessing.value_parsing import parse_values

type _KeyFunction = Callable[[str], Hashable]


def find_variable(name: object, schema: BaseSchema) -> int:
    """Return the index in `schema` of the variable that the user refers to as `name`."""
    if name in schema.names:
        return schema.names.index(name)
    index_by_name = _index_unique_keys(normalize_labels(schema.names))
    index = index_by_name.get(normalize_label(format_value(name)))
    if index is None:
        raise create_unknown_name_error("variable", str(name), schema.names)
    return index


def match_columns(column_names: Sequence[str], variable_names: Sequence[str]) -> dict[str, int]:
    """Map `column_names` to the indices of their variables, ignoring case where it is unambiguous.

    A column that matches none of `variable_names` is omitted.
    """
    variable_by_name = _index_unique_keys(normalize_labels(variable_names))
    variable_by_folded_name = _index_unique_keys([*map(_fold_case, variable_names)])
    column_by_folded_name = _index_unique_keys([*map(_fold_case, column_names)])
    variable_by_column = {}
    for name in column_names:
        variable = variable_by_name.get(name)
        if variable is None and _fold_case(name) in column_by_folded_name:
            variable = variable_by_folded_name.get(_fold_case(name))
        if variable is not None:
            variable_by_column[name] = variable
    return variable_by_column


def match_labels(
    labels: Sequence[str],
    variable: Variable,
    notation: Notation,
    settings: ParseSettings,
    *,
    is_case_sensitive: bool,
) -> LabelEncoding:
    """Find the state of `variable` for each of `labels`. One that matches none gets `MISSING`.

    A label matches by its text, by the bin of its value, or as the one state that it is equivalent
    to. Programs reformat what they store: 5 as 5.0, 007 as 7, TRUE as True or 1, and a day as its
    midnight. If `notation` says that the states are measurements, any number matches the nearest.
    """
    code_by_state = _index_unique_keys(normalize_labels(variable.states))
    codes = [code_by_state.get(label, MISSING) for label in labels]
    values = None
    if isinstance(variable, NumericVariable):
        bins = variable.bins or Bins(cuts=())
        unmatched_labels = ["" if label in code_by_state else label for label in labels]
        settings = settings._replace(reference_values=bins.cuts)
        values = parse_values(unmatched_labels, variable.kind, notation.unit, settings)
        if settings.is_float32 and bins.cuts:
            values = _round_to_cuts(values, bins.cuts)
        bin_codes = [code_by_state[label] for label in bins.labels]
        codes = _assign_bin_codes(codes, values, bins, bin_codes)
    if not _find_unmatched_indices(codes, labels):
        return LabelEncoding(codes, values)
    states = variable.states
    if not is_case_sensitive:
        _match_remaining_by_key(codes, labels, states, _fold_case)
    rounded_labels: tuple[str, ...] = ()
    if values is None:
        if all(parse_boolean(state) is not None for state in states if state):
            _match_remaining_by_key(codes, labels, states, parse_boolean)
        rounded_labels = _match_remaining_by_value(codes, labels, states, notation, settings)
    parse_decimal = partial(_parse_decimal, has_decimal_comma=settings.expects_decimal_comma)
    _match_remaining_by_key(codes, labels, states, parse_decimal)
    return LabelEncoding(codes, values, rounded_labels)


def _find_unmatched_indices(codes: list[int], labels: Sequence[str]) -> list[int]:
    if MISSING not in codes:
        return []
    return [index for index, code in enumerate(codes) if code == MISSING and labels[index]]


def _round_to_cuts(values: FloatArray, cuts: tuple[float, ...]) -> FloatArray:
    """Replace each of `values` that equals one of `cuts` as a float32 by that cut."""
    cut_values = np.array(cuts)
    nearest_cuts = cut_values[find_nearest_states(values, cut_values)]
    with np.errstate(over="ignore"):
        is_equal = values.astype(np.float32) == nearest_cuts.astype(np.float32)
    return np.where(is_equal, nearest_cuts, values)


def _assign_bin_codes(
    codes: list[int], values: FloatArray, bins: Bins, bin_codes: list[int]
) -> list[int]:
    """Return `codes` with the code of the value's bin wherever `values` has a number."""
    value_codes = np.take(bin_codes, bins.find_indices(values))
    return np.where(np.isnan(values), codes, value_codes).tolist()


def _match_remaining_by_key(
    codes: list[int], labels: Sequence[str], states: Sequence[str], compute_key: _KeyFunction
) -> None:
    """Replace each `MISSING` in `codes` by the one state with the same key as its label, if any."""
    code_by_key = _index_unique_keys([*map(compute_key, states)])
    for index, code in enumerate(codes):
        if code == MISSING:
            codes[index] = code_by_key.get(compute_key(labels[index]), MISSING)


def _match_remaining_by_value(
    codes: list[int],
    labels: Sequence[str],
    states: tuple[str, ...],
    notation: Notation,
    settings: ParseSettings,
) -> tuple[str, ...]:
    """Replace each `MISSING` in `codes` by the state with the same date or quantity, if any.

    For measurements, the nearest state serves too. Return the labels that were rounded to one.
    """
    indices = _find_unmatched_indices(codes, labels)
    if not indices:
        return ()
    parsed_states = parse_states(states, ParseSettings.from_notation(notation))
    if parsed_states is None:
        return ()
    unmatched_labels = [labels[index] for index in indices]
    values = _parse_like_states(unmatched_labels, parsed_states, settings)
    nearest_codes = find_nearest_states(values, parsed_states.values)
    rounded_labels = []
    for index, value, code in zip(indices, values.tolist(), nearest_codes.tolist(), strict=True):
        if value == parsed_states.values[code] and abs(value) < MAX_EXACT_INTEGER:
            codes[index] = code
        elif notation.is_measurement and not isnan(value):
            codes[index] = code
            rounded_labels.append(labels[index])
    return tuple(sorted(rounded_labels))


def _parse_like_states(
    labels: Sequence[str], parsed_states: ParsedValues, settings: ParseSettings
) -> FloatArray:
    """Parse `labels` on the scale of `parsed_states`. A reading that gives only states wins."""
    kind = parsed_states.kind
    unit = parsed_states.unit
    settings = settings._replace(magnitudes=measure_magnitudes(parsed_states.values))
    if not settings.percent_scale and PERCENT in unit + "".join(labels):
        readings = [
            parse_values(labels, kind, unit, settings._replace(percent_scale=scale))
            for scale in get_args(PercentScale)
        ]
        exact_readings = [
            values
            for values in readings
            if np.isin(values[~np.isnan(values)], parsed_states.values).all()
        ]
        if len(exact_readings) == 1:
            return exact_readings[0]
    return parse_values(labels, kind, unit, settings)


def _parse_decimal(label: str, has_decimal_comma: bool) -> Decimal | None:
    """Parse `label` exactly, since two long numeric codes could round to the same float."""
    try:
        value = Decimal(label.replace(",", ".") if has_decimal_comma else label)
    except InvalidOperation:
        return None
    return value if value.is_finite() and "_" not in label else None


def _fold_case(label: str) -> str:
    return normalize_label(label).casefold()


def _index_unique_keys(keys: Sequence[Hashable]) -> dict[Hashable, int]:
    """Map each of `keys` that occurs exactly once, and is not None, to its index."""
    index_by_key = {key: index for index, key in enumerate(keys)}
    if len(index_by_key) < len(keys):
        for key, count in Counter(keys).items():
            if count > 1:
                del index_by_key[key]
    index_by_key.pop(None, None)
    return index_by_key
