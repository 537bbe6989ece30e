"""A parallel map over threads. Callers split work independently of the thread count.

Outside `use_threads` there is one thread. Only kernels release the GIL, so only they run in
parallel.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from math import ceil
from numbers import Integral
from pathlib import Path
from typing import Any

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.progress import checkpoint, redirect_progress, scale_progress

_REPORT_SECONDS = 0.05  # between progress reports by a caller that is waiting for its workers
_CALLER_INDEX = -1  # orders an interrupt, or a listener's error, before the error of any item

_thread_count: ContextVar[int | None] = ContextVar("thread_count", default=None)


def count_cores() -> int:
    """Count the cores that this process may use."""
    core_limits = [os.process_cpu_count() or 1]
    if quota_cores := _read_cgroup_quota():
        core_limits.append(quota_cores)
    with suppress(KeyError, ValueError):  # Snakemake sets it to a job's threads
        core_limits.append(int(os.environ["OMP_NUM_THREADS"]))
    return max(min(core_limits), 1)


@cache
def _read_cgroup_quota() -> int | None:
    """Return a container's CPU quota in cores, if it has one."""
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return ceil(quota / period)
    return None


def get_thread_count() -> int:
    """Return the number of threads that `parallel_map` may use in this context."""
    return _thread_count.get() or 1


@contextmanager
def use_threads(thread_count: int | None, *, serial: bool = False) -> Iterator[None]:
    """Use `thread_count` threads in the block, or one if `serial`.

    None means the count of the enclosing block, or else one thread for each core.
    """
    if thread_count is not None and not (isinstance(thread_count, Integral) and thread_count >= 1):
        raise InputError(t"{Option('threads')} must be a positive integer; got {thread_count!r}")
    effective_count = 1 if serial else int(thread_count or _thread_count.get() or count_cores())
    with _thread_count.set(effective_count):
        yield


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Return `[function(item) for item in items]`, or raise the error of the first failed item.

    Each call reports its own progress from 0 to 1, and has one thread unless it is the only call.
    Calls must share no mutable state, such as a scorer. The progress listener is only called on the
    caller's thread.
    """
    tasks = [partial(function, item) for item in items]
    thread_count = min(get_thread_count(), len(tasks))
    if thread_count > 1:
        return _TaskGroup(tasks).run(thread_count)
    if len(tasks) == 1:
        return [tasks[0]()]
    results = []
    for index, task in enumerate(tasks):
        with scale_progress(index / len(tasks), (index + 1) / len(tasks)):
            results.append(task())
    return results


class _TaskCancelled(BaseException):
    """Ends a task, at its next checkpoint, whose result is no longer needed."""


class _TaskGroup:
    """Adds to an executor what it lacks: the progress and cancellation of running tasks."""

    def __init__(self, tasks: list[partial[Any]]) -> None:
        self._tasks = tasks
        self._pending_indices = iter(range(len(tasks)))
        self._results: list[Any] = [None] * len(tasks)
        self._fractions = [0.0] * len(tasks)
        self._errors: dict[int, BaseException] = {}  # by task index
        self._caller_id = threading.get_ident()
        self._caller_context = copy_context()

    def run(self, thread_count: int) -> list[Any]:
        """Run the tasks in order on `thread_count` threads, one of which is the caller's."""
        worker_count = thread_count - 1
        with ThreadPoolExecutor(worker_count) as executor:
            workers = []
            with self._record_errors(_CALLER_INDEX):
                for _ in range(worker_count):
                    workers.append(executor.submit(copy_context().run, self._run_pending_tasks))
                self._run_pending_tasks()
            # A further Ctrl-C must not end the wait: Python would exit under a running compiler.
            while not all(worker.done() for worker in workers):
                with self._record_errors(_CALLER_INDEX):
                    wait(workers, _REPORT_SECONDS)
                    self._report_progress()
        if self._errors:
            raise self._errors[min(self._errors)]
        return self._results

    def _run_pending_tasks(self) -> None:
        with use_threads(1):
            while not self._errors and (index := next(self._pending_indices, None)) is not None:
                with self._record_errors(index), suppress(_TaskCancelled):
                    with redirect_progress(partial(self._record_progress, index)):
                        self._results[index] = self._tasks[index]()
                    self._record_progress(index, 1.0)

    @contextmanager
    def _record_errors(self, index: int) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._errors.setdefault(index if isinstance(error, Exception) else _CALLER_INDEX, error)

    def _record_progress(self, index: int, fraction: float) -> None:
        self._fractions[index] = max(self._fractions[index], min(fraction, 1.0))
        if threading.get_ident() == self._caller_id:
            self._report_progress()
        # Earlier tasks continue, since an error of theirs would take precedence.
        if self._errors and min(self._errors.copy()) < index:
            raise _TaskCancelled

    def _report_progress(self) -> None:
        if not self._errors:
            with self._record_errors(_CALLER_INDEX):
                self._caller_context.run(checkpoint, sum(self._fractions) / len(self._fractions))
