"""A column of row weights, and the tests of whether a table holds frequencies."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from math import comb, prod

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.errors import InputError, LimitError, prefix_errors
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.data.weight_type import WeightType
from mdlstudy.preprocessing.cuts import get_requested_cuts
from mdlstudy.preprocessing.identifiers import is_row_number_name, normalize_name
from mdlstudy.preprocessing.number_parsing import parse_numbers
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.table import Column, Table

# These two patterns match the result of `normalize_name`. An ambiguous name is often a measurement.
_COUNT_NAME = re.compile(
    r"(.* )?(freq|frequency|frequencies|counts?|cnt|tally|cases|occurrences|anzahl|häufigkeit"
    r"|effectif|frecuencia)|n|nobs|n obs"
)
_AMBIGUOUS_COUNT_NAME = re.compile("num|number|total|weights?|wt|w|people|persons")
_COUNT_LABEL = re.compile(r"\d+(\.0+)?|\d{1,3}([,. ]\d{3})+")
_MIN_EXPECTED_DUPLICATES = 5  # with so many pairs of equal rows expected, none is no coincidence
_MAX_SMALL_TABLE_ROWS = 40  # up to here, that expectation is too low to tell


def get_weights_name(table: Table, options: TableOptions) -> str | None:
    """Return the column of weights that `options` name or that the format of `table` declares."""
    if requested_name := options.get("weights"):
        return table.resolve_names([requested_name])[0]
    if table.weights_name is None and options.get("weight_type"):
        raise InputError(t"{Option('weight_type')} needs {Option('weights')} to name a column")
    return table.weights_name


def apply_weights(table: Table, options: TableOptions) -> Table:
    """Turn the column that `options` name into every column's weights. Drop rows of weight 0."""
    weights_name = get_weights_name(table, options)
    if weights_name is None:
        return table
    weights = parse_weights(table, weights_name, options)
    columns = {
        name: replace(column, weights=weights)
        for name, column in table.columns.items()
        if name != weights_name
    }
    if not weights.all():
        is_counted = weights > 0
        columns = {name: column.select_rows(is_counted) for name, column in columns.items()}
    return replace(table, columns=columns)


def parse_weights(table: Table, name: str, options: TableOptions) -> IntArray | FloatArray:
    """Parse the column `name` of `table`: frequencies as integers, sampling weights as floats."""
    column = table.columns[name]
    with prefix_errors(f"column {name!r}"):
        settings = ParseSettings.from_column(table, name, options)
        values = parse_numbers(column.labels, settings).values
        if invalid_labels := _format_masked_labels(column, ~(values >= 0)):
            raise InputError(f"a weight must be a number that is 0 or more, not {invalid_labels}")
        if not values.any():
            raise InputError("every weight is zero: no rows left")
        weight_type = options.get("weight_type") or _infer_weight_type(table, name, values)
        if weight_type == "sampling":
            return values[column.codes]
        if fractional_labels := _format_masked_labels(column, values % 1 > 0):
            raise InputError(
                t"a frequency must be an integer, not {fractional_labels}: for survey weights, "
                t"pass {Option('weight_type', 'sampling')}"
            )
        # The maximum is checked first, so that the sum cannot overflow.
        if values.max() > limits.MAX_SAMPLE_SIZE or values @ column.counts > limits.MAX_SAMPLE_SIZE:
            raise LimitError(
                t"the sum of the frequencies is past the limit of {limits.MAX_SAMPLE_SIZE:,}: for "
                t"survey weights, pass {Option('weight_type', 'sampling')}"
            )
    return values.astype(np.int64)[column.codes]


def _format_masked_labels(column: Column, label_mask: BoolArray) -> str:
    """Format the labels of `column` that are in `label_mask`, or return "" if there are none."""
    labels = sorted(column.labels[index] for index in np.flatnonzero(label_mask))
    return format_labels(labels) if labels else ""


def _infer_weight_type(table: Table, name: str, values: FloatArray) -> WeightType:
    """Infer the type of the column `name`, whose labels have these `values`, or reject it."""
    if (values % 1).any():
        return "sampling"
    # With only 0 and 1, both types agree. A format's own weights are frequencies, as in Weka.
    if values.max() == 1 or name == table.weights_name or _is_aggregated(table, name):
        return "frequency"
    raise InputError(
        t"the weights are integers, but the table does not show that they count its rows: pass "
        t"{Option('weight_type', 'sampling')} if each row is one respondent with a survey weight, "
        t"or {Option('weight_type', 'frequency')} if each weight is a number of observations"
    )


