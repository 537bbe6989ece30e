"""A user's function, given as a callable or named as `FILE.py:FUNCTION`."""

import importlib
import inspect
import runpy
import traceback
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.installation import is_user_path
from mdlstudy._runtime.scopes import DirectoryScope, ImportScope
from mdlstudy._runtime.specification import format_specification, parse_literal


class _LoadedFunction(NamedTuple):
    function: Callable[..., Any]
    scope: DirectoryScope


@dataclass(frozen=True)
class UserFunction:
    """A script runs when its function is first needed, so each API call sees its current text."""

    source: str | Callable[..., Any]
    options: tuple[tuple[str, str], ...] = ()  # keywords, with the text of each value

    def __post_init__(self) -> None:
        if self.script_path and not self.script_path.is_file():
            raise InputError(f"there is no file {self.script_path}")
        for key, text in self.options:
            if not (key.isidentifier() and text):
                raise InputError(f"write the option {key!r} as name=value")

    def __str__(self) -> str:
        return format_specification(self.name, dict(self.options))

    @property
    def name(self) -> str:
        """The specification without its options."""
        return self.source if isinstance(self.source, str) else _format_callable(self.source)

    @property
    def script_path(self) -> Path | None:
        """The file that defines the function, if `source` names one."""
        return Path(self.source.rpartition(":")[0]) if isinstance(self.source, str) else None

    @cached_property
    def _loaded(self) -> _LoadedFunction:
        if not isinstance(self.source, str):
            return _LoadedFunction(self.source, DirectoryScope())
        script, _, function_name = self.source.rpartition(":")
        absolute_path = Path(script).absolute()
        scope = ImportScope(str(absolute_path.parent))
        importlib.invalidate_caches()
        try:
            namespace = scope.call(runpy.run_path, str(absolute_path))
        except (Exception, SystemExit) as error:
            raise InputError(f"its file raised {self.format_error(error)}") from None
        functions = {name: value for name, value in namespace.items() if callable(value)}
        if function_name not in functions:
            raise create_unknown_name_error(f"function in {script}", function_name, functions)
        return _LoadedFunction(functions[function_name], scope)

    @cached_property
    def _parsed_options(self) -> dict[str, Any]:
        return {key: parse_literal(text) for key, text in self.options}

    @cached_property
    def _signature(self) -> inspect.Signature:
        function = self._loaded.function  # outside `try`, since an InputError is a ValueError
        try:
            return inspect.signature(function)
        except ValueError, TypeError:  # a compiled function may have no signature
            return inspect.signature(lambda argument, **options: None)

    def _merge_keywords(self, optional_keywords: dict[str, Any]) -> dict[str, Any]:
        parameters = self._signature.parameters
        accepted = {key: value for key, value in optional_keywords.items() if key in parameters}
        return accepted | self._parsed_options

    def check_signature(self, *optional_keywords: str) -> None:
        """Run the script, and reject options that the function does not accept."""
        keywords = self._merge_keywords(dict.fromkeys(optional_keywords))
        try:
            self._signature.bind(None, **keywords)
        except TypeError as error:
            raise InputError(f"its function does not accept these arguments: {error}") from None

    def call(self, argument: Any, **optional_keywords: Any) -> Any:
        """Call the function with its options, and with the `optional_keywords` that it declares.

        Its working directory and its script's imports apply only during the call.
        """
        function, scope = self._loaded
        if self.options or optional_keywords:
            function = partial(function, **self._merge_keywords(optional_keywords))
        return scope.call(function, argument)

    def format_error(self, error: BaseException) -> str:
        """Format `error` on one line, with the innermost traceback line in the user's code."""
        code = getattr(self.source, "__code__", None)
        script = self.script_path and str(self.script_path.absolute())
        source_filename = code.co_filename if code else script
        location = ""
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename == source_filename:
                location = f" (line {frame.lineno})"
            elif Path(frame.filename).is_absolute() and is_user_path(frame.filename):
                location = f" (line {frame.lineno} of {frame.filename})"
        return f"{type(error).__name__}: {error}{location}"


def contains_user_code(*components: object) -> bool:
    """Test whether any learner or criterion is a `UserFunction`, or has one in a nested field."""
    for component in components:
        if isinstance(component, UserFunction):
            return True
        if is_dataclass(component):
            field_values = (getattr(component, field.name) for field in fields(component))
            if contains_user_code(*field_values):
                return True
    return False


def _format_callable(function: Callable[..., Any]) -> str:
    if not isinstance(function, partial):
        return getattr(function, "__name__", type(function).__name__)
    arguments = [repr(argument) for argument in function.args]
    arguments += [f"{key}={value!r}" for key, value in function.keywords.items()]
    return f"{_format_callable(function.func)}({', '.join(arguments)})"
