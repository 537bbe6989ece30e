"""Atomic file writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".partial-"


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    temporary_path = create_partial_path(path)
    try:
        yield temporary_path
        sync_file(temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def create_partial_path(path: Path) -> Path:
    """Create a random name beside `path`, for its contents while they are incomplete."""
    return path.with_name(f"{PARTIAL_PREFIX}{os.urandom(4).hex()}-{path.name}")


def sync_file(path: Path) -> None:
    """Flush `path` to storage. A network file system may report a full disk only here."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
