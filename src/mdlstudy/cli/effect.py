"""The `effect` command."""

from math import floor, log10
from typing import Any

from click import option

import mdlstudy
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_result_json
from mdlstudy.cli.table_options import add_training_options
from mdlstudy.cli.terminal import print_line, show_progress

_MAX_DECIMALS = 12


@options.create_command(
    example="data.csv --treatment arm=drug --outcome event=yes --tier age,sex --tier arm --tier '*'"
)
@options.add_data_argument
@option(
    "--treatment",
    metavar="VARIABLE=VALUE",
    required=True,
    help="The treatment. Divide a numeric one into ranges with --cut.",
)
@option(
    "--control",
    metavar="VALUE",
    help="The treatment variable's value to compare with, if it has several others.",
)
@option(
    "--outcome",
    metavar="VARIABLE[=VALUE]",
    required=True,
    help="A numeric variable, for its mean; or a variable and a value, for its probability.",
)
@options.add_tier_option
@options.add_structure_option("It is read as a causal graph, in place of --tier.")
@options.add_seed_option
@options.add_json_option("the fields of mdlstudy.Effect")
@add_training_options
def effect(*, as_json: bool, **keywords: Any) -> None:
    """Estimate the average effect of a treatment on an outcome.

    DATA is {table}.

    Gives the difference in the mean outcome between treating every row and treating none, with a
    95% interval. It adjusts for each earlier variable that predicts the treatment or the outcome,
    and never for a later one. --tier or --structure says which variables are earlier.
    """
    with show_progress("Estimating") as progress:
        result = mdlstudy.effect(progress=progress, **keywords)
    if as_json:
        print_result_json(result)
    else:
        _print_effect(result)


def _print_effect(result: mdlstudy.Effect) -> None:
    is_probability = result.scale == "probability"
    factor = 100 if is_probability else 1
    error = max(factor * result.standard_error, 10.0**-_MAX_DECIMALS)
    decimals = max(1 - floor(log10(error)), 0)  # two significant digits of the standard error

    def format_value(value: float, sign: str = "") -> str:
        return f"{factor * value:{sign}z,.{decimals}f}"

    unit = " percentage points" if is_probability else ""
    mean_unit = "%" if is_probability else ""
    quantity = f"P({result.outcome})" if is_probability else f"mean of {result.outcome}"
    print_line(f"Outcome       {quantity}")
    groups = (
        ("Treated", result.treatment, result.treated_mean, result.treated_rows),
        ("Control", result.control, result.control_mean, result.control_rows),
    )
    for title, value, mean, row_count in groups:
        mean_text = format_value(mean) + mean_unit
        print_line(f"{title}       {mean_text} if all had {value}; {row_count:,} rows did")
    interval = f"{format_value(result.low, '+')} to {format_value(result.high, '+')}"
    print_line(f"Effect        {format_value(result.estimate, '+')}{unit}, 95% interval {interval}")
    print_line(f"Unadjusted    {format_value(result.unadjusted, '+')}{unit}")
    print_line(f"Adjusted for  {', '.join(result.adjustment_set) or 'nothing'}")
    print_line()
    print_line(result.assumption)
