"""Errors in writing to standard output."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = shlex.quote(str(Path(sys.executable).parent / "mdlstudy"))


def run_in_shell(arguments):
    return subprocess.run(f"{PROGRAM} {arguments}", shell=True, capture_output=True, text=True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--help >/dev/full", "No space left on device"),
        ("sample asia --rows 5 >/dev/full", "No space left on device"),
        ("--help >&-", "Bad file descriptor"),
    ],
)
def test_write_error_names_standard_output(arguments, reason):
    result = run_in_shell(arguments)
    assert result.returncode == 1
    assert result.stderr == f"Error: standard output: {reason}\n"


def test_closed_pipe_is_not_reported():
    result = run_in_shell("sample asia --rows 50000 | head -1")
    assert result.stdout.startswith("asia,")
    assert result.stderr == ""
