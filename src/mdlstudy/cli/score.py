"""The `score` command."""

from typing import Any

from click import option

import mdlstudy
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_result_json
from mdlstudy.cli.table_options import add_training_options
from mdlstudy.cli.terminal import print_line, show_progress


@options.create_command(example="data.csv --structure '[A][B|A]' --criterion mdl")
@options.add_data_argument
@options.add_structure_option("A network's states and bins count too.", required=True)
@options.add_criterion_option(f"What to score by: hybrid by default. {options.CRITERIA_HELP}")
@option(
    "--truth",
    metavar="NETWORK",
    help="Also fit the structure, and give its exact KL divergence from this network.",
)
@options.add_fit_option
@options.add_json_option("the fields of mdlstudy.Score")
@add_training_options
def score(*, as_json: bool, **keywords: Any) -> None:
    """Score a given structure on a table, in bits. Fewer are better.

    DATA is {table}.
    """
    with show_progress("Scoring"):
        result = mdlstudy.score(**keywords)
    if as_json:
        print_result_json(result, exclude=["kl_bits"] if result.kl_bits is None else [])
        return
    print_line(f"Score       {result.bits:,.4f} bits under {result.criterion}")
    print_line(f"Edges       {result.edges:,}")
    print_line(f"Parameters  {result.parameters:,}")
    if result.kl_bits is not None:
        print_line(f"KL          {result.kl_bits:,.6f} bits from the truth to the fitted network")
