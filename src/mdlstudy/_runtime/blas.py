"""A limit of one thread on BLAS, for code that makes many small matrix products.

BLAS's own threads would compete with ours, and their number could change the order of a sum.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """The limit is global, so the first block to enter sets it and the last to leave lifts it."""

    def __init__(self) -> None:
        self._controller = ThreadpoolController()
        self._lock = threading.Lock()
        self._block_count = 0
        self._exit_stack = ExitStack()

    def acquire(self) -> None:
        with self._lock:
            if not self._block_count:
                self._exit_stack.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._block_count += 1

    def release(self) -> None:
        with self._lock:
            self._block_count -= 1
            if not self._block_count:
                self._exit_stack.close()


_limit = _SharedLimit()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Give BLAS one thread in the block, or in a decorated function."""
    _limit.acquire()
    try:
        yield
    finally:
        _limit.release()
