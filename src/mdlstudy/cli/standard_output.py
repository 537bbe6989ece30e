"""Standard output, with errors that name it."""

import io
import os
import sys
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import override

_DESCRIPTOR = 1


class _NamedOutput(io.FileIO):
    """A stream whose write errors have a `filename`, as those of an output file do."""

    @override
    def write(self, content: Buffer, /) -> int:
        try:
            return super().write(content)
        except OSError as error:
            error.filename = "standard output"
            raise


@contextmanager
def open_standard_output() -> Iterator[None]:
    """Replace `sys.stdout` within the block, and flush it while an error can still be reported."""
    if sys.stdout is not sys.__stdout__:  # a caller captures it
        yield
        return
    if sys.stdout is None:  # it is closed, so a read-only stand-in makes every write fail
        raw_stream = _NamedOutput(os.open(os.devnull, os.O_RDONLY), "w")
    else:
        raw_stream = _NamedOutput(_DESCRIPTOR, "w", closefd=False)
    stream = io.TextIOWrapper(
        io.BufferedWriter(raw_stream),
        encoding=getattr(sys.stdout, "encoding", None),
        errors="backslashreplace",  # the locale may not encode every name
        line_buffering=raw_stream.isatty(),
    )
    try:
        with redirect_stdout(stream):
            yield
        stream.flush()
    finally:
        with suppress(OSError):  # what failed to be written is still in the buffer
            stream.close()
