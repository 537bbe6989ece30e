"""The encoder, which parses new rows with the decisions that were made for the training table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.messages import Option, format_count, format_labels
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.data.schema import BaseSchema
from mdlstudy.data.variables import Variable
from mdlstudy.preprocessing.column_selection import (
    ColumnRequests,
    drop_columns,
    select_model_columns,
)
from mdlstudy.preprocessing.encoding import (
    LabelEncoding,
    build_dataset,
    check_state_count,
    drop_incomplete_rows,
)
from mdlstudy.preprocessing.evidence import Evidence, EvidenceColumn
from mdlstudy.preprocessing.label_variants import resolve_variants
from mdlstudy.preprocessing.labels import format_value, normalize_label
from mdlstudy.preprocessing.matching import match_columns, match_labels
from mdlstudy.preprocessing.missing_markers import DeclaredLabels, clear_missing_markers
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.table import Column, Table
from mdlstudy.preprocessing.weights import apply_weights, get_weights_name, parse_weights

_DEFAULT_NOTATION = Notation()


@dataclass(frozen=True)
class Encoder:
    """Every parsing decision of a model: its variables, and the notation of their columns.

    An explicit option overrides a notation. Otherwise the notation decides wherever a column's
    text has two valid readings. No method logs its diagnostics.
    """

    schema: BaseSchema
    notations: Mapping[str, Notation]  # by the name of the variable

    def encode(self, table: Table, options: TableOptions) -> tuple[Dataset, list[Diagnostic]]:
        """Encode the rows of `table` in order. An absent column or an unseen label is an error."""
        table = apply_weights(table, options)
        requests = ColumnRequests.from_options(table, options)
        if requests.cuts:
            raise InputError(
                t"the network decides the bins, so {Option('cut')} cannot be used with it"
            )
        diagnostics = [*table.diagnostics]
        columns = drop_columns(table.columns, requests.ignored)
        columns = select_model_columns(columns, self.schema.names, diagnostics)
        variables = dict(zip(columns, self.schema.variables, strict=True))
        columns = self._clear_missing_markers(table, variables, options, diagnostics)
        if options.get("missing") == "drop":
            columns = drop_incomplete_rows(columns, diagnostics)
        encodings = []
        for name, variable in variables.items():
            labels = columns[name].labels
            with prefix_errors(f"column {name!r}"):
                check_state_count(len(variable.states))
                encoding = self._match_labels(labels, variable, table, name, options)
                _check_all_matched(labels, encoding, variable, options)
                _check_case_matches(name, labels, encoding, variable, options, diagnostics)
            diagnostics += _describe_rounded_labels(name, encoding)
            encodings.append(encoding)
        return build_dataset(self.schema, [*columns.values()], encodings, diagnostics), diagnostics

    def encode_evidence(
        self, table: Table, options: TableOptions, *, hidden: Collection[int] = ()
    ) -> Evidence:
        """Encode the rows of `table` as evidence, in which whatever matches no state is missing.

        The columns of the `hidden` variables are not read.
        """
        diagnostics = [*table.diagnostics]
        ignored_names = table.resolve_names(options.get("ignore", ()))
        weights_name = get_weights_name(table, options)
        column_names = [
            name for name in table.columns if name not in ignored_names and name != weights_name
        ]
        variable_by_column = match_columns(column_names, self.schema.names)
        if not variable_by_column and len(self.schema.names) > len(hidden):
            raise InputError(
                f"no column is a variable of the model: the columns are "
                f"{format_labels(column_names)}, and the variables "
                f"{format_labels(self.schema.names)}"
            )
        if extra_names := tuple(name for name in column_names if name not in variable_by_column):
            message = f"left out {format_labels(extra_names)}, which the model does not have"
            diagnostics.append(Diagnostic("extra_columns_dropped", message, columns=extra_names))
        diagnostics += self._describe_absent_columns(
            {*variable_by_column.values(), *hidden}, ignored_names
        )
        column_by_variable = {
            variable: name
            for name, variable in variable_by_column.items()
            if variable not in hidden
        }
        weights = None
        if weights_name and not hidden:  # a prediction does not depend on its weight
            weights = parse_weights(table, weights_name, options)
        evidence = self._create_evidence(
            table, column_by_variable, table.row_count, options, diagnostics
        )
        return replace(evidence, weights=weights)

    def encode_values(self, values: Mapping[int, object], options: TableOptions) -> Evidence:
        """Encode one row from `values`, by the index of their variable.

        A null value is missing. One that matches no state is an error, since dropping it would
        answer another query.
        """
        column_by_variable = {variable: self.schema.names[variable] for variable in values}
        columns = {}
        float_columns = set()
        for variable, value in values.items():
            name = column_by_variable[variable]
            if _is_container(value):
                raise InputError(f"give {name!r} one value, not a {type(value).__name__}")
            text = "" if _is_null(value) else format_value(value)
            columns[name] = Column.from_texts([text], np.zeros(1, np.uint8))
            if not isinstance(value, str):
                float_columns.add(name)
        table = Table(columns, "values", float_columns=float_columns)
        evidence = self._create_evidence(
            table, column_by_variable, row_count=1, options=options, diagnostics=[]
        )
        for diagnostic in evidence.diagnostics:
            if diagnostic.kind == "unseen_labels":
                variable_index = self.schema.names.index(diagnostic.columns[0])
                raise _create_unknown_value_error(
                    diagnostic.values[0], self.schema.variables[variable_index]
                )
        return replace(evidence, is_query=True)

    def _get_notation(self, variable: Variable) -> Notation:
        return self.notations.get(variable.name, _DEFAULT_NOTATION)

    def _clear_missing_markers(
        self,
        table: Table,
        variables: Mapping[str, Variable],
        options: TableOptions,
        diagnostics: list[Diagnostic],
    ) -> dict[str, Column]:
        """Return the columns of `table` that are keys of `variables`, with missing cells empty."""
        columns = {name: table.columns[name] for name in variables}
        declarations = {
            name: DeclaredLabels(variable.states, self._get_notation(variable).missing_markers)
            for name, variable in variables.items()
        }
        return clear_missing_markers(table, columns, options, diagnostics, declarations)

    def _match_labels(
        self, labels: list[str], variable: Variable, table: Table, name: str, options: TableOptions
    ) -> LabelEncoding:
        """Match `labels`, from the column `name` of `table`, to the states of `variable`."""
        notation = self._get_notation(variable)
        settings = ParseSettings.from_column(table, name, options).apply_notation(notation)
        is_case_sensitive = options.get("case") == "keep"
        return match_labels(
            labels, variable, notation, settings, is_case_sensitive=is_case_sensitive
        )

    def _describe_absent_columns(
        self, present_variables: Collection[int], ignored_names: Collection[str]
    ) -> list[Diagnostic]:
        names = tuple(
            name
            for variable, name in enumerate(self.schema.names)
            if variable not in present_variables and name not in ignored_names
        )
        if not names:
            return []
        message = f"summed out {format_labels(names)}, for which there is no column"
        return [Diagnostic("absent_columns", message, columns=names)]

    def _create_evidence(
        self,
        table: Table,
        column_by_variable: Mapping[int, str],
        row_count: int,
        options: TableOptions,
        diagnostics: list[Diagnostic],
    ) -> Evidence:
        """Match the columns of `table` in `column_by_variable`, and report unseen labels."""
        variables = {
            name: self.schema.variables[index] for index, name in column_by_variable.items()
        }
        columns = self._clear_missing_markers(table, variables, options, diagnostics)
        evidence_columns = {}
        numeric_columns = {}
        has_unseen_label = np.zeros(row_count, np.bool_)
        for index, name in sorted(column_by_variable.items()):
            column = columns[name]
            with prefix_errors(f"column {name!r}"):
                encoding = self._match_labels(column.labels, variables[name], table, name, options)
            diagnostics += _describe_rounded_labels(name, encoding)
            state_codes = np.array(encoding.state_codes, np.uint16)
            blank_code = column.labels.index("") if "" in column.labels else None
            evidence_columns[index] = EvidenceColumn(column.codes, state_codes, blank_code)
            if encoding.values is not None:
                numeric_columns[index] = NumericColumn(encoding.values, column.codes)
            if unseen_codes := _find_unseen_codes(column, state_codes):
                is_unseen = np.isin(column.codes, unseen_codes, kind="table")
                has_unseen_label |= is_unseen
                unseen_labels = sorted(column.labels[code] for code in unseen_codes)
                diagnostics.append(
                    _describe_unseen_labels(name, unseen_labels, is_unseen, variables[name])
                )
        return Evidence(
            self.schema,
            evidence_columns,
            has_unseen_label,
            diagnostics=tuple(diagnostics),
            numeric_columns=numeric_columns,
        )


def _is_container(value: object) -> bool:
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    return isinstance(value, Collection) and not is_scalar


def _create_unknown_value_error(label: object, variable: Variable) -> InputError:
    return InputError(
        f"{label!r} matches no state of {variable.name!r}: its states are "
        f"{format_labels(variable.states)}"
    )


def _is_null(value: object) -> bool:
    """Test for None, NaN, NaT or pandas' NA, whose comparison with itself is not even a bool."""
    return value is None or str(value != value) != "False"


