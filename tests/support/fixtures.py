"""Fixtures for every test directory. tests/conftest.py loads this module as a plugin.

They import the package only when they run, after conftest.py has set the environment.
"""

import json
import sys
from typing import NamedTuple

import pytest


class CliResult(NamedTuple):
    """The outcome of one `mdlstudy` command."""

    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        """The standard output of a successful command, parsed as strict JSON."""
        assert self.exit_code == 0, self.stderr
        return json.loads(self.stdout, parse_constant=pytest.fail)


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """An empty directory, which is the working directory during the test."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run_cli(working_directory, monkeypatch, capsys):
    """A function that runs `mdlstudy` with its arguments, in this process."""
    from mdlstudy.cli.main import main

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["mdlstudy", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        captured = capsys.readouterr()
        return CliResult(exit_info.value.code, captured.out, captured.err)

    return run_command


@pytest.fixture(scope="module")
def read_content(tmp_path_factory):
    """A function that writes text or bytes to a file, and reads that with `read_data`."""
    from support.reading import read_data

    path = tmp_path_factory.mktemp("reading") / "table.csv"

    def write_and_read(content, schema=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, options, schema=schema)

    return write_and_read
