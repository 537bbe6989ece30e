"""The recorder of what a job loads: this package's code, the user's code and data, and libraries.

Python raises an audit event for each file that it opens (PEP 578). Files that a C library or a
child process opens are not detected.
"""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.installation import PACKAGE_DIRECTORY, get_library_directories, is_user_path
from mdlstudy.study.execution.digests import (
    NO_DIGEST,
    from_portable_path,
    is_unchanged,
    snapshot_file,
    to_portable_path,
)
from mdlstudy.study.execution.job_record import save_job_record
from mdlstudy.study.execution.libraries import find_libraries
from mdlstudy.study.execution.lookups import install_lookup_hooks
from mdlstudy.study.execution.state import INITIAL_DIGESTS_PATH, STATE_DIRECTORY

_SYSTEM_PREFIXES = ("/dev/", "/etc/", "/proc/", "/sys/")
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


class DependencyRecorder:
    """The dependencies of this process so far. All paths are absolute."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}  # of each file, when it was first opened
        self._written_paths: set[str] = set()
        self._mutable_paths: set[str] = set()  # which the job itself may create or update
        self._temporary_directories: set[Path] = set()  # which the job itself created
        self._library_modules: set[str] = set()  # top-level names
        self._records_data_files = False
        self._ignored_prefixes: tuple[str, ...] = ()

    def start(self) -> None:
        """Record the package's modules that are already imported, and all code loaded later."""
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "mdlstudy":
                self._record_file(str(module.__file__))
        # The package read its export list on import, before a hook could see that.
        self._record_file(str(PACKAGE_DIRECTORY / "__init__.pyi"))
        sys.addaudithook(self._handle_audit_event)

    def watch_data_files(self, ignored_paths: Iterable[Path]) -> None:
        """Also record data files and lookups, except at or below `ignored_paths`."""
        ignored_prefixes = (f"{path.absolute()}/" for path in (STATE_DIRECTORY, *ignored_paths))
        self._ignored_prefixes = (*_SYSTEM_PREFIXES, *ignored_prefixes)
        self._records_data_files = True
        install_lookup_hooks(self._record_lookup)

    def save(self, code_hash: str, output_sizes: dict[str, int]) -> None:
        """Save the record of the job that ran with `code_hash`, unless a file changed under it."""
        self._records_data_files = False
        file_digests = {}
        for path, digest in list(self._digests.items()):
            if path not in self._written_paths:
                file_digests[to_portable_path(Path(path))] = digest
        mutable_paths = {to_portable_path(Path(path)) for path in self._mutable_paths}
        _check_unchanged_during_run(
            {path: digest for path, digest in file_digests.items() if path not in mutable_paths}
        )
        library_names = find_libraries(self._library_modules.copy())
        save_job_record(code_hash, file_digests, library_names, output_sizes)

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "tempfile.mkdtemp":
            directory = Path(os.fsdecode(arguments[0]))
            self._temporary_directories.add(directory.resolve())
        if event != "open":
            return
        file, _, flags = arguments
        if isinstance(file, int):  # a descriptor
            return
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100 - keeps symlinks
        if flags & _WRITE_FLAGS:
            self._written_paths.add(path)
        elif flags & os.O_RDWR:  # the default of np.memmap
            self._record_lookup(path)
        elif is_user_path(path) or path.startswith(f"{PACKAGE_DIRECTORY}/"):
            self._record_if_relevant(path)
        else:
            self._record_library_file(path)

    def _record_lookup(self, path: str) -> None:
        if path not in self._digests and is_user_path(path):
            self._mutable_paths.add(path)
            self._record_if_relevant(path)

    def _record_if_relevant(self, path: str) -> None:
        if path.endswith(".pyc"):
            with suppress(ValueError):  # bytecode outside __pycache__ has no source
                source_path = source_from_cache(path)
                self._record_file(source_path)
                _delete_stale_bytecode(Path(path), Path(source_path))
        elif path.endswith(".py") or self._is_watched_data_file(path):
            self._record_file(path)

    def _is_watched_data_file(self, path: str) -> bool:
        return self._records_data_files and not f"{path}/".startswith(self._ignored_prefixes)

    def _is_temporary(self, path: Path) -> bool:
        return not self._temporary_directories.isdisjoint([path, *path.parents])

    def _record_file(self, path: str) -> None:
        if self._temporary_directories:
            real_path = Path(path).resolve()
            if self._is_temporary(real_path):
                return
            if self._is_temporary(Path(path).parent.resolve()):
                path = str(real_path)  # the target of a temporary symlink
        if path not in self._digests:
            self._digests[path] = NO_DIGEST  # hashing opens the file, which would recurse
            self._digests[path] = snapshot_file(Path(path))

    def _record_library_file(self, path: str) -> None:
        directory = next(filter(path.startswith, get_library_directories()), None)
        if directory is None:  # the standard library
            return
        top_level_entry = (
            path.removeprefix(directory).removeprefix("__pycache__/").partition("/")[0]
        )
        if not top_level_entry.endswith("-info"):  # reading metadata does not load a library
            self._library_modules.add(top_level_entry.partition(".")[0])


def _delete_stale_bytecode(bytecode_path: Path, source_path: Path) -> None:
    """Delete bytecode that Python would trust after an edit that keeps the size and the mtime."""
    with suppress(OSError):
        if source_path.stat().st_ctime_ns >= bytecode_path.stat().st_mtime_ns:
            bytecode_path.unlink()


def _check_unchanged_during_run(loaded_digests: dict[str, str]) -> None:
    """Reject a changed file, since one table must not join parts that different code made."""
    initial_digests = {}
    if INITIAL_DIGESTS_PATH.exists():
        initial_digests = json.loads(INITIAL_DIGESTS_PATH.read_text())
    for portable_path, loaded_digest in loaded_digests.items():
        earlier_digests = {loaded_digest, initial_digests.get(portable_path, loaded_digest)}
        if not all(is_unchanged(portable_path, digest) for digest in earlier_digests):
            path = from_portable_path(portable_path)
            raise InputError(f"{path} changed during this run: run again")


RECORDER = DependencyRecorder()  # an audit hook cannot be removed, so a process has one recorder
