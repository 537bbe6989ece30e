"""Type inference: the variable and the notation of each column of a training table."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.data.bins import Bins
from mdlstudy.data.quantiles import GRID_SIZE
from mdlstudy.data.variables import CategoricalVariable, NumericVariable, Variable, get_sort_key
from mdlstudy.preprocessing.cuts import create_bins_diagnostic, parse_cuts, parse_date_cuts
from mdlstudy.preprocessing.encoding import LabelEncoding, check_state_count
from mdlstudy.preprocessing.identifiers import has_nominal_codes
from mdlstudy.preprocessing.label_variants import (
    describe_integer_variants,
    fold_label,
    resolve_variants,
)
from mdlstudy.preprocessing.magnitudes import measure_magnitudes
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.parsing import ParsedValues, ParseSettings
from mdlstudy.preprocessing.percentages import PERCENT
from mdlstudy.preprocessing.state_values import is_scale, parse_states
from mdlstudy.preprocessing.table import Column
from mdlstudy.preprocessing.value_parsing import (
    MAX_ALWAYS_CATEGORICAL_VALUES,
    MAX_CATEGORICAL_VALUES,
    MAX_USEFUL_STATES,
    count_nonempty_labels,
    infer_values,
    parse_values,
)

_MIN_ROWS_PER_CATEGORY = 10  # with so many rows for each, a few numbers may be nominal codes
_MAX_UNREPORTED_VALUES = 12  # labels are no surprise for months, or for a rating from 0 to 10


class InferredColumn(NamedTuple):
    """The type of a training column, with the encoding of its labels so that none is reparsed."""

    variable: Variable
    encoding: LabelEncoding
    notation: Notation = Notation()


def infer_column(
    name: str,
    column: Column,
    options: TableOptions,
    settings: ParseSettings,
    diagnostics: list[Diagnostic],
) -> InferredColumn:
    """Infer whether `column` is numeric or categorical, and append decisions to `diagnostics`."""
    if parsed := _parse_if_numeric(name, column, options, settings):
        return _create_numeric_column(name, column, parsed, None, options, diagnostics)
    inferred = infer_categorical_column(name, column, options, diagnostics)
    parsed_states = parse_states(inferred.variable.states, settings)
    if parsed_states is None or has_nominal_codes(name, column):
        return inferred
    diagnostics += _describe_numeric_labels(name, parsed_states, options)
    notation = parsed_states.notation
    return inferred._replace(
        notation=notation._replace(is_measurement=is_scale(parsed_states.values))
    )


def apply_state_order(inferred: InferredColumn, ascending_labels: Sequence[str]) -> InferredColumn:
    """Put the states of a categorical variable in the order of `ascending_labels`."""
    variable = inferred.variable
    if not isinstance(variable, CategoricalVariable):
        return inferred
    rank_by_label = {label: rank for rank, label in enumerate(ascending_labels)}
    states = tuple(sorted(variable.states, key=lambda state: rank_by_label.get(state, -1)))
    code_by_state = {state: code for code, state in enumerate(states)}
    state_codes = [
        code if code == MISSING else code_by_state[variable.states[code]]
        for code in inferred.encoding.state_codes
    ]
    ordered_variable = CategoricalVariable(variable.name, states, is_ordered=True)
    return inferred._replace(variable=ordered_variable, encoding=LabelEncoding(state_codes))


def infer_categorical_column(
    name: str, column: Column, options: TableOptions, diagnostics: list[Diagnostic]
) -> InferredColumn:
    """Give each label of `column` a state, merging or rejecting variants as `options` specify."""
    labels = column.labels
    if len(labels) > MAX_USEFUL_STATES:
        # If even merging leaves too many states, that is the error to report, and not their case.
        check_state_count(len({fold_label(label) for label in labels if label}))
        diagnostics.append(
            Diagnostic(
                "many_states",
                f"{name!r} has {len(labels):,} states",
                columns=(name,),
                values=(len(labels),),
                parameters=("ignore",),
            )
        )
    else:
        diagnostics += describe_integer_variants(name, labels)
    label_states = resolve_variants(name, labels, options.get("case", "stop"), diagnostics)
    return create_categorical_column(name, label_states, options)


def create_categorical_column(
    name: str, label_states: list[str], options: TableOptions
) -> InferredColumn:
    """Create the variable `name` from `label_states`, the state of each label of its column."""
    states = _sort_states(label_states, options)
    check_state_count(len(states))
    code_by_state = {state: code for code, state in enumerate(states)}
    state_codes = [code_by_state.get(state, MISSING) for state in label_states]
    return InferredColumn(CategoricalVariable(name, tuple(states)), LabelEncoding(state_codes))


def infer_binned_column(
    name: str,
    column: Column,
    cut_texts: list[str],
    options: TableOptions,
    settings: ParseSettings,
    diagnostics: list[Diagnostic],
) -> InferredColumn:
    """Parse `column` as numbers or dates, and bin it at the user's `cut_texts`."""
    bins = parse_cuts(cut_texts, options)
    parsed = infer_values(column.labels, settings._replace(reference_values=bins.cuts))
    if parsed is None:
        raise InputError(
            t"{Option('cut')} needs numbers or dates, not {format_labels(sorted(column.labels))}"
        )
    is_date = parsed.kind == "date"
    if is_date:
        bins = parse_date_cuts(cut_texts, parsed.notation, options) or bins
    if is_date != bins.is_date:
        expected_kind = "dates, such as 2024-03-31" if is_date else "numbers"
        raise InputError(f"its cuts must be {expected_kind}, as its values are")
    if not is_date and not parsed.unit and PERCENT in "".join(cut_texts):
        cut_settings = ParseSettings(
            decimal_mark="point",
            percent_scale=settings.percent_scale,
            magnitudes=measure_magnitudes(parsed.values),
        )
        cuts = parse_values(cut_texts, "number", "", cut_settings)
        bins = Bins(tuple(np.unique(cuts).tolist()))
    inferred = _create_numeric_column(name, column, parsed, bins, options, diagnostics)
    diagnostics.append(create_bins_diagnostic(inferred.variable, "manual_bins"))
    return inferred


