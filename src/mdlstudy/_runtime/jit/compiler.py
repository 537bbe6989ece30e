"""The uses of numba's private interface, each with its measured gain. `pointer.py` has the rest.

benchmarks/private.py measures the gains, and tests/_runtime/test_jit.py fails if numba changes.
"""

import hashlib
import pickle
import sys
import threading
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.extending import intrinsic

from mdlstudy._runtime.interrupts import raise_if_interrupted
from mdlstudy._runtime.jit.cache import load_kernel, save_kernel
from mdlstudy._runtime.jit.function import JitFunction

_TOOLCHAIN = (sys.version, numba.__version__, np.__version__, Path(__file__).read_bytes())

_dispatchers: dict[JitFunction, Any] = {}
_dispatchers_lock = threading.Lock()  # otherwise two threads could each compile the same kernel


class _InterruptListener(event.Listener):  # type: ignore[misc]
    """Interrupts a worker thread's compilation: Python raises SIGINT only in the main thread."""

    def on_start(self, _: Any) -> None:
        if threading.current_thread() is not threading.main_thread():
            raise_if_interrupted()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:run_pass", _InterruptListener())


def get_dispatcher(jit_function: JitFunction) -> Any:
    """Return the numba dispatcher of `jit_function`, creating it and its callees' if needed."""
    with _dispatchers_lock:
        new_dispatchers: dict[JitFunction, Any] = {}
        _create_dispatcher(jit_function, new_dispatchers)
        _dispatchers.update(new_dispatchers)  # only now, so an interrupt leaves none incomplete
    return _dispatchers[jit_function]


def _create_dispatcher(jit_function: JitFunction, new_dispatchers: dict[JitFunction, Any]) -> Any:
    if existing := _dispatchers.get(jit_function) or new_dispatchers.get(jit_function):
        return existing
    function = jit_function.function
    if jit_function.kind != "kernel":
        is_callback = jit_function.kind == "callback"
        definition = _define_callback(function) if is_callback else function
        new_dispatchers[jit_function] = intrinsic(definition)
        return new_dispatchers[jit_function]
    namespace = dict(function.__globals__)
    dispatcher = numba.njit(
        FunctionType(function.__code__, namespace),
        _nrt=False,  # no allocator, so no reference counts: local search is 1.5 times as fast
        error_model="numpy",
        no_cfunc_wrapper=True,
        nogil=True,
        forceinline=jit_function.is_inlined,
    )
    dispatcher._cache = _KernelCache(jit_function)
    new_dispatchers[jit_function] = dispatcher
    for name, value in jit_function.iterate_globals():
        if isinstance(value, JitFunction):
            namespace[name] = _create_dispatcher(value, new_dispatchers)
    return dispatcher


class _KernelCache:
    """Replaces numba's cache, which can return a stale kernel.

    Numba's cache misses an edit to a callee in another file, and numbers its files without a lock.
    Before a lookup it also imports the whole compiler and SciPy's BLAS, and compiles the allocator
    that no kernel here uses. So a small `learn` takes 1.6 times as long with it.
    """

    def __init__(self, jit_function: JitFunction) -> None:
        self._jit_function = jit_function

    def load_overload(self, signature: Any, context: Any) -> Any:
        if content := load_kernel(self._compute_key(signature, context.codegen())):
            return CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        assert not compiled.library.has_dynamic_globals, "cannot cache dynamic globals"
        assert "@NRT_" not in compiled.library.get_llvm_str(), "cannot cache calls to the NRT"
        save_kernel(self._compute_key(signature, compiled.codegen), dumps(compiled._reduce()))

    def _compute_key(self, signature: Any, codegen: Any) -> str:
        """Hash the bytecode of the call graph, so that neither a comment nor an mtime matters."""
        call_graph = [self._jit_function]
        key_parts = [*map(_describe_type, signature), codegen.magic_tuple()]
        for jit_function in call_graph:  # grows as callees are found
            key_parts += [jit_function.function.__module__, jit_function.is_inlined]
            key_parts += _iterate_bytecode(jit_function.function.__code__)
            if jit_function.kind != "kernel":
                continue
            for name, value in jit_function.iterate_globals():
                key_parts += [name, _describe_global(value)]
                if isinstance(value, JitFunction) and value not in call_graph:
                    call_graph.append(value)
        digest = hashlib.sha256(repr((_TOOLCHAIN, key_parts)).encode()).hexdigest()
        return f"{self._jit_function.function.__name__}-{digest[:32]}"


def _iterate_bytecode(code: CodeType) -> Iterator[Any]:
    yield from (code.co_name, code.co_code, code.co_names, code.co_varnames)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_bytecode(constant)
        else:
            yield constant


def _describe_global(value: Any) -> Any:
    """Return the part of a global's `value` that numba compiles in."""
    if isinstance(value, int | float | str | tuple | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return value.dtype, value.tolist()
    if isinstance(value, type) and issubclass(value, Enum):
        return list(value)
    return [getattr(value, name, None) for name in ("__module__", "__name__", "_fields")]


def _describe_type(numba_type: Any) -> Any:
    """Return the name of `numba_type`, with the field names that a named tuple's name omits."""
    if isinstance(numba_type, numba.types.BaseNamedTuple):
        return _describe_global(numba_type.instance_class), [*map(_describe_type, numba_type)]
    if isinstance(numba_type, numba.types.CPointer):
        return "pointer", _describe_type(numba_type.dtype)
    return str(numba_type)


# Calling by address needs numba's calling convention. Numba compiles a callee again inside each of
# its callers, so without this every search would be compiled for every criterion: 25 s, not 0.9 s.


def compile_to_address(jit_function: JitFunction, example_arguments: tuple[Any, ...]) -> int:
    """Compile a kernel that returns a float for these argument types, and return its address."""
    dispatcher = get_dispatcher(jit_function)
    signature = tuple(map(numba.typeof, example_arguments))
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature]
    assert compiled.signature.return_type == numba.float64, f"{dispatcher} must return a float"
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def generate_indirect_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Generate the LLVM instructions of `intrinsics.call_address`."""
    address, argument_tuple = arguments
    types = tuple(signature.args[1])
    values = [builder.extract_value(argument_tuple, index) for index in range(len(types))]
    convention = context.call_conv
    pointer_type = convention.get_function_type(numba.float64, types).as_pointer()
    function = builder.inttoptr(address, pointer_type)
    status, result = convention.call_function(builder, function, numba.float64, types, values)
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return result


def _define_callback(function: Any) -> Any:
    """Define an intrinsic that imports `function` by name, calls it, and propagates its exception.

    A ctypes callback would print the exception and continue. Numba's `objmode` propagates it, but
    compiles its block again in every process, which takes 35 ms.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python_api = context.get_python_api(builder)
        gil_state = python_api.gil_ensure()

        def return_if_null(pointer: Any) -> Any:
            with builder.if_then(builder.icmp_unsigned("==", pointer, pointer.type(None)), False):
                python_api.gil_release(gil_state)
                context.call_conv.return_exc(builder)
            return pointer

        module_name = context.insert_const_string(builder.module, function.__module__)
        module = return_if_null(python_api.import_module(module_name))
        boxed_argument = return_if_null(python_api.float_from_double(arguments[0]))
        boxed_result = python_api.call_method(module, function.__name__, (boxed_argument,))
        python_api.decref(boxed_argument)
        python_api.decref(module)
        result = python_api.float_as_double(return_if_null(boxed_result))
        python_api.decref(boxed_result)
        python_api.gil_release(gil_state)
        return result

    return lambda typing_context, argument: (numba.float64(numba.float64), generate_code)
