"""The `predict` command."""

from pathlib import Path
from typing import Unpack

from mdlstudy._runtime.messages import format_count
from mdlstudy.cli import options
from mdlstudy.cli.outputs import CSV_SUFFIXES, check_output_path, open_csv_output
from mdlstudy.cli.table_options import add_evidence_options
from mdlstudy.cli.terminal import print_note, show_progress
from mdlstudy.preprocessing.options import TableOptions


@options.create_command(example="model.json new.csv --target outcome --out predictions.csv")
@options.add_model_argument
@options.add_data_argument
@options.add_target_option
@options.add_seed_option
@options.add_csv_output_option
@options.add_force_option
@add_evidence_options
def predict(
    *,
    model: str,
    data: Path,
    target: str,
    seed: int,
    output_path: Path | None,
    force: bool,
    **table_options: Unpack[TableOptions],
) -> None:
    """Predict a variable in each row of a table, from the row's other cells.

    MODEL is {network}.

    DATA is {table}.

    Writes CSV with a row for each row: the most probable state, or a number's mean and 95%
    interval, and then the probability of every state. Columns are matched to variables by name.
    Missing values, absent columns and labels that the model has never seen count as unknown. The
    target's own column is never read.
    """
    from mdlstudy._runtime.progress import report_progress
    from mdlstudy.api.predict import Predictor
    from mdlstudy.io.tables.csv_writer import format_number_blocks

    check_output_path(output_path, CSV_SUFFIXES, inputs=[model, data], force=force)
    with (
        show_progress("Predicting") as progress,
        report_progress(progress),
        open_csv_output(output_path, force) as write,
    ):
        predictor = Predictor(model, data, target, table_options, seed)
        states = () if predictor.number_format else predictor.variable.states
        blocks = predictor.iterate_text_blocks()
        for chunk in format_number_blocks(predictor.column_names, blocks, states):
            write(chunk)
    if output_path:
        row_count = predictor.evidence.row_count
        print_note(f"wrote {format_count(row_count, 'prediction')} to {output_path}")
