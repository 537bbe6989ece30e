"""A user's table as evidence for a fitted model: the input of `predict` and `evaluate`."""

from collections.abc import Collection

from mdlstudy._runtime.diagnostics import log_diagnostics
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.messages import Option, format_count
from mdlstudy.data.dataset import Dataset
from mdlstudy.io.tables.datasets import (
    TableSource,
    create_summary_diagnostic,
    describe_source,
    read_table,
)
from mdlstudy.preprocessing.evidence import Evidence
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.options import LEARNING_OPTIONS, TableOptions, validate_options
from mdlstudy.preprocessing.schema import Schema
from mdlstudy.preprocessing.table import Table
from mdlstudy.preprocessing.weights import check_undeclared_weights


def read_evidence(
    data: TableSource,
    schema: Schema,
    table_options: TableOptions,
    *,
    target_index: int | None = None,
) -> Evidence:
    """Encode every row of `data` under `schema`, in order, and log the diagnostics.

    The column of the variable `target_index` is never read.
    """
    options = validate_evidence_options(table_options)
    if isinstance(data, Dataset):
        if options:
            raise InputError("a Dataset is encoded already: it takes no options")
        return Evidence.from_dataset(data, schema)
    source_name = describe_source(data)
    with prefix_errors(source_name):
        table = read_table(data, options | {"keep_all_rows": True})
        if target_index is None:  # a mean over the rows would be wrong for a table of counts
            check_undeclared_weights(table, options, [*map(normalize_label, schema.names)])
    hidden = () if target_index is None else (target_index,)
    return encode_evidence(table, source_name, schema, options, hidden)


def validate_evidence_options(table_options: TableOptions) -> TableOptions:
    """Validate `table_options`, and reject those that a fitted model has fixed."""
    options = validate_options(table_options)
    for keyword in LEARNING_OPTIONS:
        if keyword in options:
            raise InputError(t"{Option(keyword)} applies only to learning: the model has fixed it")
    return options


def encode_evidence(
    table: Table,
    source_name: str,
    schema: Schema,
    options: TableOptions,
    hidden: Collection[int] = (),
) -> Evidence:
    """Encode `table` without the `hidden` variables, and log the diagnostics."""
    with prefix_errors(source_name):
        evidence = schema.encoder.encode_evidence(table, options, hidden=hidden)
    shape = format_count(evidence.row_count, "row")
    log_diagnostics([*evidence.diagnostics, create_summary_diagnostic(source_name, table, shape)])
    return evidence
