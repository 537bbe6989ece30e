"""Hooks that detect lookups by the user's code: missing files, directory listings and modules.

A result depends on these as much as on the files that were read.
"""

import os
import sys
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

from mdlstudy._runtime.installation import is_user_path

type PathCallback = Callable[[str], None]

# The modules that access the file system on behalf of their caller.
_PATH_MODULES = frozenset({"genericpath", "glob", "os", "pathlib", "posixpath"})
_IMPORT_MODULES = _PATH_MODULES | {"importlib"}


def install_lookup_hooks(on_lookup: PathCallback) -> None:
    """Call `on_lookup` with the absolute path of every later lookup by the user's code."""
    # These two raise no audit event.
    os.stat = _wrap_stat(os.stat, on_lookup)
    os.lstat = _wrap_stat(os.lstat, on_lookup)
    _watch_directory_listings(on_lookup)
    _watch_imports(on_lookup)


def _wrap_stat(stat: Callable[..., os.stat_result], on_lookup: PathCallback) -> Any:
    @wraps(stat)
    def stat_and_report(path: Any, **options: Any) -> os.stat_result:
        try:
            return stat(path, **options)
        except FileNotFoundError:
            _report_user_lookup(path, on_lookup)
            raise

    for functions in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if stat in functions:
            functions.add(stat_and_report)
    return stat_and_report


def _watch_directory_listings(on_lookup: PathCallback) -> None:
    def handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("os.listdir", "os.scandir"):
            _report_user_lookup(arguments[0], on_lookup)

    sys.addaudithook(handle_audit_event)


def _watch_imports(on_lookup: PathCallback) -> None:
    """Report each file that would shadow an imported module, or supply a missing one.

    Only a finder sees a failed `importlib.import_module`, which raises no audit event and leaves no
    entry in `sys.modules`. This one always returns None, so it does not affect imports.
    """

    def find_spec(name: str, search_path: Sequence[str] | None, target: object = None) -> None:
        if not _is_called_by_user(_IMPORT_MODULES):
            return
        for directory in search_path or sys.path:
            module_path = Path(directory).absolute() / name.rpartition(".")[2]
            for candidate_path in (f"{module_path}/__init__.py", f"{module_path}.py"):
                if os.access(candidate_path, os.F_OK):
                    return
                on_lookup(candidate_path)

    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))


def _report_user_lookup(path: Any, on_lookup: PathCallback) -> None:
    is_descriptor = isinstance(path, int)
    if not is_descriptor and _is_called_by_user(_PATH_MODULES):
        on_lookup(os.path.abspath(os.fsdecode(path or ".")))  # noqa: PTH100 - keeps symlinks


def _is_called_by_user(skipped_modules: Collection[str]) -> bool:
    """Test whether the nearest caller outside this module and `skipped_modules` is user code.

    Libraries and the import system also search directories, which does not affect a result.
    """
    frame: FrameType | None = sys._getframe()
    while frame and (
        frame.f_globals is globals()
        or frame.f_globals.get("__name__", "").partition(".")[0] in skipped_modules
    ):
        frame = frame.f_back
    if frame is None:
        return False
    filename = frame.f_code.co_filename
    return not filename.startswith("<") and is_user_path(filename)
