"""The program as a separate process: its imports, its hash seed and its memory."""

import json
import os
import re
import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mdlstudy._runtime import limits

MAIN_SCRIPT = "from mdlstudy.cli.main import main; main()"
MAIN_COMMAND = [sys.executable, "-c", MAIN_SCRIPT]
MAX_ADDRESS_SPACE_BYTES = 10**9


def limit_address_space():
    resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))


def test_results_do_not_depend_on_the_hash_seed(run_cli):
    run_cli("sample", "insurance", "--rows", 200, "--out", "rows.csv")
    arguments = ["learn", "rows.csv", "--json"]
    expected = run_cli(*arguments).json
    for hash_seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        stdout = subprocess.check_output([*MAIN_COMMAND, *arguments], env=environment)
        assert json.loads(stdout) == expected


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-c", MAIN_SCRIPT, "learn", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--max-parents" in process.stdout
    assert "numpy" not in process.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.parametrize(
    "command", ["learn huge.csv", "learn wide.csv", "sample alarm --rows 1000000000"]
)
def test_limits_are_reported_before_memory_runs_out(tmp_path, command):
    with (tmp_path / "huge.csv").open("wb") as sparse_file:
        sparse_file.truncate(limits.MAX_FILE_BYTES + 1)
    pd.DataFrame(np.eye(4, 2001, dtype=int)).to_csv(tmp_path / "wide.csv", index=False)
    process = subprocess.run(
        [*MAIN_COMMAND, *command.split()],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves address space
        preexec_fn=limit_address_space,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1
    assert re.search("^Error: .*(the limit of|at most)", process.stderr, re.MULTILINE)
