"""The `query` command."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from click import option

import mdlstudy
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_result_json
from mdlstudy.cli.scenario_options import add_do_option, add_given_option
from mdlstudy.cli.table_options import add_notation_options
from mdlstudy.cli.terminal import print_line, print_table
from mdlstudy.reporting.terminal import TableColumn


@options.create_command(example="asia --target lung --given smoke=yes --given xray=yes")
@options.add_model_argument
@option(
    "--target",
    metavar="VARIABLE",
    required=True,
    multiple=True,
    help="The variable to ask about. Repeat it for a joint distribution.",
)
@add_given_option
@add_do_option
@option("--intervals/--no-intervals", default=True, help="Give a learned model's 95% intervals.")
@options.add_seed_option
@options.add_json_option("the fields of mdlstudy.Posterior")
@add_notation_options
def query(*, as_json: bool, **keywords: Any) -> None:
    """Give the distribution of some variables, given evidence and interventions.

    MODEL is {network}.

    A number also gets its mean and quantiles. An answer that is not exact gets a standard error.
    """
    result = mdlstudy.query(**keywords)
    if as_json:
        print_result_json(result)
        return
    evidence = ", ".join([*_format_assignments(result.given), *result.soft_evidence])
    if result.do:
        evidence = f"do({', '.join(_format_assignments(result.do))}), {evidence}".removesuffix(", ")
    print_line(f"Given {evidence or 'nothing'}:")
    print_table(_list_columns(result))
    if result.mean is not None and result.quantiles:
        quantiles = (
            f"{level:.1%} {_format_value(value)}".replace(".0%", "%")
            for level, value in result.quantiles.items()
        )
        mean = _format_value(result.mean, 6)
        if result.mean_low is not None and result.mean_high is not None:
            mean += (
                f" ({_format_value(result.mean_low, 6)} to {_format_value(result.mean_high, 6)})"
            )
        print_line(f"Mean       {mean}")
        print_line(f"Quantiles  {', '.join(quantiles)}")
    if result.low:
        print_line("The 95% intervals allow for the number of training rows, given the structure")
    if result.standard_error or result.mean_standard_error:
        message = f"Sampled: each probability has a standard error of {result.standard_error:.2g}"
        message += " or less"
        if result.mean_standard_error and isinstance(result.mean, float):
            message += f", and the mean of {result.mean_standard_error:.2g}"
        print_line(message)


def _format_assignments(values: Mapping[str, str]) -> list[str]:
    return [f"{name} = {value or '""'}" for name, value in values.items()]


def _list_columns(result: "mdlstudy.Posterior") -> list[TableColumn]:
    """List a column for each target, and then those of the probabilities and their bounds."""
    names = [result.target] if isinstance(result.target, str) else result.target
    columns = [
        TableColumn(name, [state or '""' for state in states], "left")
        for name, states in zip(names, zip(*product(*result.states), strict=True), strict=True)
    ]
    numeric_columns = (
        ("probability", result.probabilities, 6),
        ("low", result.low, 3),
        ("high", result.high, 3),
    )
    for title, values, digit_count in numeric_columns:
        if values:
            texts = [f"{value:.{digit_count}g}" for value in values.values()]
            columns.append(TableColumn(title, texts, "left"))
    return columns


def _format_value(value: float | str, digit_count: int = 10) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.{max(digit_count, len(str(int(value))))}g}"
