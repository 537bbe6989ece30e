"""Output files: checks of their paths before any work starts, and writers for CSV and figures."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.user_files import write_user_file
from mdlstudy.cli.terminal import print_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CSV_SUFFIXES = (".csv", ".txt", ".csv.gz")
FIGURE_SUFFIXES = (".png", ".pdf", ".svg")

_STDIN_DESCRIPTOR = 0


def check_output_path(
    path: Path | None, suffixes: Sequence[str], *, inputs: Sequence[Path | str], force: bool
) -> None:
    """Reject a `path` that is unwritable, is one of `inputs`, or exists without `force`."""
    if path is None:
        return
    if not path.name.lower().endswith(tuple(suffixes)):
        raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}")
    directory = path.resolve().parent if path.is_symlink() else path.parent
    if not directory.is_dir():
        raise InputError(f"{path}: there is no directory {directory}")
    if not os.access(directory, os.W_OK):
        raise InputError(f"{path}: the directory is not writable")
    if path.exists() and (not path.is_file() or _is_input(path, inputs)):
        raise InputError(f"{path} is the input, or is not a regular file: choose another name")
    if os.path.lexists(path) and not force:
        raise InputError(f"{path} exists: choose another name, or pass --force to overwrite it")


def _is_input(path: Path, inputs: Sequence[Path | str]) -> bool:
    """Test whether `path` is one of `inputs`, among which `-` is standard input."""
    for source in inputs:
        with suppress(OSError):  # a standard name is not a file
            status = os.fstat(_STDIN_DESCRIPTOR) if str(source) == "-" else Path(source).stat()
            if os.path.samestat(status, path.stat()):
                return True
    return False


@contextmanager
def open_csv_output(path: Path | None, force: bool) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that writes to `path`, or to standard output if `path` is None.

    A `.gz` file is compressed. Nothing reaches the destination unless the block succeeds.
    """
    import gzip  # these two are slow to import, and most commands write no CSV
    import tempfile

    if path is None:
        with tempfile.TemporaryFile() as buffer:
            yield buffer.write
            buffer.seek(0)
            sys.stdout.buffer.writelines(buffer)
        return
    with (
        write_user_file(path, overwrite=force) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        if path.suffix.lower() == ".gz":
            yield lambda chunk: file.write(gzip.compress(chunk, compresslevel=3, mtime=0))
        else:
            yield file.write


def write_figure(draw_figure: Callable[[], "Figure"], path: Path, force: bool) -> None:
    """Call `draw_figure` in the project's style, and write its result to `path` atomically."""
    from mdlstudy.reporting.plots import style

    with (
        warnings.catch_warnings(record=True) as caught_warnings,
        style.use_style(),
        write_user_file(path, overwrite=force) as temporary_path,
    ):
        style.save_figure(draw_figure(), [temporary_path])
    # Matplotlib has no warning class for a missing glyph.
    if any("missing from font" in str(warning.message) for warning in caught_warnings):
        print_note(
            "the font lacks some characters of the names; Graphviz can draw a .dot file instead"
        )
    print_note(f"wrote {path}")
