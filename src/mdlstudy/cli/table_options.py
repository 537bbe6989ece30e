"""The flag of each key of `TableOptions`."""

from click import option

from mdlstudy.cli.options import combine_decorators, create_choice_type
from mdlstudy.data.weight_type import WeightType
from mdlstudy.preprocessing.notation import (
    DateOrder,
    DecimalMark,
    DurationUnit,
    PercentScale,
    TimeFormat,
)
from mdlstudy.preprocessing.options import LEARNING_OPTIONS, CasePolicy, MissingPolicy

_DECORATOR_BY_KEYWORD = {
    "ignore": option(
        "--ignore", metavar="COLUMN", multiple=True, help="Leave this column out. Repeatable."
    ),
    "keep": option(
        "--keep",
        metavar="COLUMN",
        multiple=True,
        help="Use this column with each label as a state, even if it looks like numbers, "
        "identifiers or free text. Repeatable.",
    ),
    "cut": option(
        "--cut",
        metavar="'age=12,18'",
        multiple=True,
        help="Cut a column of numbers or dates at just these values. A cut belongs to the bin "
        "below it. Repeatable.",
    ),
    "bins": option(
        "--bins",
        type=int,
        metavar="N",
        help="Cut numbers and dates at quantiles, into N bins; 0 cuts nothing. By default the cuts "
        "are learned with the network.",
    ),
    "missing": option(
        "--missing",
        type=create_choice_type(MissingPolicy),
        default="estimate",
        help="Estimate a missing value from the rest of its row, make it a state of its own, or "
        "drop its row.",
    ),
    "na": option(
        "--na",
        metavar="MARKER",
        multiple=True,
        help="Read this marker, such as -99, as a missing value. --na '' turns off the default "
        "markers, such as NA and ?. Repeatable.",
    ),
    "weights": option(
        "--weights",
        metavar="COLUMN",
        help="The column of each row's weight. --weights '' says that there is none.",
    ),
    "weight_type": option(
        "--weight-type",
        type=create_choice_type(WeightType),
        help="Whether a weight is a number of observations, or one respondent's survey weight. By "
        "default, fractions are sampling weights, and integers on distinct rows are frequencies.",
    ),
    "case": option(
        "--case",
        type=create_choice_type(CasePolicy),
        default="stop",
        help="For labels that differ only in case, such as Yes and yes: stop and name them, merge "
        "them, or keep them apart.",
    ),
    "decimal": option(
        "--decimal",
        type=create_choice_type(DecimalMark),
        help="The decimal mark, where a number such as 1.234 is ambiguous.",
    ),
    "percent": option(
        "--percent",
        type=create_choice_type(PercentScale),
        help="Whether 50% is 0.5 or 50 when it is written without the sign, where both fit.",
    ),
    "date_order": option(
        "--date-order",
        type=create_choice_type(DateOrder),
        help="The order of day, month and year, where a date such as 01/02/24 is ambiguous.",
    ),
    "latest_year": option(
        "--latest-year",
        type=int,
        metavar="YEAR",
        help="The latest year that two digits can stand for. With 2030, 31 means 1931.",
    ),
    "time_format": option(
        "--time-format",
        type=create_choice_type(TimeFormat),
        help="Whether a time such as 58:12 has hours and minutes, or minutes and seconds.",
    ),
    "duration_unit": option(
        "--duration-unit",
        type=create_choice_type(DurationUnit),
        help="The unit of plain numbers, where either the model or the new rows have durations.",
    ),
    "no_header": option(
        "--no-header",
        is_flag=True,
        help="The first row is data. The columns are named V1, V2 and so on.",
    ),
    "header_row": option(
        "--header-row",
        type=int,
        metavar="N",
        help="The row that names the columns, from 1. Every row below it is read as data.",
    ),
    "delimiter": option(
        "--delimiter",
        metavar="CHAR",
        help="What separates cells: a character, tab or space. By default it is detected.",
    ),
    "encoding": option(
        "--encoding",
        metavar="NAME",
        help="The file's encoding, if it is not UTF-8, UTF-16 or Windows cp1252.",
    ),
    "sheet": option("--sheet", metavar="NAME", help="The sheet to read, in a workbook."),
}

# For a command that learns from a table.
add_training_options = combine_decorators(*_DECORATOR_BY_KEYWORD.values())
# For a command that applies a fitted model to a table.
add_evidence_options = combine_decorators(
    *(
        decorator
        for keyword, decorator in _DECORATOR_BY_KEYWORD.items()
        if keyword not in LEARNING_OPTIONS
    )
)
# For a command that applies a fitted model to single values.
add_notation_options = combine_decorators(
    *map(
        _DECORATOR_BY_KEYWORD.__getitem__,
        ("decimal", "percent", "date_order", "latest_year", "time_format", "duration_unit"),
    )
)
