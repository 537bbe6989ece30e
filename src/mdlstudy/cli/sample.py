"""The `sample` command."""

import sys
from pathlib import Path
from typing import Any

from click import option

import mdlstudy
from mdlstudy._runtime.messages import format_count
from mdlstudy.cli import options
from mdlstudy.cli.outputs import CSV_SUFFIXES, check_output_path, open_csv_output
from mdlstudy.cli.scenario_options import add_do_option, add_given_option
from mdlstudy.cli.table_options import add_notation_options
from mdlstudy.cli.terminal import print_note, show_progress


@options.create_command(example="asia --rows 5000 --seed 1 --out asia.csv")
@options.add_model_argument
@option("--rows", "row_count", metavar="N", default=1000, help="How many rows to draw.")
@add_given_option
@add_do_option
@options.add_seed_option
@options.add_csv_output_option
@options.add_force_option
@add_notation_options
def sample(
    *,
    model: str,
    row_count: int,
    given: tuple[str, ...],
    do: tuple[str, ...],
    seed: int,
    output_path: Path | None,
    force: bool,
    **notation: Any,
) -> None:
    """Draw independent rows from a network, as CSV.

    MODEL is {network}.
    """
    from mdlstudy.api.networks import create_notation_options
    from mdlstudy.io.tables.csv_writer import format_state_blocks

    check_output_path(output_path, CSV_SUFFIXES, inputs=[model], force=force)
    network = mdlstudy.read_network(model)
    table_options = create_notation_options(**notation)
    blocks, number_formats = network.sample_in_blocks(row_count, seed, given, do, table_options)
    formatters = {
        variable: number_format.format_grid_points
        for variable, number_format in number_formats.items()
    }
    chunks = format_state_blocks(network.names, network.states, blocks, formatters)
    if output_path is None:
        sys.stdout.buffer.writelines(chunk for chunk, _ in chunks)
        return
    with show_progress("Sampling") as progress, open_csv_output(output_path, force) as write:
        for chunk, written_row_count in chunks:
            write(chunk)
            progress(written_row_count / row_count)
    shape = f"{format_count(row_count, 'row')} of {format_count(len(network.names), 'variable')}"
    print_note(f"wrote {shape} to {output_path}")
