"""The steps from labels to a dataset that a training table and new rows have in common."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.messages import Option, format_count, format_labels
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.data.schema import BaseSchema
from mdlstudy.preprocessing.table import Column, remap_codes


class LabelEncoding(NamedTuple):
    """What each distinct label of a column stands for."""

    state_codes: list[int]  # `MISSING` for a label that has no state
    values: FloatArray | None = None  # for a numeric variable; NaN for a label that is no number
    rounded_labels: tuple[str, ...] = ()  # numbers that equal no state, and got the nearest


def build_dataset(
    schema: BaseSchema,
    columns: Sequence[Column],
    encodings: Sequence[LabelEncoding],
    diagnostics: list[Diagnostic],
) -> Dataset:
    """Apply `encodings` to the rows of `columns`, which hold the variables of `schema` in order.

    The treatment of missing values is appended to `diagnostics`.
    """
    codes = np.empty((len(columns), len(columns[0].codes)), np.uint16)
    numeric_columns = {}
    for variable, (column, encoding) in enumerate(zip(columns, encodings, strict=True)):
        codes[variable] = remap_codes(column.codes, encoding.state_codes)
        if encoding.values is not None:
            numeric_columns[variable] = NumericColumn(encoding.values, column.codes)
    dataset = Dataset(
        schema,
        codes,
        columns[0].weights,
        weight_type="sampling" if columns[0].frequencies is None else "frequency",
        numeric_columns=numeric_columns,
    )
    diagnostics += _describe_sampling_weights(dataset)
    diagnostics += _describe_missing_states(dataset, columns)
    diagnostics += _describe_estimated_values(dataset, columns)
    return dataset


def drop_incomplete_rows(
    columns: Mapping[str, Column], diagnostics: list[Diagnostic]
) -> dict[str, Column]:
    """Return `columns` without the rows that have an empty cell, and append to `diagnostics`."""
    incomplete_columns = {name: column for name, column in columns.items() if "" in column.labels}
    if not incomplete_columns:
        return dict(columns)
    first_name, first_column = next(iter(incomplete_columns.items()))
    is_complete = np.ones(len(first_column.codes), np.bool_)
    for column in incomplete_columns.values():
        is_complete &= ~column.get_label_mask("")
    if not is_complete.any():
        sparsest_name = max(incomplete_columns, key=lambda name: _count_empty_cells(columns[name]))
        raise InputError(
            f"every row has a missing value, most often in {sparsest_name!r}: no rows left"
        )
    complete_columns = {name: column.select_rows(is_complete) for name, column in columns.items()}
    dropped_count = first_column.size - complete_columns[first_name].size
    diagnostics.append(
        Diagnostic(
            "incomplete_rows_dropped",
            f"dropped {format_count(dropped_count, 'row')} with a missing value",
            columns=tuple(incomplete_columns),
            values=(dropped_count,),
        )
    )
    return complete_columns


def check_state_count(state_count: int) -> None:
    """Reject a variable with more states than the limit."""
    if state_count > limits.MAX_STATES:
        raise LimitError(
            t"{state_count:,} different labels are past the limit of {limits.MAX_STATES:,} states: "
            t"group them, or leave the column out with {Option('ignore')}"
        )


def _describe_sampling_weights(dataset: Dataset) -> list[Diagnostic]:
    """Report the effective size, if `dataset` has sampling weights."""
    if not dataset.has_sampling_weights:
        return []
    message = (
        f"with their sampling weights, {format_count(dataset.row_count, 'row')} have an effective "
        f"sample size of {dataset.size:,}"
    )
    values = (dataset.row_count, dataset.size)
    return [Diagnostic("sampling_weights", message, values=values, parameters=("weight_type",))]


def _describe_missing_states(dataset: Dataset, columns: Sequence[Column]) -> list[Diagnostic]:
    """Report the variables in which an empty cell has a state, rather than the code `MISSING`."""
    names = tuple(
        dataset.schema.names[variable]
        for variable, column in enumerate(columns)
        if "" in column.labels and variable not in dataset.nullable_variables
    )
    if not names:
        return []
    message = f"a missing value is a state of its own in {format_labels(names)}"
    return [Diagnostic("missing_as_state", message, columns=names, parameters=("missing",))]


def _describe_estimated_values(dataset: Dataset, columns: Sequence[Column]) -> list[Diagnostic]:
    """Report the missing values, and the variables in which they may stand for a second state."""
    variables = dataset.nullable_variables
    if not variables:
        return []
    schema = dataset.schema
    names = tuple(schema.names[variable] for variable in variables)
    missing_count = sum(_count_empty_cells(columns[variable]) for variable in variables)
    diagnostics = [
        Diagnostic(
            "missing_estimated",
            f"estimated {format_count(missing_count, 'missing value')} in {format_labels(names)}",
            columns=names,
            values=(missing_count,),
            parameters=("missing",),
        )
    ]
    constant_names = tuple(
        schema.names[variable]
        for variable in variables
        if schema.arities[variable] == 1 and variable not in schema.unbinned_variables
    )
    if constant_names:
        message = (
            t"only one value occurs in {format_labels(constant_names)}: if an empty cell there "
            t"means no, pass {Option('missing', 'state')}"
        )
        diagnostics.append(Diagnostic("single_observed_state", message, columns=constant_names))
    return diagnostics


def _count_empty_cells(column: Column) -> int:
    is_empty = column.get_label_mask("")
    if column.frequencies is None:
        return int(np.count_nonzero(is_empty))
    return int(column.frequencies[is_empty].sum())
