"""Temporary copies of the project, in which tests run Snakemake."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

REPOSITORY_ROOT = Path(__file__).parents[2]
BIN_DIRECTORY = Path(sys.executable).parent


def create_study_config(**overrides):
    """Create the config entry of a study that runs in a moment."""
    return {
        "truths": {"variables": 4, "count": 7},
        "sample_sizes": [128],
        "replicates": 2,
        "candidates": "all",
        "criteria": ["mdl"],
        **overrides,
    }


class RunDirectory:
    """A directory with a Snakefile, and the environment of the commands that run in it."""

    def __init__(self, path, bin_path=BIN_DIRECTORY):
        self.path = path
        self.output = ""  # of the last command
        self.environment = os.environ | {"PATH": f"{bin_path}{os.pathsep}{os.environ['PATH']}"}
        # Otherwise every job would compile the package's source again.
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)

    @classmethod
    def from_checkout(cls, path, studies=None):
        """Copy the repository to `path`. Any `studies` replace those of its config."""
        for name in ("src", "workflow", "profiles", "envs"):
            ignore_bytecode = shutil.ignore_patterns("__pycache__")
            shutil.copytree(REPOSITORY_ROOT / name, path / name, ignore=ignore_bytecode)
        for name in ("Snakefile", "config.yaml", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(REPOSITORY_ROOT / name, path)
        directory = cls(path)
        if studies:
            directory.write_studies(**studies)
        return directory

    def copy_to(self, path):
        """Copy the directory, with its results, to `path`."""
        return RunDirectory(shutil.copytree(self.path, path))

    def write_config(self, config):
        """Replace config.yaml."""
        (self.path / "config.yaml").write_text(yaml.safe_dump(config))

    def write_studies(self, **studies):
        """Replace config.yaml with one that has only `studies` and the seed 7."""
        self.write_config({"seed": 7, "studies": studies})

    def start_process(self, *command):
        """Start `command` in a process group of its own."""
        return subprocess.Popen(
            command,
            cwd=self.path,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run_command(self, *command, expect_failure=False):
        """Run `command`, check its exit status, and return its stdout and stderr together."""
        process = self.start_process(*command)
        self.output, _ = process.communicate()
        assert bool(process.returncode) == expect_failure, self.output
        return self.output

    def build_targets(self, *arguments):
        """Run Snakemake, and return the relative paths of the outputs that it wrote."""
        versions_before = self._get_output_versions()
        self.run_command("snakemake", *arguments)
        versions_after = self._get_output_versions()
        return {
            path for path in versions_after if versions_after[path] != versions_before.get(path)
        }

    def plan_rules(self, *arguments):
        """Return the names of the rules that have a job in a dry run."""
        output = self.run_command("snakemake", "--dry-run", *arguments)
        return set(re.findall(r"(?m)^(?:local)?rule (\S+):$", output))

    def edit_file(self, path, old, new):
        """Replace the text `old` in a file, and preserve its modification time."""
        file = self.path / path
        status = file.stat()
        text = file.read_text()
        assert old in text
        file.write_text(text.replace(old, new))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    def read_bytes(self, path):
        """Read the file at a relative `path`."""
        return (self.path / path).read_bytes()

    def read_text(self, path):
        """Read the UTF-8 file at a relative `path`."""
        return (self.path / path).read_text("utf-8")

    def _get_output_versions(self):
        files = [*self.path.glob("results/**/*.*"), *self.path.glob("figures/**/*.*")]
        return {
            str(file.relative_to(self.path)): (file.stat().st_ino, file.stat().st_mtime_ns)
            for file in files
            if file.suffix != ".log"
        }


def wait_until(condition, process):
    """Poll `condition` until its value is true, and return that. Fail if `process` ends first."""
    while not (value := condition()):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.02)
    return value
