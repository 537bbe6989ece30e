"""What commands share: `create_command`, and the decorators of common arguments and options."""

import inspect
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click
from click import option

from mdlstudy._runtime.specification import list_builtins
from mdlstudy.api.defaults import SearchName

Decorator = Callable[[Any], Any]

_HELP_PLACEHOLDERS = {
    "table": "a table with a row for each case: delimited text such as CSV, a workbook, Parquet or "
    "ARFF, which may be gzipped. - reads standard input. A standard name such as zoo works too",
    "network": "a network file (JSON, BIF, XMLBIF, Hugin's NET or GeNIe's XDSL), or a standard "
    "name such as asia or alarm",
}
_CRITERION_NAMES = sorted([*list_builtins("criteria"), "hybrid"])
_LEARNER_NAMES = [name for name in list_builtins("learners") if name not in _CRITERION_NAMES]
CRITERIA_HELP = (
    f"One of {', '.join(_CRITERION_NAMES)}, with any options, as in "
    "'bdeu(ess=10, fit=kt)'; or your own, as FILE.py:FUNCTION."
)
LEARNERS_HELP = f"{CRITERIA_HELP} These learners work too: {', '.join(_LEARNER_NAMES)}."


class _StrictCommand(click.Command):
    """A command that rejects a repeated option, of which click would keep only the last value."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, occurrences = self.make_parser(ctx).parse_args([*args])
        for parameter, count in Counter(occurrences).items():
            is_option = isinstance(parameter, click.Option) and not parameter.is_flag
            if count > 1 and is_option and not parameter.multiple:
                flag = parameter.opts[-1]
                raise click.UsageError(f"{flag} takes one value, and is given {count} times.", ctx)
        return super().parse_args(ctx, args)


def create_command(*, example: str) -> Callable[[Callable[..., None]], click.Command]:
    """Create a command whose help is its docstring, followed by the arguments in `example`.

    The docstring may have the placeholders {table} and {network}.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        description = (inspect.getdoc(function) or "").format(**_HELP_PLACEHOLDERS)
        summary = description.partition("\n")[0]
        # Click does not wrap a paragraph that starts with \b.
        help_text = f"{description}\n\n\b\nExample:\n  mdlstudy {function.__name__} {example}"
        return click.command(cls=_StrictCommand, help=help_text, short_help=summary)(function)

    return decorate


def create_choice_type(literal_type: Any) -> click.Choice[str]:
    """Create the click type that accepts the values of `literal_type`."""
    return click.Choice(get_args(literal_type))


def get_specification_name(specification: str) -> str:
    """Return the text before the options of `specification`, which need not be valid."""
    return specification.partition("(")[0].strip()


def combine_decorators(*decorators: Decorator) -> Decorator:
    """Return one decorator that has the effect of `decorators`, stacked in this order."""

    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def add_criterion_option(help_text: str) -> Decorator:
    """Add a `--criterion` that takes one value."""
    return option("-c", "--criterion", metavar="NAME", help=help_text)


def add_structure_option(help_text: str, *, required: bool = False) -> Decorator:
    """Add `--structure`, whose help ends with `help_text`."""
    return option(
        "--structure",
        metavar="MODEL",
        required=required,
        help="A model string that lists every variable with its parents, as in '[A][B|A][C|A:B]'; "
        f"or a network file or standard name. {help_text}",
    )


def add_json_option(contents: str) -> Decorator:
    """Add `--json`, whose help lists the `contents` of the output."""
    return option("--json", "as_json", is_flag=True, help=f"Print JSON with {contents}.")


add_data_argument = click.argument("data", type=Path)
add_model_argument = click.argument("model")
add_target_option = option(
    "--target", metavar="VARIABLE", required=True, help="The variable to ask about."
)
add_csv_output_option = option(
    "--out",
    "output_path",
    type=Path,
    metavar="CSV",
    help="Write to this .csv or .csv.gz file, and not to standard output.",
)
add_force_option = option("--force", is_flag=True, help="Overwrite files that exist.")
add_seed_option = option("--seed", metavar="N", default=0, help="Fixes every random choice.")
add_plot_option = option(
    "--plot", "plot_path", type=Path, metavar="FILE", help="Draw the result, as .png, .pdf or .svg."
)
add_fit_option = option(
    "--fit",
    metavar="NAME",
    help="How probabilities are estimated from counts, unless the criterion has its own fit=: "
    f"{', '.join(list_builtins('estimators'))}. By default adaptive for that criterion and for "
    "hybrid, and else laplace.",
)
add_tier_option = option(
    "--tier",
    "tiers",
    metavar="'A,B'",
    multiple=True,
    help="The variables of one period. Repeat it in time order: no edge goes from a later tier to "
    "an earlier one. * stands for every other variable.",
)

add_search_options = combine_decorators(
    option(
        "--search",
        type=create_choice_type(SearchName),
        default="auto",
        help="exact proves the structure optimal, or stops at a limit. local is quick and proves "
        "nothing. auto is exact where that takes a few seconds at most. hybrid is always local.",
    ),
    option(
        "--effort",
        metavar="X",
        default=1.0,
        help="Scales the work of local search, of a proof past 25 variables, and of sampling the "
        "edges' probabilities. 0 is plain hill climbing.",
    ),
    option(
        "--require",
        "required",
        metavar="'A->B'",
        multiple=True,
        help="An edge that the network must have. Repeatable.",
    ),
    option(
        "--forbid",
        "forbidden",
        metavar="'A->B'",
        multiple=True,
        help="An edge that it must not have. * stands for every variable, so '*->B' leaves B "
        "without parents. Repeatable.",
    ),
    add_tier_option,
    option(
        "--max-parents",
        type=int,
        metavar="N",
        help="The maximum number of parents of any variable.",
    ),
    option(
        "--max-cells",
        type=int,
        metavar="N",
        help="The maximum number of probabilities in any variable's table, up to 16777216. Without "
        "it, searches keep to 65536, or 16 for each row of the data, or what one edge or the "
        "required edges need, whichever is largest.",
    ),
    add_seed_option,
    option(
        "--threads",
        type=int,
        metavar="N",
        help="By default one for each core, and at most OMP_NUM_THREADS. The result is the same "
        "for any number.",
    ),
)
