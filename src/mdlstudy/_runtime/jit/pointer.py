"""Pointers, which let a kernel pass a value on without being compiled for its type.

The caller of `call_address` passes `Pointer.opaque`, which has one type whatever the value. The
callee is compiled for the `Pointer` itself, and reads the value with `dereference`.
"""

from typing import Any, Protocol, cast
from zlib import crc32

import numpy as np

from mdlstudy._runtime.jit import intrinsic, kernel

# Numba passes a NumPy record as a bare pointer. A scalar takes one of its words, and an array of d
# dimensions 5 + 2·d.
_RECORD_DTYPE = np.dtype([("words", np.uint64, 128)], align=True)


class _Storage(np.ndarray):
    """The memory of one record. It keeps alive the `value` whose arrays the record points to."""

    value: object


class Pointer[Value]:
    """A native copy of `value`: None, a number, an array, or a named tuple of numbers and arrays.

    The contents of arrays are shared, not copied.
    """

    def __init__(self, value: Value) -> None:
        storage = _Storage(1, _RECORD_DTYPE)
        storage.value = value
        record = storage[0]
        self.value = value
        self.opaque = cast("Pointer[Any]", record)
        # It differs between values for which a callee must be compiled separately.
        self.type_id = 0 if value is None else _copy_to_record(value, record)

    @property
    def _numba_type_(self) -> Any:
        """The type that `numba.typeof` gives this object."""
        from numba import typeof, types

        return types.CPointer(typeof(self.value))


@kernel
def _copy_to_record(value: object, record: np.void) -> int:
    """Copy `value` to `record`, and return a checksum of the name of its type."""
    type_id: int = _store(value, record)
    return type_id


@intrinsic
def _store(typing_context: Any, value: Any, record: Any) -> Any:
    from numba import int64

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        native_value, record_pointer = arguments
        native_type = context.get_data_type(value)
        assert context.get_abi_sizeof(native_type) <= record.size, f"{value} is too large"
        pointer = builder.bitcast(record_pointer, native_type.as_pointer())
        context.pack_value(builder, value, native_value, pointer)
        return context.get_constant(int64, crc32(str(value).encode()))

    return int64(value, record), generate_code


@intrinsic
def _load(typing_context: Any, pointer: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.unpack_value(builder, pointer.dtype, arguments[0])

    return pointer.dtype(pointer), generate_code


class _Dereference(Protocol):
    def __call__[Value](self, pointer: Pointer[Value], /) -> Value: ...


# Returns the value behind a pointer. Only a kernel can call it.
dereference = cast(_Dereference, _load)
