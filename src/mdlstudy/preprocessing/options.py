"""The options that control how a table is read, and their validation."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, cast, get_args

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.messages import Option
from mdlstudy.data.weight_type import WeightType
from mdlstudy.preprocessing.centuries import is_latest_year
from mdlstudy.preprocessing.notation import (
    DateOrder,
    DecimalMark,
    DurationUnit,
    PercentScale,
    TimeFormat,
)

MissingPolicy = Literal["estimate", "state", "drop"]
CasePolicy = Literal["stop", "merge", "keep"]

LEARNING_OPTIONS = ("missing", "bins", "cut", "keep")  # a fitted model has fixed these

_MAX_QUANTILE_BINS = 1000


class TableOptions(TypedDict, total=False):
    """The keyword options of every function that takes a table."""

    weights: str | None  # the column of row weights; "" declares that there is none
    weight_type: WeightType | None  # by default, inferred where the table shows it
    na: Sequence[str]  # additional missing-value markers; "" among them disables the defaults
    missing: MissingPolicy  # a missing value is estimated, or is a state, or its row is dropped
    case: CasePolicy  # for labels that differ only in case
    bins: int | None  # the number of quantile bins, instead of learned bins; 0 disables binning
    cut: Sequence[str] | Mapping[str, Sequence[object]]  # "age=12,18", or {"age": [12, 18]}
    keep: Sequence[str]  # columns whose labels become states unchanged
    ignore: Sequence[str]
    decimal: DecimalMark | None
    percent: PercentScale | None
    date_order: DateOrder | None
    latest_year: int | None  # that two digits can stand for
    time_format: TimeFormat | None
    duration_unit: DurationUnit | None
    # For files only:
    no_header: bool
    header_row: int | None  # counted from 1; every row below it is data
    delimiter: str | None
    encoding: str | None
    sheet: str | None
    keep_all_rows: bool  # internal: for `predict` and `evaluate`, empty and unusual rows are data


_PUBLIC_OPTIONS = [name for name in TableOptions.__annotations__ if name != "keep_all_rows"]
_CHOICES_BY_OPTION = {
    "missing": get_args(MissingPolicy),
    "weight_type": get_args(WeightType),
    "case": get_args(CasePolicy),
    "decimal": get_args(DecimalMark),
    "percent": get_args(PercentScale),
    "date_order": get_args(DateOrder),
    "time_format": get_args(TimeFormat),
    "duration_unit": get_args(DurationUnit),
}


def validate_options(options: TableOptions) -> TableOptions:
    """Reject an unknown option or an invalid value. Return the `options` that are not None."""
    for name in options:
        if name not in _PUBLIC_OPTIONS:
            raise create_unknown_name_error("option", name, _PUBLIC_OPTIONS)
    values = {name: value for name, value in options.items() if value is not None}
    for name, choices in _CHOICES_BY_OPTION.items():
        if name in values and values[name] not in choices:
            raise create_unknown_name_error(f"value of {name}", str(values[name]), choices)
    for name in ("keep", "ignore"):
        if isinstance(values.get(name), str):
            raise InputError(f"{name} takes a list of columns, such as [{values[name]!r}]")
    if not isinstance(values.get("weights", ""), str):
        raise InputError("weights takes the name of a column")
    if values.get("no_header") and "header_row" in values:
        raise InputError(t"pass {Option('no_header')} or {Option('header_row')}, not both")
    header_row = options.get("header_row")
    if header_row is not None and header_row < 1:
        raise InputError(
            t"{Option('header_row')} counts from 1; got {header_row}. For a table without a "
            t"header, pass {Option('no_header', True)}"
        )
    latest_year = values.get("latest_year")
    if latest_year is not None and not is_latest_year(latest_year):
        raise InputError(
            t"{Option('latest_year')} must be a year of four digits; got {latest_year!r}"
        )
    bin_count = values.get("bins")
    if bin_count and bin_count not in range(2, _MAX_QUANTILE_BINS + 1):
        raise InputError(
            t"{Option('bins')} must be from 2 to {_MAX_QUANTILE_BINS}, or 0 for none, "
            t"not {bin_count}"
        )
    return cast(TableOptions, values)
