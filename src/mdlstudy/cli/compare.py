"""The `compare` command."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

import mdlstudy
from mdlstudy._runtime.specification import list_builtins
from mdlstudy.api.defaults import DEFAULT_COMPARED_CRITERIA, DEFAULT_FOLD_COUNT
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_result_json
from mdlstudy.cli.outputs import FIGURE_SUFFIXES, check_output_path, write_figure
from mdlstudy.cli.table_options import add_training_options
from mdlstudy.cli.terminal import print_line, print_table, show_progress
from mdlstudy.reporting.terminal import TableColumn

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@options.create_command(example="data.csv -c mdl -c bic -c fnml --plot criteria.png")
@options.add_data_argument
@option(
    "-c",
    "--criterion",
    "criteria",
    metavar="NAME",
    multiple=True,
    help=f"A criterion to compare. {options.LEARNERS_HELP} A list, as in 'bdeu(ess=[1, 10])', "
    f"gives one for each value. Repeatable. By default: {', '.join(DEFAULT_COMPARED_CRITERIA)}.",
)
@option(
    "--learner",
    "learners",
    metavar="FILE.py:FUNCTION",
    multiple=True,
    help="Also compare this function of yours, from a DataFrame to a graph. Repeatable.",
)
@option(
    "--target",
    metavar="COLUMN",
    help="Measure how well this column is predicted from the others, and not whole rows.",
)
@option(
    "--folds", metavar="K", default=DEFAULT_FOLD_COUNT, help="Hold out each of K parts in turn."
)
@options.add_fit_option
@options.add_plot_option
@options.add_force_option
@options.add_json_option("the fields of mdlstudy.Comparison")
@options.add_search_options
@add_training_options
def compare(
    *,
    data: Path,
    criteria: tuple[str, ...],
    learners: tuple[str, ...],
    plot_path: Path | None,
    force: bool,
    as_json: bool,
    **keywords: Any,
) -> None:
    """Compare criteria on a table by cross-validation.

    DATA is {table}.

    Each criterion learns from most of the rows, and is measured by the bits that it needs for the
    others. Fewer are better. Where the interval of "over best" includes 0, the data do not tell a
    criterion from the best one.
    """
    check_output_path(plot_path, FIGURE_SUFFIXES, inputs=[data], force=force)
    with show_progress("Comparing") as progress:
        result = mdlstudy.compare(
            data,
            criteria=criteria or DEFAULT_COMPARED_CRITERIA,
            learners=learners,
            progress=progress,
            **keywords,
        )
    if plot_path:
        write_figure(lambda: _draw_comparison(result), plot_path, force)
    if as_json:
        print_result_json(result)
        return
    _print_performance_table(result, learners)
    print_line()
    _print_conclusions(result)


def _get_title(row: mdlstudy.Performance, result: mdlstudy.Comparison) -> str:
    return "base rate" if row is result.base_rate else row.criterion


def _draw_comparison(result: mdlstudy.Comparison) -> "Figure":
    from mdlstudy.reporting.plots.comparison import plot_comparison

    rows = [asdict(row) | {"criterion": _get_title(row, result)} for row in result.criteria]
    return plot_comparison(rows, result.target)


def _print_performance_table(result: mdlstudy.Comparison, user_learners: Sequence[str]) -> None:
    rows = result.criteria
    best, *others = rows
    excess_means = [f"{row.excess_bits:z.4f}" for row in others]
    excess_intervals = [f"{row.excess_low:z.4f} to {row.excess_high:z.4f}" for row in others]
    columns = [
        TableColumn("criterion", [_get_title(row, result) for row in rows], "left"),
        TableColumn("bits/row", [f"{row.held_out_bits:.4f}" for row in rows]),
        TableColumn("95% interval", [f"{row.low:.4f} to {row.high:.4f}" for row in rows]),
        TableColumn("over best", ["", *excess_means]),
        TableColumn("95% interval", ["", *excess_intervals]),
    ]
    if best.accuracy is not None:
        columns.append(TableColumn("accuracy", [f"{row.accuracy:.1%}" for row in rows]))
    columns.append(TableColumn("edges", [f"{row.edges:.1f}" for row in rows]))
    search_kinds = [_format_search_kind(row, user_learners) for row in rows]
    columns.append(TableColumn("search", search_kinds, "left"))
    print_table(columns)


def _format_search_kind(row: mdlstudy.Performance, user_learners: Sequence[str]) -> str:
    """Return "exact" or "local" for a criterion, and "" for a built-in or a user's learner."""
    name = options.get_specification_name(row.criterion)
    is_user_learner = name in map(options.get_specification_name, user_learners)
    if is_user_learner or name.lower() in list_builtins("learners"):
        return ""
    return "exact" if row.optimal else "local"


def _print_conclusions(result: mdlstudy.Comparison) -> None:
    best, *others = result.criteria
    best_title = _get_title(best, result)
    coded_data = f"{result.target} in held-out rows" if result.target else "held-out rows"
    print_line(f"Over {result.folds} folds, {best_title} codes {coded_data} in the fewest bits.")
    if tied_titles := [_get_title(row, result) for row in others if row.excess_low <= 0]:
        print_line(f"These data cannot tell it from {', '.join(tied_titles)}.")
    if result.discretized:
        print_line(
            "Each criterion chose its own cuts, and an exact search is optimal only given those."
        )
