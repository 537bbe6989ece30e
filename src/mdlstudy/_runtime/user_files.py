"""Atomic writes to a path that the user chose, which may be a symlink or a private file."""

import errno
import os
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from mdlstudy._runtime.atomic import create_partial_path, sync_file
from mdlstudy._runtime.errors import InputError

_TERMINATION_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_STORAGE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # a failed write names no file

_partial_paths: set[Path] = set()  # of the writes in progress


@contextmanager
def write_user_file(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds.

    A symlink is followed, and a replaced file keeps its permissions. Without `overwrite`, a file
    that exists when the block ends is a FileExistsError.
    """
    destination = path.resolve()
    if destination.exists() and not destination.is_file():
        raise InputError(f"{path} is not a regular file: choose another name")
    temporary_path = create_partial_path(destination.with_name(path.name))
    with _report_errors_as(path, temporary_path), _delete_afterwards(temporary_path):
        # The new contents of a private file must not be readable while they are written.
        temporary_path.touch(0o600 if destination.exists() else 0o666, exist_ok=False)
        yield temporary_path
        sync_file(temporary_path)
        if not overwrite:
            path.touch(exist_ok=False)  # succeeds for only one of two concurrent writers
        elif destination.exists():
            _copy_permissions(destination, temporary_path)
        temporary_path.replace(destination)


def _copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the mode of `source`, and its owner and group where that is permitted."""
    status = source.stat()
    with suppress(OSError):
        os.chown(target, -1, status.st_gid)
        os.chown(target, status.st_uid, -1)
    mode = stat.S_IMODE(status.st_mode)
    if target.stat().st_gid != status.st_gid:
        mode &= ~stat.S_IRWXG  # these permissions were granted to another group
    with suppress(PermissionError):  # a file system without modes, such as FAT
        target.chmod(mode)


@contextmanager
def _report_errors_as(path: Path, temporary_path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_unnamed = error.filename is None and error.errno in _STORAGE_ERRORS
        if is_unnamed or str(error.filename) == str(temporary_path):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


@contextmanager
def _delete_afterwards(temporary_path: Path) -> Iterator[None]:
    """Delete `temporary_path` when the block ends, or when a signal terminates the process."""
    signals = []
    if threading.current_thread() is threading.main_thread():
        signals = [
            number for number in _TERMINATION_SIGNALS if signal.getsignal(number) is signal.SIG_DFL
        ]
    _partial_paths.add(temporary_path)
    try:
        for number in signals:
            signal.signal(number, _handle_termination)
        yield
    finally:
        with suppress(OSError):  # it may never have been created
            temporary_path.unlink()
        _partial_paths.remove(temporary_path)
        for number in signals:
            signal.signal(number, signal.SIG_DFL)


def _handle_termination(signal_number: int, frame: FrameType | None) -> None:
    for partial_path in _partial_paths.copy():
        with suppress(OSError):
            partial_path.unlink()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
