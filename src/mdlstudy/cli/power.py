"""The `power` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

import mdlstudy
from mdlstudy._runtime.messages import format_count
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_result_json
from mdlstudy.cli.outputs import FIGURE_SUFFIXES, check_output_path, write_figure
from mdlstudy.cli.terminal import print_line, print_note, print_table, show_progress
from mdlstudy.reporting.terminal import TableColumn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mdlstudy.api.power import Power


@options.create_command(example="alarm --rows 1000 --plot power.png")
@options.add_model_argument
@option("--rows", metavar="N", type=int, required=True, help="The sample size.")
@option("-c", "--criterion", metavar="NAME", help=options.LEARNERS_HELP)
@option("--simulate", is_flag=True, help="Simulate mdl too.")
@option(
    "--replicates",
    metavar="N",
    type=int,
    help="Samples of each size in a simulation: by default 20, or 5 for hybrid on exact values.",
)
@options.add_seed_option
@options.add_plot_option
@options.add_force_option
@options.add_json_option("the fields of mdlstudy.Power")
def power(*, plot_path: Path | None, force: bool, as_json: bool, **keywords: Any) -> None:
    """Estimate what a sample of some size would reveal of a network.

    MODEL is {network}. It is taken as the truth.

    This gives the expected error of the network that is learned from such a sample. For each edge,
    it gives the probability that it is learned in either direction, and the rows that make that
    80%. Under mdl the figures come from a formula. Any other criterion is simulated, at sizes that
    double up to four times --rows. The default is hybrid if MODEL has a regression, and else mdl.
    """
    check_output_path(plot_path, FIGURE_SUFFIXES, inputs=[keywords["model"]], force=force)
    with show_progress("Estimating") as progress:
        result = mdlstudy.power(**keywords, progress=progress)
    if as_json:
        print_result_json(result)
    else:
        _print_result(result)
    for note in result.notes:
        print_note(note)
    if plot_path:
        write_figure(lambda: _draw_figure(result), plot_path, force)


def _print_result(result: "Power") -> None:
    source = "by the law"
    if result.method == "simulation":
        source = f"simulated, standard error {result.standard_error:.2g}"
    edges = result.edges
    detected_count = sum(edge.detection_probability for edge in edges)
    print_line(f"Sample          {format_count(result.rows, 'row')}, under {result.criterion}")
    print_line(f"Expected KL     {result.expected_kl_bits:.3g} bits ({source})")
    print_line(f"Expected edges  {detected_count:.1f} of {len(edges)}")
    if not edges:
        return
    required_rows = [
        f"{edge.required_rows:,}" if edge.required_rows else f"over {result.max_rows:,}"
        for edge in edges
    ]
    print_line()
    columns = [
        TableColumn("edge", [f"{edge.parent} -> {edge.child}" for edge in edges], "left"),
        TableColumn("detected", [f"{edge.detection_probability:.0%}" for edge in edges]),
        TableColumn("rows for 80%", required_rows),
    ]
    print_table(columns)


def _draw_figure(result: "Power") -> "Figure":
    from mdlstudy.reporting.plots.power import plot_power

    return plot_power(
        result.kl_bits_by_rows,
        [(f"{edge.parent} → {edge.child}", edge.required_rows) for edge in result.edges],
        sample_size=result.rows,
        max_size=result.max_rows,
        title=f"{result.criterion}, by {'the law' if result.method == 'law' else 'simulation'}",
    )
