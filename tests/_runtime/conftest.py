"""Fixtures for the tests that send signals."""

import signal

import pytest


@pytest.fixture
def default_sigint_handler():
    """A background job starts with SIGINT ignored. Children inherit that, but not a handler."""
    original_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, original_handler)
