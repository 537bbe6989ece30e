"""Scopes that confine the process-wide side effects of a user's code to its own calls."""

import os
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from mdlstudy._runtime.installation import is_user_path

_IMPORT_LOCK = threading.RLock()  # all threads share `sys.path` and `sys.modules`


class DirectoryScope:
    """Keeps one working directory for the user's code, and another for its caller."""

    def __init__(self) -> None:
        self._user_directory: str | None = None

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Return `function(argument)`, evaluated in this scope."""
        caller_directory = _get_working_directory()
        try:
            if self._user_directory:
                os.chdir(self._user_directory)
            return function(argument)
        finally:
            final_directory = _get_working_directory()
            has_changed = final_directory != caller_directory
            self._user_directory = final_directory if has_changed else None
            if caller_directory and has_changed:
                os.chdir(caller_directory)


def _get_working_directory() -> str | None:
    try:
        return os.getcwd()  # noqa: PTH109 - creating a Path takes longer than a simple criterion
    except FileNotFoundError:  # it has been deleted
        return None


class ImportScope(DirectoryScope):
    """Lets a script import the modules beside it, and not stale ones or another script's."""

    def __init__(self, script_directory: str) -> None:
        super().__init__()
        self._search_path = [script_directory, *sys.path]
        self._user_modules: dict[str, ModuleType] = {}

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        with _IMPORT_LOCK:
            modules = sys.modules
            caller_search_path = sys.path
            caller_bytecode_setting = sys.dont_write_bytecode
            shadowed = {name: modules[name] for name in self._user_modules if name in modules}
            modules.update(self._user_modules)
            initial_count = len(modules)
            try:
                sys.path = self._search_path
                # Python would trust stale bytecode after an edit that keeps the size and mtime.
                sys.dont_write_bytecode = True
                return super().call(function, argument)
            finally:
                if len(modules) > initial_count:  # a dict is ordered, so new modules come last
                    for name, module in list(modules.items())[initial_count:]:
                        if _is_user_module(module):
                            self._user_modules[name] = module
                self._search_path = sys.path
                sys.path = caller_search_path
                sys.dont_write_bytecode = caller_bytecode_setting
                for name in self._user_modules:
                    modules.pop(name, None)
                modules.update(shadowed)


def _is_user_module(module: object) -> bool:
    namespace = getattr(module, "__dict__", {})  # any other attribute would load a lazy module
    filename = namespace.get("__file__")
    # A namespace package has directories and no file.
    paths = [filename] if filename else list(namespace.get("__path__") or ())
    return bool(paths) and all(map(is_user_path, paths))
