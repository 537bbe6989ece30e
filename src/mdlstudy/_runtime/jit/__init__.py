"""Decorators for functions that numba compiles. Numba is imported on the first call of one.

So a module of kernels imports instantly, to read its names and options.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, cast

import numpy as np

from mdlstudy._runtime.jit.function import JitFunction, JitKind

# Casts any integer to a signed 64-bit one. Numba compiles a kernel again for each integer type that
# it is passed, and for each literal.
as_int64 = cast(Callable[[Any], int], np.int64)


class _LazyDispatcher(JitFunction):
    """A `JitFunction` that Python can call. The first call compiles it."""

    def __init__(self, function: Any, kind: JitKind, *, is_inlined: bool = False) -> None:
        super().__init__(function, kind, is_inlined=is_inlined)
        update_wrapper(self, function)
        self.address = 0

    @cached_property
    def _implementation(self) -> Callable[..., Any]:
        if self.kind == "callback":
            return self.function
        from mdlstudy._runtime.jit.compiler import get_dispatcher

        return get_dispatcher(self)

    def __call__(self, *arguments: Any) -> Any:
        return self._implementation(*arguments)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use. It cannot allocate: callers pass in every array.

    Division follows NumPy, and sums keep their order, so results are reproducible to the last bit.
    A long-running kernel must call `progress.checkpoint`, or it cannot be interrupted.
    """
    return cast(Function, _LazyDispatcher(function, "kernel"))


def inlined_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Declare a kernel that is inlined, because passing its arrays would dominate its cost."""
    return cast(Function, _LazyDispatcher(function, "kernel", is_inlined=True))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Declare a lazy `numba.extending.intrinsic`."""
    return _LazyDispatcher(function, "intrinsic")


def callback(function: Callable[[float], float]) -> Callable[[float], float]:
    """Let kernels call a Python function. Its exceptions propagate to the kernel's caller."""
    return _LazyDispatcher(function, "callback")


def get_kernel_address(function: Callable[..., float], *example_arguments: Any) -> int:
    """Return a kernel's address for `call_address`. Its arguments must always have these types."""
    dispatcher = cast(_LazyDispatcher, function)
    if not dispatcher.address:
        from mdlstudy._runtime.jit.compiler import compile_to_address

        dispatcher.address = compile_to_address(dispatcher, example_arguments)
    return dispatcher.address
