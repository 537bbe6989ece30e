"""Conversion of a DataFrame to a table of labels."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray, IndexArray
from mdlstudy._runtime.errors import InputError
from mdlstudy.preprocessing.labels import format_value, normalize_labels
from mdlstudy.preprocessing.missing_markers import AMBIGUOUS_MARKERS
from mdlstudy.preprocessing.table import Column, Table, check_unique_names

if TYPE_CHECKING:
    from pandas import DataFrame

_MAX_NOMINAL_CATEGORIES = 30  # a column with more may be categorical only to save memory
_MIN_ROUND_FRACTION = 2.0**-12  # its multiples, such as 0.375, are short in decimal too


class _FormattedValues(NamedTuple):
    """The text of some typed values."""

    texts: list[str]
    has_floats: bool  # a decimal point in `texts` comes from a number, and not from a string
    is_text: bool = False  # every value is a string
    is_float32: bool = False


def convert_to_pandas(data: Any) -> Any:
    """Convert `data` if it is a table with Arrow's stream interface, such as a polars DataFrame."""
    import pandas as pd

    if isinstance(data, pd.DataFrame) or not hasattr(data, "__arrow_c_stream__"):
        return data
    if not hasattr(data, "columns"):
        return data
    import pyarrow as pa

    return pa.table(data).to_pandas(integer_object_nulls=True, use_threads=False)


def convert_frame(frame: "DataFrame") -> Table:
    """Convert the values of `frame` to text, and its nulls to empty cells. The index is unused."""
    import pandas as pd

    frame = convert_to_pandas(frame)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"data must be a pandas or polars DataFrame, or a path, not {type(frame).__name__}"
        )
    limits.check_data_shape(*frame.shape)
    names = normalize_labels(_format_array(frame.columns.to_flat_index().array).texts)
    check_unique_names(names)
    if "" in names:
        raise InputError(f"column {names.index('') + 1} has no name")
    if not len(frame):
        raise InputError("there are no rows")
    columns = {}
    nominal_columns = set()
    float_columns = set()
    float32_columns = set()
    text_columns = set()
    label_orders = {}
    arrays = [series.array for _, series in frame.items()]  # faster than indexing, or `iloc`
    for name, array in zip(names, arrays, strict=True):
        is_categorical = isinstance(array, pd.Categorical)
        if is_categorical:
            codes = array.codes
            dictionary = _format_array(array.categories.array)
            if array.ordered:
                label_orders[name] = normalize_labels(dictionary.texts)
        else:
            codes, dictionary = _factorize_array(array)
        columns[name] = _create_column(dictionary.texts, codes)
        if is_categorical and len(columns[name].labels) <= _MAX_NOMINAL_CATEGORIES:
            nominal_columns.add(name)
        if dictionary.has_floats:
            float_columns.add(name)
        if dictionary.is_float32:
            float32_columns.add(name)
        if dictionary.is_text:
            text_columns.add(name)
    return Table(
        columns,
        "DataFrame",
        has_native_missing=True,
        literal_labels=dict.fromkeys(nominal_columns, AMBIGUOUS_MARKERS),
        nominal_columns=nominal_columns,
        float_columns=float_columns,
        float32_columns=float32_columns,
        text_columns=text_columns,
        label_orders=label_orders,
    )


def _factorize_array(array: Any) -> tuple[IndexArray, _FormattedValues]:
    """Return the code of each cell of `array`, with -1 for a null, and the distinct values."""
    import pandas as pd

    if type(array) is pd.arrays.NumpyExtensionArray:
        array = np.asarray(array)  # whose `tolist` is much faster, and gives Python's own types
    if array.dtype != object or pd.api.types.infer_dtype(array) == "string":
        codes, distinct_values = pd.factorize(array)
        return codes, _format_array(distinct_values)
    # Mixed values are compared as text: 1, 1.0 and True are equal, and a list cannot be hashed.
    cells = _format_values(array)
    texts = np.array(cells.texts, object)
    texts[pd.isna(array)] = None
    codes, distinct_texts = pd.factorize(texts)
    return codes, _FormattedValues(distinct_texts.tolist(), cells.has_floats)


def _create_column(texts: list[str], codes: IndexArray) -> Column:
    """Create a column from `codes` that index `texts`, or are -1 for a null."""
    narrow_codes = codes.astype(np.min_scalar_type(len(texts)))
    if codes[codes.argmin()] < 0:  # `argmin` has less overhead than `min`
        narrow_codes += 1  # the unsigned -1 wraps around to 0
        texts = ["", *texts]
    return Column.from_texts(texts, narrow_codes)


def _format_array(array: Any) -> _FormattedValues:
    if getattr(array.dtype, "storage", None) == "pyarrow" and array.dtype.type is str:
        texts = array.__arrow_array__().to_pylist()  # far faster than `tolist`
        return _FormattedValues(texts, has_floats=False, is_text=True)
    dtype = getattr(array.dtype, "numpy_dtype", array.dtype)
    if dtype == np.float64 and _is_widened_float32(np.asarray(array, dtype)):
        dtype = np.float32
    if dtype not in (np.float16, np.float32):
        return _format_values(array.tolist())
    # `tolist` would give 0.10000000149011612 for 0.1.
    shortest_values = np.asarray(array, dtype).astype(str).astype(np.float64)
    return _format_values(shortest_values.tolist())._replace(is_float32=True)


def _is_widened_float32(values: FloatArray) -> bool:
    """Test whether all `values` are exact as float32, and not just for being round in binary."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_exact = (values.astype(np.float32) == values).all()
        return bool(is_exact and (values % _MIN_ROUND_FRACTION > 0).any())


def _format_values(values: Collection[object]) -> _FormattedValues:
    texts = [*map(format_value, values)]
    has_floats = "." in "".join(texts) and any(
        "." in text and not isinstance(value, str)
        for value, text in zip(values, texts, strict=True)
    )
    is_text = all(isinstance(value, str) for value in values)
    return _FormattedValues(texts, has_floats, is_text)
