"""The `evaluate` command."""

from pathlib import Path
from typing import Unpack

from click import option

import mdlstudy
from mdlstudy._runtime.messages import format_count
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_result_json
from mdlstudy.cli.outputs import CSV_SUFFIXES, check_output_path, open_csv_output
from mdlstudy.cli.table_options import add_evidence_options
from mdlstudy.cli.terminal import print_line, print_note, show_progress
from mdlstudy.preprocessing.options import TableOptions

_ROWS_PER_BLOCK = 1 << 14


@options.create_command(example="model.json held-out.csv --out bits.csv")
@options.add_model_argument
@options.add_data_argument
@option(
    "--out",
    "output_path",
    type=Path,
    metavar="CSV",
    help="Write each row's bits to this .csv or .csv.gz file, with 1 under 'unseen' if the row has "
    "a label that the model has never seen, and under 'bits(COLUMN)' each cell's bits given the "
    "rest of its row.",
)
@options.add_seed_option
@options.add_force_option
@options.add_json_option("the fields of mdlstudy.Evaluation, except those of single rows")
@add_evidence_options
def evaluate(
    *,
    model: str,
    data: Path,
    output_path: Path | None,
    seed: int,
    force: bool,
    as_json: bool,
    **table_options: Unpack[TableOptions],
) -> None:
    """Measure how well a model fits the rows of a table, in bits per row.

    MODEL is {network}.

    DATA is {table}.

    Fewer bits are better, and nothing is fitted again. Rows are read as by predict. Those with a
    label that the model has never seen are reported separately.
    """
    check_output_path(output_path, CSV_SUFFIXES, inputs=[model, data], force=force)
    with show_progress("Evaluating") as progress:
        result = mdlstudy.evaluate(
            model, data, by_cell=bool(output_path), seed=seed, progress=progress, **table_options
        )
    if output_path:
        _write_row_bits(result, output_path, force)
    if as_json:
        print_result_json(result, exclude=["bits", "unseen", "cell_bits"])
    else:
        _print_summary(result)


def _write_row_bits(result: mdlstudy.Evaluation, output_path: Path, force: bool) -> None:
    from mdlstudy.io.tables.csv_writer import format_number_blocks

    row_count = len(result.bits)
    row_slices = (
        slice(start, start + _ROWS_PER_BLOCK) for start in range(0, row_count, _ROWS_PER_BLOCK)
    )
    columns = {"bits": result.bits, "unseen": result.unseen.view("uint8")}
    columns |= {f"bits({name})": bits for name, bits in (result.cell_bits or {}).items()}
    blocks = ([column[rows] for column in columns.values()] for rows in row_slices)
    with open_csv_output(output_path, force) as write:
        chunks = format_number_blocks([*columns], blocks)
        write(next(chunks))
        for chunk in chunks:
            write(chunk.replace(b"nan", b""))  # a missing cell has no bits
    print_note(f"wrote the bits of {format_count(row_count, 'row')} to {output_path}")


def _print_summary(result: mdlstudy.Evaluation) -> None:
    if result.rows:
        row_count_text = format_count(result.rows, "row")
        print_line(f"Bits per row  {result.bits_per_row:,.4f} over {row_count_text}")
    if result.standard_error:
        print_line(f"Sampled       with a standard error of at most {result.standard_error:.2g}")
    if result.gaps:
        cell_count_text = format_count(result.gaps, "cell")
        print_line(f"Gaps          {cell_count_text} summed out, at no cost in bits")
    if result.unseen_rows:
        row_count_text = format_count(result.unseen_rows, "row")
        print_line(
            f"Set apart     {row_count_text} with a label that the model has never seen: "
            f"{result.unseen_bits_per_row:,.4f} bits per row for the other cells"
        )
