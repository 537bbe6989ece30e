"""Progress reports, which are also the points at which long computations can be interrupted.

Python handles SIGINT only while it runs Python code, so a long kernel calls `checkpoint` many times
a second. An exception raised there ends the kernel.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from mdlstudy._runtime.interrupts import raise_if_interrupted, track_interrupts
from mdlstudy._runtime.jit import callback, kernel

ProgressCallback = Callable[[float], None]  # receives the completed fraction

_CHECKPOINT_INTERVAL = (1 << 21) - 1  # steps of a few nanoseconds; also used as a bit mask

_listener: ContextVar[ProgressCallback | None] = ContextVar("listener", default=None)


@callback
def checkpoint(fraction: float) -> float:
    """Raise a pending interrupt, and report that `fraction` of the current block is complete."""
    raise_if_interrupted()
    if listener := _listener.get():
        listener(fraction)
    return fraction


@kernel
def poll_interrupt(step_index: int) -> None:
    """Call `checkpoint` every few million steps of a loop whose steps take nanoseconds."""
    if step_index & _CHECKPOINT_INTERVAL == _CHECKPOINT_INTERVAL:
        checkpoint(0.0)


@kernel
def record_work(pending_steps: int, step_count: int) -> int:
    """Add `step_count` to `pending_steps` and return the sum, or call `checkpoint` and return 0."""
    if pending_steps + step_count < _CHECKPOINT_INTERVAL:
        return pending_steps + step_count
    checkpoint(0.0)
    return 0


@contextmanager
def report_progress(listener: ProgressCallback | None) -> Iterator[None]:
    """Call `listener` with strictly increasing fractions, and track interrupts in the block."""
    max_fraction = 0.0

    def forward_increase(fraction: float) -> None:
        nonlocal max_fraction
        if listener and fraction > max_fraction:
            max_fraction = min(fraction, 1.0)
            listener(max_fraction)

    with redirect_progress(forward_increase if listener else None), track_interrupts():
        yield


@contextmanager
def redirect_progress(listener: ProgressCallback | None) -> Iterator[None]:
    """Send every report in the block to `listener` alone."""
    with _listener.set(listener):
        yield


def transform_progress(transform: Callable[[float], float]) -> AbstractContextManager[None]:
    """Report `transform(x)` for each report of x in the block."""
    outer_listener = _listener.get()
    if outer_listener is None:
        return redirect_progress(None)
    return redirect_progress(lambda fraction: outer_listener(transform(fraction)))


def scale_progress(start: float, stop: float) -> AbstractContextManager[None]:
    """Map the block's progress from [0, 1] to [`start`, `stop`]."""
    return transform_progress(lambda fraction: start + (stop - start) * min(fraction, 1.0))


def suppress_progress() -> AbstractContextManager[None]:
    """Report no advance for the block. Its checkpoints can still interrupt or cancel it."""
    return transform_progress(lambda _: 0.0)
