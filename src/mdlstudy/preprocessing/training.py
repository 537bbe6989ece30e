"""Encoding of a training table, whose schema is inferred from the table itself."""

from collections.abc import Collection, Mapping, Sequence

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import prefix_errors
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.variables import CategoricalVariable
from mdlstudy.preprocessing import type_inference
from mdlstudy.preprocessing.column_selection import (
    ColumnRequests,
    drop_columns,
    drop_empty_columns,
    select_training_columns,
)
from mdlstudy.preprocessing.encoding import build_dataset, drop_incomplete_rows
from mdlstudy.preprocessing.missing_markers import clear_missing_markers, get_requested_markers
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.schema import Schema
from mdlstudy.preprocessing.state_values import infer_value_type
from mdlstudy.preprocessing.table import Column, Table
from mdlstudy.preprocessing.type_inference import InferredColumn
from mdlstudy.preprocessing.weights import apply_weights


def encode_training_table(
    table: Table, options: TableOptions, required_columns: Collection[str] = ()
) -> tuple[Dataset, list[Diagnostic]]:
    """Infer a schema from `table`, and encode its rows in order. `required_columns` are kept.

    Variables and states are sorted by name. `dataset.schema.encoder` parses new rows likewise.
    """
    table = apply_weights(table, options)
    requests = ColumnRequests.from_options(table, options)
    diagnostics = [*table.diagnostics]
    columns = _prepare_columns(table, requests, required_columns, options, diagnostics)
    inferred_columns = _infer_types(table, columns, requests, options, diagnostics)
    schema = _create_schema(inferred_columns, options)
    encodings = [inferred.encoding for inferred in inferred_columns]
    return build_dataset(schema, [*columns.values()], encodings, diagnostics), diagnostics


def _prepare_columns(
    table: Table,
    requests: ColumnRequests,
    required_columns: Collection[str],
    options: TableOptions,
    diagnostics: list[Diagnostic],
) -> dict[str, Column]:
    """Select the columns of `table` that become variables, and handle their missing values."""
    protected_names = {*required_columns, *requests.kept, *requests.cuts}
    columns = drop_columns(table.columns, requests.ignored)
    columns = select_training_columns(columns, protected_names, diagnostics)
    columns = clear_missing_markers(table, columns, options, diagnostics)
    match options.get("missing", "estimate"):
        case "drop":
            return drop_incomplete_rows(columns, diagnostics)
        case "estimate":
            return drop_empty_columns(columns, required_columns, diagnostics)
        case "state":
            return columns


def _infer_types(
    table: Table,
    columns: Mapping[str, Column],
    requests: ColumnRequests,
    options: TableOptions,
    diagnostics: list[Diagnostic],
) -> list[InferredColumn]:
    """Infer the type of each of `columns`, within what `requests` and `table` declare."""
    inferred_columns = []
    for name, column in columns.items():
        settings = ParseSettings.from_column(table, name, options)
        with prefix_errors(f"column {name!r}"):
            if name in requests.kept:
                inferred = type_inference.create_categorical_column(name, column.labels, options)
            elif name in requests.cuts:
                inferred = type_inference.infer_binned_column(
                    name, column, requests.cuts[name], options, settings, diagnostics
                )
            elif name in table.nominal_columns:
                inferred = type_inference.infer_categorical_column(
                    name, column, options, diagnostics
                )
            else:
                inferred = type_inference.infer_column(name, column, options, settings, diagnostics)
        inferred = _apply_declarations(inferred, table)
        inferred_columns.append(inferred)
    return inferred_columns


def _apply_declarations(inferred: InferredColumn, table: Table) -> InferredColumn:
    """Add to `inferred` what `table` declares: the order of labels or of dates, and the type."""
    name = inferred.variable.name
    if name in table.label_orders:
        inferred = type_inference.apply_state_order(inferred, table.label_orders[name])
    notation = inferred.notation
    if date_order := table.date_orders.get(name):
        notation = notation._replace(date_order=date_order)
    if not isinstance(inferred.variable, CategoricalVariable):
        notation = notation._replace(is_float32=name in table.float32_columns)
    elif name not in table.text_columns:
        notation = notation._replace(
            value_type=infer_value_type(inferred.variable.states, notation)
        )
    return inferred._replace(notation=notation)


def _create_schema(inferred_columns: Sequence[InferredColumn], options: TableOptions) -> Schema:
    """Create the schema, with a notation for each variable that has a decision to store."""
    missing_markers = tuple(sorted(get_requested_markers(options) - {""}))
    notations: dict[str, Notation] = {}
    for variable, _, notation in inferred_columns:
        if missing_markers or any(notation):
            notations[variable.name] = notation._replace(missing_markers=missing_markers)
    return Schema.from_variables([inferred.variable for inferred in inferred_columns], notations)
