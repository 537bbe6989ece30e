"""Reproducible gzip files."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def open_gzip_writer(path: Path) -> Iterator[gzip.GzipFile]:
    """Open `path` with no name or time in its header, so equal contents give equal files."""
    with (
        path.open("wb") as file,
        gzip.GzipFile(filename="", mode="wb", compresslevel=1, fileobj=file, mtime=0) as stream,
    ):
        yield stream