def _describe_numeric_labels(
    name: str, parsed_states: ParsedValues, options: TableOptions
) -> list[Diagnostic]:
    """Report a column of many numbers that became labels, unless `options` asked for that."""
    value_count = int(np.count_nonzero(~np.isnan(parsed_states.values)))
    if value_count <= _MAX_UNREPORTED_VALUES or options.get("bins") is not None:
        return []
    message = f"{name!r} has only {value_count} different values, so each is a label"
    return [
        Diagnostic(
            "numbers_as_labels",
            message,
            columns=(name,),
            values=(value_count,),
            parameters=("cut",),
        )
    ]


def _parse_if_numeric(
    name: str, column: Column, options: TableOptions, settings: ParseSettings
) -> ParsedValues | None:
    """Parse `column` if it holds measurements with too many distinct values for a state each."""
    quantile_count = options.get("bins")
    label_count = count_nonempty_labels(column.labels)
    if quantile_count == 0 or label_count <= MAX_ALWAYS_CATEGORICAL_VALUES:
        return None
    if label_count <= MAX_CATEGORICAL_VALUES:
        has_digit = np.array([any(map(str.isdecimal, label)) for label in column.labels])
        if _has_few_values(int(has_digit.sum()), column, has_digit):
            return None
    if has_nominal_codes(name, column):
        return None
    parsed = infer_values(column.labels, settings)
    if parsed is None:
        return None
    has_value = ~np.isnan(parsed.values)
    value_count = len(np.unique(parsed.values[has_value]))
    if quantile_count and value_count <= quantile_count:
        return None
    return None if _has_few_values(value_count, column, has_value) else parsed


def _has_few_values(value_count: int, column: Column, has_value: BoolArray) -> bool:
    """Test whether `value_count` distinct values in `column` are few enough to be categories.

    Only the cells whose label `has_value` count, so that missing values do not make repeats.
    """
    if value_count <= MAX_ALWAYS_CATEGORICAL_VALUES:
        return True
    if value_count > MAX_CATEGORICAL_VALUES:
        return False
    return float(column.counts[has_value].sum()) >= _MIN_ROWS_PER_CATEGORY * value_count


def _create_numeric_column(
    name: str,
    column: Column,
    parsed: ParsedValues,
    bins: Bins | None,
    options: TableOptions,
    diagnostics: list[Diagnostic],
) -> InferredColumn:
    """Create a variable with a state for each of `bins`, then one for each non-numeric label.

    Without `bins`, all numbers share one state until a learner bins the variable.
    """
    number_bins = bins or Bins(cuts=())
    text_indices = np.flatnonzero(np.isnan(parsed.values)).tolist()
    text_labels = [column.labels[index] for index in text_indices]
    text_states = resolve_variants(name, text_labels, options.get("case", "stop"), diagnostics)
    extra_states = _sort_states(set(text_states).difference(number_bins.labels), options)
    states = (*number_bins.labels, *extra_states)
    quantile_count = None if bins else options.get("bins")
    max_bin_count = len(bins.labels) if bins else quantile_count or GRID_SIZE
    check_state_count(max_bin_count + len(extra_states))

    code_by_state = {state: code for code, state in enumerate(states)}
    state_codes = number_bins.find_indices(parsed.values)
    state_codes[text_indices] = [code_by_state.get(state, MISSING) for state in text_states]
    magnitudes = measure_magnitudes(parsed.values) if parsed.kind == "number" else None
    return InferredColumn(
        NumericVariable(name, states, parsed.kind, bins, quantile_count),
        LabelEncoding(state_codes.tolist(), parsed.values),
        parsed.notation._replace(magnitudes=magnitudes),
    )


def _sort_states(labels: Collection[str], options: TableOptions) -> list[str]:
    """Sort the distinct `labels`. An empty cell is a state only if it is not to be estimated."""
    states = set(labels)
    if options.get("missing") != "state":
        states.discard("")
    return sorted(states, key=get_sort_key)
