"""Conversion of predicted states to the type of the target."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mdlstudy.data.variables import CategoricalVariable, Variable, is_ordered
from mdlstudy.preprocessing.labels import format_value, normalize_label
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.state_values import parse_boolean, parse_states

_VALUE_TYPE_BY_INFERRED_TYPE = {
    "boolean": "boolean",
    "integer": "number",
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "date": "date",
    "datetime": "date",
    "datetime64": "date",
}


def decode_predictions(
    codes: NDArray[np.int16],
    variable: Variable,
    notation: Notation,
    target_column: pd.Series | None,
) -> Any:
    """Convert state `codes` to the type of `target_column`, or else of the training column.

    States that have no value of that type, such as bins, give a categorical of their labels.
    """
    is_categorical = isinstance(variable, CategoricalVariable)
    values = None
    if is_categorical and target_column is not None:
        values = _convert_to_column_type(variable.states, notation, target_column)
    if is_categorical and (target_column is None or target_column.isna().all()) and values is None:
        values = _parse_typed_states(variable.states, notation, notation.value_type)
        if values is not None and is_ordered(variable) and not values.hasnans:
            values = pd.CategoricalIndex(values, values, ordered=True)
    if values is None:
        return pd.Categorical.from_codes(codes, variable.states, ordered=is_ordered(variable))
    return values.take(codes).array


def _convert_to_column_type(
    states: tuple[str, ...], notation: Notation, column: pd.Series
) -> pd.Index | None:
    """Return a value for each of `states`, with the dtype of `column` if that loses nothing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = column.dtype.categories
        values = _convert_to_column_type(states, notation, categories.to_series())
        labels = pd.Index([normalize_label(format_value(value)) for value in categories])
        if values is not None:
            codes = categories.get_indexer(values)
        else:
            codes = labels.get_indexer_for(states)
        if len(codes) != len(states) or (codes < 0).any():
            return values
        return pd.CategoricalIndex(pd.Categorical.from_codes(codes, dtype=column.dtype))
    if column.isna().all():
        return None
    value_type = _VALUE_TYPE_BY_INFERRED_TYPE.get(pd.api.types.infer_dtype(column))
    values = _parse_typed_states(states, notation, value_type)
    if values is None or column.dtype == object:
        return values
    with suppress(ValueError, TypeError, OverflowError):
        cast_values = values.astype(column.dtype)
        if pd.api.types.is_float_dtype(column) or cast_values.astype(values.dtype).equals(values):
            return cast_values
    return values


def _parse_typed_states(
    states: tuple[str, ...], notation: Notation, value_type: str | None
) -> pd.Index | None:
    """Parse `states` as `value_type`, with a null for `""`. Return None if one has no value."""
    if value_type is None:
        return None
    booleans = [*map(parse_boolean, states)]
    if value_type != "date" and booleans.count(None) == states.count(""):
        values = pd.Index(booleans, dtype="boolean" if "" in states else bool)
        if value_type == "boolean":
            return values
        return values.astype(np.float64 if "" in states else np.int64)
    if value_type == "boolean":
        return None
    if value_type == "number" and not notation.decimal_mark:
        with suppress(ValueError):  # this keeps integers exact
            return pd.to_numeric(pd.Index(states))
    parsed = parse_states(states, ParseSettings.from_notation(notation))
    if parsed is None or parsed.kind != value_type or parsed.unit:
        return None
    if np.isnan(parsed.values).sum() > states.count(""):
        return None
    if value_type == "number":
        return pd.Index(parsed.values)
    with suppress(ValueError, OverflowError):
        return pd.to_datetime(parsed.values, unit="D").round("ms")
    return None
