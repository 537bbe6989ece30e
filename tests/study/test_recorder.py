"""A job's code hash changes with exactly the files that a user's function loads or looks up."""

import json
import sys

import pytest

from support.run_directory import RunDirectory

STEP_SCRIPT = """
from mdlstudy.study.execution.recorder import RECORDER
RECORDER.start()
from mdlstudy._runtime.user_code import UserFunction
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step

def main(value_path: OutputPath):
    value_path.write_text(str(UserFunction("mine.py:compute_value").call(None)))

run_step(main, reads_user_files=True)
"""
HASH_SCRIPT = """
from mdlstudy.study.planning.code_hash import compute_code_hash
print(compute_code_hash("job"), end="")
"""
USER_SCRIPT_TEMPLATE = """
import glob, importlib, mmap, pathlib, subprocess, sys, tempfile
sys.path.append("../elsewhere")

def import_optional(import_function, name):
    try:
        return import_function(name).VALUE
    except ImportError:
        return 0

def read_mapped(name):
    with open(name, "r+b") as file:
        return int(mmap.mmap(file.fileno(), 0)[:])

def read_through_temporary_directory(program, name):
    with tempfile.TemporaryDirectory() as directory:
        path = pathlib.Path(directory, "nested", "value")
        path.parent.mkdir()
        subprocess.run([*program, pathlib.Path(name).absolute(), path], check=True)
        return int(path.read_text())

def compute_value(_):
    with open("calls.log", "a") as log:
        log.write("called")
    return {expression}
"""
USER_FILES = {
    "helper.py": "VALUE = 1",
    "../elsewhere/far.py": "VALUE = 1",
    "number.txt": "1",
    "parts/a.txt": "",
}
INITIAL_HASH = "job@first"
RECORD_PATH = ".snakemake/mdlstudy/records/job.json"


class JobDirectory(RunDirectory):
    """A directory with one job, which evaluates `expression` in a user's function."""

    def __init__(self, parent_path, expression):
        super().__init__(parent_path / "run")
        for name, text in USER_FILES.items():
            self.write_file(name, text)
        self.write_file("mine.py", USER_SCRIPT_TEMPLATE.format(expression=expression))

    def write_file(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def compute_code_hash(self):
        return self.run_command(sys.executable, "-P", "-c", HASH_SCRIPT)

    def run_job(self, code_hash=INITIAL_HASH):
        arguments = ["--value-path=value", f"--code-hash={code_hash}"]
        self.run_command(sys.executable, "-P", "-c", STEP_SCRIPT, *arguments)
        return int(self.read_text("value"))


@pytest.mark.parametrize(
    ("expression", "changed_file", "new_text"),
    [
        ("__import__('helper').VALUE", "helper.py", "VALUE = 2"),
        ("__import__('helper').VALUE", "helper/__init__.py", "VALUE = 2"),
        ("importlib.import_module('far').VALUE", "../elsewhere/far.py", "VALUE = 2"),
        ("importlib.import_module('far').VALUE", "far.py", "VALUE = 2"),
        ("1 + import_optional(__import__, 'new')", "new.py", "VALUE = 1"),
        ("1 + import_optional(importlib.import_module, 'new')", "new.py", "VALUE = 1"),
        ("int(open('number.txt').read())", "number.txt", "2"),
        ("read_mapped('number.txt')", "number.txt", "2"),
        ("read_through_temporary_directory(['ln', '-s'], 'number.txt')", "number.txt", "2"),
        ("1 + pathlib.Path('optional.txt').exists()", "optional.txt", ""),
        ("1 + len([*pathlib.Path().glob('optional.txt')])", "optional.txt", ""),
        ("len(glob.glob('parts/*.txt'))", "parts/b.txt", ""),
    ],
)
def test_each_load_and_lookup_is_tracked(tmp_path, expression, changed_file, new_text):
    job = JobDirectory(tmp_path, expression)
    assert job.run_job() == 1

    job.write_file("unrelated.py", "")
    job.write_file("calls.log", "")
    job.write_file("../elsewhere/far.py", "VALUE = 1  # A comment.")
    assert job.compute_code_hash() == INITIAL_HASH

    job.write_file(changed_file, new_text)
    new_hash = job.compute_code_hash()
    assert new_hash != INITIAL_HASH
    assert job.run_job(new_hash) == 2


def test_files_in_a_temporary_directory_are_not_dependencies(tmp_path):
    job = JobDirectory(tmp_path, "read_through_temporary_directory(['cp'], 'number.txt')")
    assert job.run_job() == 1
    assert job.compute_code_hash() == INITIAL_HASH


def test_each_edit_gives_a_new_hash_even_without_a_run_between(tmp_path):
    """`snakemake --touch` accepts the first edit, and leaves the job's record unchanged."""
    job = JobDirectory(tmp_path, "__import__('helper').VALUE")
    job.run_job()
    hashes = set()
    for value in (1, 2, 3):
        job.write_file("helper.py", f"VALUE = {value}")
        hashes.add(job.compute_code_hash())
    assert len(hashes) == 3


def test_a_record_from_commit_3cd816f_causes_a_rerun(tmp_path):
    job = JobDirectory(tmp_path, "1")
    files = {"mdlstudy:study/job.py": "0" * 32}
    record = {"hash": "first", "files": files, "libraries": {}, "folder": None, "outputs": {}}
    job.write_file(RECORD_PATH, json.dumps(record))
    assert job.compute_code_hash() != INITIAL_HASH
