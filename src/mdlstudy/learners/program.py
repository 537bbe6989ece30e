"""An external program as the function of a user's learner."""

import csv
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mdlstudy._runtime.errors import InputError
from mdlstudy.graph.model_string import parse_model_string

if TYPE_CHECKING:
    from pandas import DataFrame

_PLACEHOLDER = re.compile(r"\{(data|out|seed)\}")
_EDGE_HEADERS = (["from", "to"], ["parent", "child"], ["source", "target"])
_MATRIX_CELL = re.compile(r"[01](\.0*)?")
_LOG_TAIL_BYTES = 500


class ProgramError(InputError):
    """An `InputError` for a program that failed, or wrote no graph."""


class Program:
    """The function that runs `command` on a CSV file of its rows, and reads the graph it writes.

    `command` is split as a shell would split it, but no shell runs it.
    """

    def __init__(self, name: str, command: str) -> None:
        self.__name__ = name
        try:
            self._arguments = shlex.split(command)
        except ValueError as error:
            raise InputError(f"cannot split the command {command!r}: {error}") from None
        if not {"data", "out"} <= set(_PLACEHOLDER.findall(command)):
            raise InputError(f"the command {command!r} must have {{data}} and {{out}}")

    def check_executable(self) -> None:
        """Reject a command whose program is not installed."""
        if not shutil.which(self._arguments[0]):
            raise InputError(f"there is no program {self._arguments[0]!r}")

    def __call__(self, data: "DataFrame", seed: int) -> object:
        # A job is rerun when a file that it opened changes, so open the command's scripts.
        for argument in self._arguments:
            with suppress(OSError):
                if Path(argument).is_file():
                    Path(argument).open("rb").close()
        with tempfile.TemporaryDirectory() as directory:
            data_path = Path(directory, "data.csv")
            graph_path = Path(directory, "graph.csv")
            data.to_csv(data_path, index=False, lineterminator="\n")
            values = {"data": data_path, "out": graph_path, "seed": seed}
            arguments = [
                _PLACEHOLDER.sub(lambda match: str(values[match[1]]), argument)
                for argument in self._arguments
            ]
            _run_process_group(arguments)
            if not graph_path.is_file():
                raise ProgramError("its command wrote no file to {out}")
            return parse_graph_text(graph_path.read_text("utf-8-sig"), list(data.columns))


def _run_process_group(arguments: list[str]) -> None:
    """Run a program, and kill what remains of its process group however the wait ends."""
    with (
        tempfile.TemporaryFile() as log_file,
        subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=log_file, stderr=log_file, process_group=0
        ) as process,
    ):
        try:
            exit_code = process.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        if exit_code:
            log_file.seek(max(log_file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES, 0))
            log_tail = " ".join(log_file.read().decode(errors="replace").split())
            raise ProgramError(f"its command exited with code {exit_code}: {log_tail}")


def parse_graph_text(text: str, names: Sequence[str]) -> object:
    """Parse a model string, or CSV with edges or an adjacency matrix, over the columns `names`."""
    try:
        if text.lstrip().startswith("[") and not text.lstrip().startswith(tuple(names)):
            return parse_model_string(text)
        rows = [row for row in csv.reader(text.splitlines(keepends=True)) if row]
    except (InputError, csv.Error) as error:
        raise ProgramError(f"cannot read its graph: {error}") from None
    if (matrix_edges := _parse_matrix(rows, names)) is not None:
        return matrix_edges
    if rows and rows[0] in _EDGE_HEADERS and not set(rows[0]) <= set(names):
        return rows[1:]
    return rows


def _parse_matrix(rows: list[list[str]], names: Sequence[str]) -> list[list[str]] | None:
    """Return the edges of a square matrix of 0 and 1, or None if `rows` are not one."""
    variable_count = len(names)
    column_names = names
    if len(rows) == variable_count + 1 and set(rows[0][-variable_count:]) == set(names):
        column_names = rows[0][-variable_count:]
        rows = rows[1:]
    row_names = column_names
    if all(len(row) == variable_count + 1 for row in rows):
        row_names = [row[0] for row in rows]
        rows = [row[1:] for row in rows]
    is_square = len(rows) == variable_count and all(len(row) == variable_count for row in rows)
    if not is_square or not all(_MATRIX_CELL.fullmatch(cell) for row in rows for cell in row):
        return None
    return [
        [parent, child]
        for parent, row in zip(row_names, rows, strict=True)
        for child, cell in zip(column_names, row, strict=True)
        if float(cell)
    ]
