"""Writing imputed cells into the column of a DataFrame, in its dtype."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from mdlstudy.api.predicted_values import decode_predictions
from mdlstudy.model.base import Model
from mdlstudy.model.values.column_format import ColumnFill
from mdlstudy.model.values.formatting import NumberFormat
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.notation import Notation


def fill_column(column: pd.Series, fill: ColumnFill, model: Model) -> pd.Series:
    """Return a copy of `column` with `fill`. The dtype changes only if it cannot hold a value."""
    values = _convert_values(column, fill, model)
    if isinstance(column.dtype, pd.CategoricalDtype):
        new_categories = pd.Index(values.tolist()).difference(column.dtype.categories)
        if len(new_categories):
            column = column.cat.add_categories(new_categories)
    result = column.copy()
    try:
        result.iloc[fill.rows] = pd.array(values, dtype=column.dtype)
    except TypeError, ValueError, OverflowError:
        result = column.astype(object)
        result.iloc[fill.rows] = values
    return result


def _convert_values(column: pd.Series, fill: ColumnFill, model: Model) -> Any:
    """Return an object array of the cells of `fill`, with the type of the values of `column`."""
    examples = column.dropna()
    if isinstance(column.dtype, pd.CategoricalDtype):
        examples = column.dtype.categories.to_series()
    if types.infer_dtype(examples) == "string":
        # A label lacks the padding that the column's own text may have.
        text_by_label = {normalize_label(text): text for text in examples.unique()}
        return np.array([text_by_label.get(label, label) for label in fill.texts], object)
    values = fill.texts.copy()
    examples = examples.infer_objects()
    is_number = ~np.isnan(fill.numbers)
    if not is_number.all():
        variable = model.schema.variables[fill.variable]
        notation = model.schema.notations.get(variable.name, Notation())
        codes = fill.codes[~is_number].astype(np.int16)
        values[~is_number] = list(decode_predictions(codes, variable, notation, column))
    if is_number.any():
        number_format = model.number_formats[fill.variable]
        numbers = number_format.trim_digits(fill.numbers[is_number])
        converted = _convert_numbers(numbers, values[is_number], number_format, examples)
        values[is_number] = list(converted)
    return values


def _convert_numbers(
    numbers: Any, texts: Any, number_format: NumberFormat, examples: pd.Series
) -> Any:
    if types.is_numeric_dtype(examples) and len(examples):
        with suppress(ValueError):  # the text has the column's scale, as for a percentage
            numbers = texts.astype(np.float64)
        return numbers.round().astype(np.int64) if types.is_integer_dtype(examples) else numbers
    values = pd.Index(number_format.convert(numbers))
    if not isinstance(values, pd.DatetimeIndex):
        return values
    if types.infer_dtype(examples) == "date":
        return values.date
    time_zone = getattr(examples.dtype, "tz", None)
    return values.tz_localize("UTC").tz_convert(time_zone) if time_zone else values
