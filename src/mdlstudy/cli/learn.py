"""The `learn` command, with its summary and its table of edges."""

from pathlib import Path
from typing import Any

from click import option

import mdlstudy
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.cli import options
from mdlstudy.cli.flags import format_flag
from mdlstudy.cli.json_output import print_result_json
from mdlstudy.cli.outputs import FIGURE_SUFFIXES, check_output_path, write_figure
from mdlstudy.cli.table_options import add_training_options
from mdlstudy.cli.terminal import print_line, print_note, print_table, show_progress

_AVERAGE_SUFFIXES = (".json", ".json.gz")


@options.create_command(example="data.csv --forbid '*->age' --out network.json --plot network.png")
@options.add_data_argument
@options.add_criterion_option(
    "What to minimise: hybrid by default, or adaptive with --search exact or --learner. "
    f"{options.LEARNERS_HELP}"
)
@option(
    "--learner",
    metavar="FILE.py:FUNCTION",
    help="In place of the search, a function of yours from a DataFrame to a graph. The criterion "
    "then only scores the graph.",
)
@options.add_structure_option(
    "It is fitted in place of a search, with a network's states and bins."
)
@options.add_fit_option
@option(
    "--average",
    is_flag=True,
    help="Learn an average of many networks, which usually predicts better than one. It can be "
    "written only as .json.",
)
@option("--no-probabilities", is_flag=True, help="Skip the edges' probabilities, to save time.")
@option(
    "--out",
    "output_paths",
    type=Path,
    metavar="FILE",
    multiple=True,
    help="Write the network, as .json, .bif or .dot. Repeatable.",
)
@options.add_plot_option
@option(
    "--report",
    "report_path",
    type=Path,
    metavar="FILE.html",
    help="Write a self-contained page: the graph, its edges, and each variable given its parents.",
)
@options.add_force_option
@options.add_json_option("the fields of mdlstudy.Learned, except the network")
@options.add_search_options
@add_training_options
def learn(
    *,
    data: Path,
    criterion: str | None,
    average: bool,
    no_probabilities: bool,
    output_paths: tuple[Path, ...],
    plot_path: Path | None,
    report_path: Path | None,
    force: bool,
    as_json: bool,
    **keywords: Any,
) -> None:
    """Learn a Bayesian network from a table.

    DATA is {table}.

    Finds the structure that describes the table in the fewest bits, and fits its probabilities.
    By default each variable is a table or a regression on its parents; other criteria cut numbers
    and dates into bins. Missing values are estimated, and identifiers and free text are left out.
    Notes say what was done to each column.

    For each edge, "bits saved" is how much the score would rise without it. P(edge) is the
    probability that the two variables are joined, and P(this way) that the edge then points as
    shown.
    """
    from mdlstudy.api.report.wording import REPORT_SUFFIXES
    from mdlstudy.io.networks.files import WRITTEN_SUFFIXES

    is_average = average or options.get_specification_name(criterion or "").lower() == "mixture"
    input_paths = [data]
    if keywords["structure"] and Path(keywords["structure"]).is_file():
        input_paths.append(Path(keywords["structure"]))
    for path in output_paths:
        if is_average and not path.name.lower().endswith(_AVERAGE_SUFFIXES):
            cause = Option("average") if average else Option("criterion", criterion)
            raise InputError(
                t"{path}: {cause} gives an average of networks, which is written only as "
                t"{' or '.join(_AVERAGE_SUFFIXES)}"
            )
        check_output_path(path, WRITTEN_SUFFIXES, inputs=input_paths, force=force)
    check_output_path(plot_path, FIGURE_SUFFIXES, inputs=input_paths, force=force)
    check_output_path(report_path, REPORT_SUFFIXES, inputs=input_paths, force=force)
    with show_progress("Learning") as progress:
        result = mdlstudy.learn(
            data,
            criterion=criterion,
            average=average,
            probabilities=not no_probabilities,
            progress=progress,
            **keywords,
        )
    for path in dict.fromkeys(output_paths):
        for renaming_note in mdlstudy.write_network(result.network, path, overwrite=force):
            print_note(f"in {path}, {renaming_note}")
        print_note(f"wrote {path}")
    if plot_path:
        write_figure(result.plot, plot_path, force)
    if report_path:
        _write_report(result, report_path, data, force)
    if as_json:
        print_result_json(result, exclude=["network"])
        return
    _print_summary(result)
    if result.edges:
        _print_edges(result)


def _print_summary(result: mdlstudy.Learned) -> None:
    from mdlstudy.api.report.wording import format_search_status

    if isinstance(result.network, mdlstudy.Average):
        network_count = len(result.network.networks)
        print_line(f"Average     of {network_count:,} networks; the best single one is:")
    print_line(f"Structure   {result.structure}")
    status = format_search_status(result)
    print_line(f"Score       {result.bits:,.4f} bits under {result.criterion}: {status}")
    if result.lower_bound is not None and not result.optimal:
        max_saving = result.bits - result.lower_bound
        print_line(
            f"Bound       {result.lower_bound:,.4f} bits: "
            f"no structure saves more than {max_saving:,.4f}"
        )
    edge_count = sum(map(len, result.parents.values()))
    print_line(f"Edges       {edge_count:,}")
    print_line(f"Parameters  {result.parameters:,}")
    regressed_names = [name for name, form in result.forms.items() if form == "regression"]
    if len(regressed_names) == len(result.forms):
        print_line("Regressions every family")
    elif regressed_names:
        print_line(f"Regressions {', '.join(regressed_names)}; the other families are tables")


def _print_edges(result: mdlstudy.Learned) -> None:
    from mdlstudy.api.report.wording import list_edge_columns, list_edge_notes

    print_line()
    print_table(list_edge_columns(result))
    notes = list_edge_notes(result)
    if notes:
        print_line()
    for note in notes:
        print_line(note)


def _write_report(result: mdlstudy.Learned, path: Path, data: Path, force: bool) -> None:
    from mdlstudy.api.report.document import write_report

    title = "Bayesian network" if str(data) == "-" else f"Bayesian network of {data.name}"
    notes = [diagnostic.format(format_flag) for diagnostic in result.diagnostics]
    write_report(result, path, title=title, notes=notes, overwrite=force)
    print_note(f"wrote {path}")