def _find_unseen_codes(column: Column, state_codes: CodeArray) -> list[int]:
    """Return the codes of the non-empty labels of `column` that have no state."""
    unmatched_codes = np.flatnonzero(state_codes == MISSING).tolist()
    return [code for code in unmatched_codes if column.labels[code]]


def _describe_unseen_labels(
    name: str, unseen_labels: list[str], is_unseen: BoolArray, variable: Variable
) -> Diagnostic:
    cell_count = int(is_unseen.sum())
    message = (
        f"treated {format_count(cell_count, 'cell')} of {name!r} as missing: the model has never "
        f"seen {format_labels(unseen_labels)}, only {format_labels(variable.states)}"
    )
    return Diagnostic("unseen_labels", message, columns=(name,), values=tuple(unseen_labels))


def _describe_rounded_labels(name: str, encoding: LabelEncoding) -> list[Diagnostic]:
    labels = encoding.rounded_labels
    if not labels:
        return []
    message = f"in {name!r}, read {format_labels(labels)} as the nearest of the training values"
    return [Diagnostic("values_rounded", message, columns=(name,), values=labels)]


def _check_all_matched(
    labels: list[str], encoding: LabelEncoding, variable: Variable, options: TableOptions
) -> None:
    """Reject `labels` that have no state, except for an empty cell that is to be estimated."""
    if MISSING not in encoding.state_codes:
        return
    unmatched_labels = sorted(
        label for label, code in zip(labels, encoding.state_codes, strict=True) if code == MISSING
    )
    if options.get("missing", "estimate") == "estimate" and "" in unmatched_labels:
        unmatched_labels.remove("")
    if not unmatched_labels:
        return
    message = (
        t"{format_labels(unmatched_labels)} is not among the network's states "
        t"{format_labels(variable.states)}"
    )
    if "" in unmatched_labels:
        message += t" (the network has no state for missing values: see {Option('missing')})"
    raise InputError(message)


def _check_case_matches(
    name: str,
    labels: list[str],
    encoding: LabelEncoding,
    variable: Variable,
    options: TableOptions,
    diagnostics: list[Diagnostic],
) -> None:
    """Report `labels` that match a state only regardless of case. Apply the option `case`."""
    recased_labels = []
    for label, code in zip(labels, encoding.state_codes, strict=True):
        if code == MISSING or label == variable.states[code]:
            continue
        state = normalize_label(variable.states[code])
        if label != state and label.casefold() == state.casefold():
            recased_labels.append(label)
    if not recased_labels:
        return
    folded_labels = set(map(str.casefold, recased_labels))
    variants = [label for label in labels if label.casefold() in folded_labels]
    resolve_variants(name, variants, options.get("case", "stop"), diagnostics)
    recased_labels.sort()
    message = f"in {name!r}, matched {format_labels(recased_labels)} regardless of case"
    diagnostics.append(
        Diagnostic("case_ignored", message, columns=(name,), values=tuple(recased_labels))
    )
