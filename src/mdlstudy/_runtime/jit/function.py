"""The description of a function that numba is to compile."""

from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any, Literal

JitKind = Literal["kernel", "intrinsic", "callback"]


class JitFunction:
    """A function that kernels may call by its unqualified name."""

    def __init__(self, function: Any, kind: JitKind, *, is_inlined: bool = False) -> None:
        self.function = function
        self.kind = kind
        self.is_inlined = is_inlined

    def iterate_globals(self) -> Iterator[tuple[str, Any]]:
        """Yield the globals that the function may read, also through a module of this package."""
        namespace = self.function.__globals__
        names = sorted(_collect_names(self.function.__code__))
        for name in names:
            if name not in namespace:
                continue
            value = namespace[name]
            yield name, value
            if isinstance(value, ModuleType) and value.__name__.startswith("mdlstudy."):
                attributes = vars(value)
                yield from (
                    (f"{name}.{key}", attributes[key]) for key in names if key in attributes
                )


def _collect_names(code: CodeType) -> set[str]:
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _collect_names(constant)
    return names
