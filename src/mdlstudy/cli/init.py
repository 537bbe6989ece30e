"""The `init` command."""

from pathlib import Path

from click import argument

from mdlstudy.cli import options
from mdlstudy.cli.terminal import print_note


@options.create_command(example="my-study")
@argument("run_directory", type=Path, metavar="DIR")
def init(run_directory: Path) -> None:
    """Write a study directory: a Snakefile, a commented config and the profiles.

    DIR is created if it does not exist. Existing files are kept.
    """
    from mdlstudy.study.scaffold import write_run_directory

    for path, was_written in write_run_directory(run_directory).items():
        print_note(f"wrote {path}" if was_written else f"kept {path}, which exists")
    print_note("in that directory, try: snakemake figures/fig2.pdf")
