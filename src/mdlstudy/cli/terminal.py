"""Printing: results go to standard output, and notes, errors and progress to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import click

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.messages import Message, format_message
from mdlstudy.cli.flags import format_flag
from mdlstudy.reporting.terminal import TableColumn, escape_control_characters, format_table

_PROGRESS_INTERVAL_SECONDS = 10.0  # between progress lines, if standard error is not a terminal


def print_line(line: str = "") -> None:
    """Print one `line` of a result."""
    click.echo(escape_control_characters(line))


def print_table(columns: Sequence[TableColumn]) -> None:
    """Print `columns` as a table."""
    for line in format_table(columns):
        click.echo(line)


def print_note(note: str) -> None:
    """Print `note` to standard error, starting with a capital letter."""
    print(escape_control_characters(note[:1].upper() + note[1:]), file=sys.stderr)


def print_error(message: Message) -> None:
    """Print `message` to standard error, with its options as flags and its line breaks intact."""
    lines = format_message(message, format_flag).split("\n")
    print("Error:", "\n".join(map(escape_control_characters, lines)), file=sys.stderr)


class NoteHandler(logging.Handler):
    """A handler that prints the library's log records as notes, with options as flags."""

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.msg, Diagnostic):
            print_note(record.msg.format(format_flag))
        else:
            print_note(record.getMessage())


def show_progress(label: str) -> AbstractContextManager[Callable[[float], None]]:
    """Provide a progress callback that draws a bar on a terminal, and prints lines elsewhere."""
    if sys.stderr.isatty():
        return _show_progress_bar(label)
    return nullcontext(_create_progress_printer(label))


def _create_progress_printer(label: str) -> Callable[[float], None]:
    last_print_time = time.monotonic()

    def print_progress(fraction: float) -> None:
        nonlocal last_print_time
        if time.monotonic() > last_print_time + _PROGRESS_INTERVAL_SECONDS:
            print_note(f"{label}: {fraction:.0%}")
            last_print_time = time.monotonic()

    return print_progress


@contextmanager
def _show_progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task_id = bar.add_task(label, total=None)  # the bar pulses until the first report
        yield lambda fraction: bar.update(task_id, completed=min(fraction, 0.99), total=1)
