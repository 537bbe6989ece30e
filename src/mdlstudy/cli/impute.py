"""The `impute` command."""

from pathlib import Path
from typing import Unpack

from click import option

from mdlstudy._runtime.messages import format_count
from mdlstudy.cli import options
from mdlstudy.cli.outputs import CSV_SUFFIXES, check_output_path, open_csv_output
from mdlstudy.cli.table_options import add_evidence_options
from mdlstudy.cli.terminal import print_note, show_progress
from mdlstudy.preprocessing.options import TableOptions


@options.create_command(example="model.json survey.csv --out filled.csv")
@options.add_model_argument
@options.add_data_argument
@option(
    "--draws",
    type=int,
    metavar="N",
    help="Write the rows N times, each with a joint draw of their missing cells, and number the "
    "copies in a last column, 'draw'.",
)
@options.add_seed_option
@options.add_csv_output_option
@options.add_force_option
@add_evidence_options
def impute(
    *,
    model: str,
    data: Path,
    draws: int | None,
    seed: int,
    output_path: Path | None,
    force: bool,
    **table_options: Unpack[TableOptions],
) -> None:
    """Fill every missing cell of a table, from the other cells of its row.

    MODEL is {network}.

    DATA is {table}.

    A number gets its posterior mean, and any other cell its most probable state, written like the
    rest of its column. Everything else in a text file stays as it is. Other formats become CSV.
    """
    from mdlstudy._runtime.progress import report_progress
    from mdlstudy.api.impute import Imputer
    from mdlstudy.io.tables.filled_tables import format_filled_table

    check_output_path(output_path, (*CSV_SUFFIXES, ".tsv"), inputs=[model, data], force=force)
    with (
        show_progress("Imputing") as progress,
        report_progress(progress),
        open_csv_output(output_path, force) as write,
    ):
        imputer = Imputer(model, data, table_options, draws, seed)
        fills_by_draw = list(imputer.iterate_fills())
        copies = (
            {name: dict(zip(fill.rows.tolist(), fill.texts, strict=True)) for name, fill in fills}
            for fills in map(dict.items, fills_by_draw)
        )
        for chunk in format_filled_table(imputer.table, copies, is_numbered=draws is not None):
            write(chunk)
    cell_count = sum(len(fill.rows) for fill in fills_by_draw[0].values())
    message = f"filled {format_count(cell_count, 'cell')}"
    if draws:
        message += f" in each of {format_count(draws, 'draw')}"
    print_note(f"{message}, and wrote {output_path}" if output_path else message)
