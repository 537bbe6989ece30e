"""Selection of the columns of a table that become variables."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.data.variables import get_sort_key
from mdlstudy.preprocessing.cuts import get_requested_cuts
from mdlstudy.preprocessing.identifiers import is_free_text, is_row_identifier
from mdlstudy.preprocessing.labels import normalize_labels
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Column, Table


class ColumnRequests(NamedTuple):
    """The columns that the options `keep`, `ignore` and `cut` name."""

    kept: list[str]
    ignored: list[str]
    cuts: dict[str, list[str]]

    @classmethod
    def from_options(cls, table: Table, options: TableOptions) -> ColumnRequests:
        """Resolve the names in `options` against `table`, and reject conflicting requests."""
        kept = table.resolve_names(options.get("keep", ()))
        cuts = get_requested_cuts(options)
        ignored = table.resolve_names(options.get("ignore", ()))
        conflicts = [name for name in table.resolve_names(cuts) if name in kept or name in ignored]
        if conflicts:
            raise InputError(
                t"{Option('cut')} names {format_labels(conflicts)}, and so does {Option('keep')} "
                t"or {Option('ignore')}"
            )
        return cls(kept, ignored, cuts)


def drop_columns(columns: Mapping[str, Column], names: Collection[str]) -> dict[str, Column]:
    """Return `columns` without those that have these `names`."""
    return {name: column for name, column in columns.items() if name not in names}


def select_training_columns(
    columns: Mapping[str, Column], protected_names: Collection[str], diagnostics: list[Diagnostic]
) -> dict[str, Column]:
    """Sort `columns` by name, and drop identifiers and free text unless in `protected_names`.

    Each dropped column is appended to `diagnostics`.
    """
    selected_columns = {}
    for name in sorted(columns, key=get_sort_key):
        column = columns[name]
        if name in protected_names:
            selected_columns[name] = column
        elif is_row_identifier(name, column, columns.values()):
            message = f"left out {name!r}, which identifies rows"
            diagnostics.append(
                Diagnostic("identifier_dropped", message, columns=(name,), parameters=("keep",))
            )
        elif is_free_text(name, column):
            message = (
                f"left out {name!r}, in which most cells have a label of their own, as in free text"
            )
            diagnostics.append(
                Diagnostic("free_text_dropped", message, columns=(name,), parameters=("keep",))
            )
        else:
            selected_columns[name] = column
    if not selected_columns:
        raise InputError(
            t"no column is left once identifiers and free text are left out (see {Option('keep')})"
        )
    return selected_columns


def drop_empty_columns(
    columns: Mapping[str, Column], required_names: Collection[str], diagnostics: list[Diagnostic]
) -> dict[str, Column]:
    """Drop the `columns` that have no observed value to estimate their missing values from.

    They are appended to `diagnostics`. It is an error if one is among `required_names`.
    """
    empty_names = tuple(name for name, column in columns.items() if column.labels == [""])
    if len(empty_names) == len(columns) or any(name in required_names for name in empty_names):
        raise InputError(f"every value is missing in {format_labels(empty_names)}")
    if empty_names:
        message = f"left out {format_labels(empty_names)}, in which every value is missing"
        diagnostics.append(Diagnostic("empty_columns_dropped", message, columns=empty_names))
    return drop_columns(columns, empty_names)


def select_model_columns(
    columns: Mapping[str, Column], variable_names: Sequence[str], diagnostics: list[Diagnostic]
) -> dict[str, Column]:
    """Select the column of each of `variable_names`, in order. Append the rest to `diagnostics`."""
    column_names = normalize_labels(variable_names)
    absent_names = [
        variable_name
        for variable_name, column_name in zip(variable_names, column_names, strict=True)
        if column_name not in columns
    ]
    if absent_names:
        raise InputError(
            f"there is no column for {format_labels(absent_names)}; "
            f"there are {format_labels(columns)}"
        )
    selected_columns = {name: columns[name] for name in column_names}
    if len(selected_columns) < len(variable_names):
        raise InputError("two of the network's variables have names that read the same")
    if extra_names := tuple(name for name in columns if name not in selected_columns):
        message = f"left out {format_labels(extra_names)}, which the network does not have"
        diagnostics.append(Diagnostic("extra_columns_dropped", message, columns=extra_names))
    return selected_columns
