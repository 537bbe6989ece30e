"""Machine operations for kernels that Python cannot express."""

from typing import Any

from mdlstudy._runtime.jit import intrinsic


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """Count the set bits of `word`."""
    from numba import int64

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return int64(word), generate_code


@intrinsic
def count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    """Return the index of the lowest set bit of a non-zero `word`."""
    from numba import boolean, int64

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, True))

    return int64(word), generate_code


@intrinsic
def call_address(typing_context: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel at `address`, with a tuple of the types given to `get_kernel_address`."""
    from numba import float64, int64

    from mdlstudy._runtime.jit.compiler import generate_indirect_call

    return float64(int64, arguments), generate_indirect_call
