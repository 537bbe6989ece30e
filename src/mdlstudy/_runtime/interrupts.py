"""SIGINT handling, so that no Ctrl-C is lost or ends in a traceback.

Python prints and discards an exception from a finaliser or from a C callback, and a user's function
may catch everything.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from types import FrameType

_RETRY_SECONDS = 0.01  # the delay before an interrupt that could not be raised is sent again

_received_signals: ContextVar[list[int] | None] = ContextVar("received_signals", default=None)


def raise_if_interrupted() -> None:
    """Raise KeyboardInterrupt if SIGINT arrived in `track_interrupts`, even if it was caught."""
    if _received_signals.get():
        raise KeyboardInterrupt


@contextmanager
def track_interrupts() -> Iterator[None]:
    """End the block with KeyboardInterrupt if SIGINT arrives inside it."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    can_install = is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with _install_signal_handler() if can_install else nullcontext():
        try:
            yield
        except Exception:
            raise_if_interrupted()  # a library may have converted the interrupt to this exception
            raise
        raise_if_interrupted()


@contextmanager
def _install_signal_handler() -> Iterator[None]:
    received_signals: list[int] = []
    retry_timers: list[threading.Timer] = []
    original_hook = sys.unraisablehook
    is_active = True

    def schedule_retry() -> None:
        timer = threading.Timer(_RETRY_SECONDS, _thread.interrupt_main)
        timer.start()
        retry_timers.append(timer)

    def handle_signal(signal_number: int, frame: FrameType | None) -> None:
        received_signals.append(signal_number)
        if not is_active:
            return
        if not _is_in_llvm(frame):
            raise KeyboardInterrupt
        schedule_retry()

    def handle_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            if is_active:
                schedule_retry()
        elif not received_signals:  # otherwise it is from the finaliser of a half-built object
            original_hook(unraisable)

    token = _received_signals.set(received_signals)
    try:
        sys.unraisablehook = handle_unraisable
        signal.signal(signal.SIGINT, handle_signal)
        yield
    finally:
        is_active = False
        for timer in retry_timers:
            timer.cancel()
            timer.join()
        sys.unraisablehook = original_hook
        _received_signals.reset(token)
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if received_signals:
        raise KeyboardInterrupt


def _is_in_llvm(frame: FrameType | None) -> bool:
    """LLVM would continue without the machine code that an interrupted callback was to return."""
    while frame and frame.f_globals.get("__name__") != "llvmlite.binding.executionengine":
        frame = frame.f_back
    return frame is not None
