"""The `export` command."""

from pathlib import Path

from click import argument, option

from mdlstudy.cli import options
from mdlstudy.cli.terminal import print_note


@options.create_command(example="mine --truth 3 --sample-size 128 --out case")
@argument("study")
@option("--truth", metavar="NAME", required=True, help="The row's truth: a number, or a network.")
@option("--sample-size", type=int, metavar="N", required=True, help="The row's sample size.")
@option("--replicate", metavar="N", default=0, help="The row's replicate, from 0.")
@option(
    "--out",
    "output_directory",
    type=Path,
    metavar="DIR",
    required=True,
    help="The directory to write to.",
)
@option(
    "--configfile",
    "config_paths",
    type=Path,
    metavar="FILE",
    multiple=True,
    help="A further config, as it was given to Snakemake. Repeatable.",
)
def export(
    *,
    study: str,
    truth: str,
    sample_size: int,
    replicate: int,
    output_directory: Path,
    config_paths: tuple[Path, ...],
) -> None:
    """Write the truth and the sample behind a row of a study's table.

    STUDY is a study in config.yaml. The files are truth.json and sample.csv, and are drawn again
    from the config's seed.
    """
    from mdlstudy.study.export import export_row

    written_paths = export_row(
        study, truth, sample_size, replicate, output_directory, list(config_paths)
    )
    print_note(f"wrote {' and '.join(map(str, written_paths))}")
