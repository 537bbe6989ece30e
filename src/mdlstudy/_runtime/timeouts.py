"""A limit on the wall time of a block, by SIGALRM. It works only in the main thread."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from mdlstudy._runtime.errors import InputError

_REPEAT_SECONDS = 1.0  # the alarm repeats, in case the block catches its exception


class TimeLimitError(InputError):
    """An `InputError` for a user's learner that ran past its timeout."""


class _Alarm(BaseException):
    """The exception that interrupts the block. `except Exception` does not catch it."""


@contextmanager
def enforce_timeout(seconds: float) -> Iterator[None]:
    """End the block with `TimeLimitError` after `seconds`, whatever it makes of the interrupt."""
    has_expired = False

    def handle_signal(signal_number: int, frame: FrameType | None) -> None:
        nonlocal has_expired
        has_expired = True
        raise _Alarm

    original_handler = signal.signal(signal.SIGALRM, handle_signal)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except Exception, _Alarm:
        if not has_expired:
            raise
    finally:
        signal.signal(signal.SIGALRM, original_handler)
    if has_expired:
        raise TimeLimitError(f"ran past its timeout of {seconds:g} seconds")