def _is_aggregated(table: Table, weights_name: str) -> bool:
    """Test whether no two rows agree outside `weights_name`, and that is no accident.

    Respondents are all distinct too if they have an identifier, a measurement or many answers.
    """
    row_count = table.row_count
    factors = [column for name, column in table.columns.items() if name != weights_name]
    if not factors or _count_distinct_rows(factors) < row_count:
        return False
    is_count_name = bool(_COUNT_NAME.fullmatch(normalize_name(weights_name)))
    if len(factors) == 1 or is_count_name or _is_mostly_one(table.columns[weights_name]):
        return True
    if row_count > 2:
        factors = [factor for factor in factors if len(factor.labels) < row_count]
    if not factors or _count_distinct_rows(factors) < row_count:
        return False
    if row_count <= _MAX_SMALL_TABLE_ROWS:
        return 4 * row_count >= prod(len(factor.labels) for factor in factors)
    return _compute_expected_duplicates(factors) >= _MIN_EXPECTED_DUPLICATES


def check_undeclared_weights(
    table: Table, options: TableOptions, variable_names: Collection[str]
) -> None:
    """Reject a frequency table if the option `weights` is not set.

    A column that is among `variable_names`, or that another option names, is not taken for counts.
    """
    if options.get("weights") is not None or get_weights_name(table, options):
        return
    for name, column in table.columns.items():
        if not _has_count_labels(column) or not _is_count_name(name):
            continue
        option_names = table.resolve_names(
            [*options.get("keep", ()), *options.get("ignore", ()), *get_requested_cuts(options)]
        )
        if name not in variable_names and name not in option_names and _is_frequency(table, name):
            raise InputError(
                t"each row is a different combination, and {name!r} looks like its count: pass "
                t"{Option('weights', name)} if it is, or {Option('weights', '')} if it is a "
                t"variable"
            )


def _has_count_labels(column: Column) -> bool:
    if len(column.labels) < 2 or not column.labels[0][:1].isdigit():
        return False
    return all(map(_COUNT_LABEL.fullmatch, column.labels))


def _is_count_name(name: str) -> bool:
    words = normalize_name(name)
    return bool(_COUNT_NAME.fullmatch(words) or _AMBIGUOUS_COUNT_NAME.fullmatch(words))


def _is_frequency(table: Table, count_name: str) -> bool:
    """Test whether no two rows agree outside `count_name`, although single observations would."""
    row_count = table.row_count
    words = normalize_name(count_name)
    factors = [
        column
        for name, column in table.columns.items()
        if name != count_name and not (len(column.labels) == row_count and is_row_number_name(name))
    ]
    has_unique_factor = any(len(factor.labels) == row_count for factor in factors)
    if len(factors) < 2:
        return words == "freq" and has_unique_factor
    if has_unique_factor or _count_distinct_rows(factors) < row_count:
        return False
    combination_count = prod(len(factor.labels) for factor in factors)
    if 4 * row_count >= 3 * combination_count:
        return True
    if _AMBIGUOUS_COUNT_NAME.fullmatch(words):
        return False
    # Where combinations far outnumber observations, most have the count 1 and none is listed as 0.
    count_column = table.columns[count_name]
    is_sparse = _is_mostly_one(count_column) and "0" not in count_column.labels
    min_agreement = min(map(_compute_agreement_probability, factors))
    if is_sparse and words in ("freq", "count") and min_agreement > 0.05:
        return True
    return _compute_expected_duplicates(factors) >= _MIN_EXPECTED_DUPLICATES


def _is_mostly_one(column: Column) -> bool:
    return bool(2 * column.get_label_mask("1").sum() > len(column.codes))


def _compute_expected_duplicates(columns: Sequence[Column]) -> float:
    """Compute the expected number of pairs of equal rows, if `columns` were independent."""
    pair_count = comb(len(columns[0].codes), 2)
    return pair_count * prod(map(_compute_agreement_probability, columns))


def _count_distinct_rows(columns: Sequence[Column]) -> int:
    combination_codes = np.zeros(len(columns[0].codes), np.int64)
    for column in columns:
        combination_codes = combination_codes * len(column.labels) + column.codes
        _, combination_codes = np.unique(combination_codes, return_inverse=True)  # avoids overflow
    return int(combination_codes.max()) + 1


def _compute_agreement_probability(column: Column) -> float:
    """Compute the probability that two different rows have the same label in `column`."""
    row_count = len(column.codes)
    return float(column.counts @ (column.counts - 1) / (row_count * (row_count - 1)))
