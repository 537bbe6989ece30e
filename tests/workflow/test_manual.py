"""Every code block of the manual is run, and prints what it shows.

The blocks of a page run in order, in one temporary checkout. A block's language says what it is:

console       Commands after `$ `, each with its output. A line `...` stands for any lines.
              `$ cat FILE` of a file that does not exist is how a page gives that file.
sh            Commands that must succeed.
pycon         Python with its output, as for doctest.
python, yaml  A file, named in its first line: `# NAME`, or `# At the end of NAME`.

Any other block fails, unless it starts with one of DIAGRAM_PREFIXES.
"""

import contextlib
import doctest
import io
import re
import shlex
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import mdlstudy
from mdlstudy.cli.main import app, main

from support.run_directory import REPOSITORY_ROOT, RunDirectory, create_study_config

# These are given to Snakemake with --dry-run.
DRY_RUN_COMMANDS = {
    "snakemake": "takes over ten minutes",
    "snakemake paper": "docs/paper.md builds one of its figures, and .ci/run all of them",
    "snakemake text --configfile texts.yaml": "test_text_target.py runs a smaller one",
    "snakemake stochastic --profile profiles/slurm": "needs a cluster; see test_slurm.py",
}
SKIPPED_COMMANDS = {
    "pytest": "would run this test",
    "pip install": "test_installed.py installs a wheel",
    "uv pip compile": "needs the package index",
    "sphinx-build": ".ci/run builds the site",
    "python benchmarks/": "measures time",
    "snakemake paper --software-deployment-method conda": "needs conda and the package index",
}
DIAGRAM_PREFIXES = ("file ─> Table", "cli   ")

PAGES = [
    *REPOSITORY_ROOT.glob("*.md"),
    *REPOSITORY_ROOT.glob("docs/**/*.md"),
    REPOSITORY_ROOT / "results/README.md",
]
PROGRESS_LINE = re.compile(r"(?m)^(\w+: \d+%|Compiling .*)\n")  # only from a slow command
DURATION = re.compile(r"\d:\d\d:\d\d")


def read_code_blocks(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [
        (token.info, token.content) for token in tokens if token.type in ("fence", "code_block")
    ]


def matches_output(expected, actual):
    expected_lines = DURATION.sub("some time", expected).splitlines(keepends=True)
    patterns = [r"(.*\n)*" if line == "...\n" else re.escape(line) for line in expected_lines]
    return re.fullmatch("".join(patterns), DURATION.sub("some time", actual))


class PageRunner:
    """Runs a page's code blocks in order."""

    def __init__(self, path, monkeypatch):
        self.directory = RunDirectory.from_checkout(path)
        self.monkeypatch = monkeypatch
        self.namespace = {}  # Python's, shared between blocks
        self.unused_files = set()  # that a page gave, and that no later block has named
        shutil.copytree(REPOSITORY_ROOT / "examples", path / "examples")
        for name in ("book.txt", "letters.txt"):  # the reader's own
            (path / name).write_text("One sentence. And another.\n" * 200)
        monkeypatch.chdir(path)

    def run_block(self, language, text):
        self.mark_files_used(text)
        if language == "console":
            preamble, *steps = re.split(r"(?m)^\$ ", text)
            assert not preamble
            for command, _, expected_output in (step.partition("\n") for step in steps):
                self.check_command(command, expected_output)
        elif language == "sh":
            for command in text.splitlines():
                self.run_command(command)
        elif language == "pycon":
            self.run_doctest(text)
        elif language in ("python", "yaml"):
            self.write_file(text)
        else:
            assert text.startswith(DIAGRAM_PREFIXES), f"no test runs this block:\n{text}"

    def mark_files_used(self, text):
        self.unused_files = {name for name in self.unused_files if name not in text}

    def run_doctest(self, text):
        test = doctest.DocTestParser().get_doctest(text, self.namespace, "page", None, None)
        report = []
        result = doctest.DocTestRunner().run(test, out=report.append, clear_globs=False)
        assert result.attempted and not result.failed, "".join(report)
        self.namespace = test.globs

    def write_file(self, text):
        header = re.match(r"# (At the end of )?(\S+)\n", text)
        assert header, f"this block names no file:\n{text}"
        is_appended, name = header.groups()
        with (self.directory.path / name).open("r+" if is_appended else "x") as file:
            file.seek(0, io.SEEK_END)
            file.write(text)
        if not is_appended:
            self.unused_files.add(name)

    def check_command(self, command, expected_output):
        path = self.directory.path / command.removeprefix("cat ")
        if re.fullmatch(r"cat [\w.]+", command) and not path.exists():
            path.write_text(expected_output, "utf-8")
            self.unused_files.add(path.name)
            return
        self.mark_files_used(command)
        output = self.run_command(command)
        assert output is not None, f"{command} is not run, so its output cannot be shown"
        assert matches_output(expected_output, output), f"$ {command}\n{output}"

    def run_command(self, command):
        """Return the command's output, or None if it is skipped or only dry-run."""
        command = re.sub(r"^\./run | +# .*", "", command)
        program, *arguments = shlex.split(command)
        if program == "mdlstudy":
            return self.run_in_process(arguments)
        if program == "cd":
            self.directory.path /= arguments[0]
            self.monkeypatch.chdir(self.directory.path)
        elif command in DRY_RUN_COMMANDS:
            self.directory.run_command(program, *arguments, "--dry-run")
        elif not command.startswith(tuple(SKIPPED_COMMANDS)):
            return self.directory.run_command("bash", "-o", "pipefail", "-c", command)
        return None

    def run_in_process(self, arguments):
        """Run `mdlstudy` without a new process, which saves a second."""
        self.monkeypatch.setattr(sys, "argv", ["mdlstudy", *arguments])
        with (
            contextlib.redirect_stdout(io.StringIO()) as stdout,
            contextlib.redirect_stderr(io.StringIO()) as stderr,
            pytest.raises(SystemExit) as exit_info,
        ):
            main()
        assert exit_info.value.code == 0, stderr.getvalue()
        return PROGRESS_LINE.sub("", stderr.getvalue()) + stdout.getvalue()


@pytest.mark.parametrize(
    "page",
    sorted(filter(read_code_blocks, PAGES)),
    ids=lambda page: str(page.relative_to(REPOSITORY_ROOT)),
)
def test_page_examples_produce_the_output_shown(page, tmp_path, monkeypatch):
    runner = PageRunner(tmp_path, monkeypatch)
    for language, text in read_code_blocks(page):
        runner.run_block(language, text)
    assert not runner.unused_files


def create_trial_frame():
    """Create independent columns, with the names and labels of the example of `effect`."""
    rng = np.random.default_rng(0)
    labels_by_name = {
        "age": ["young", "old"],
        "sex": ["female", "male"],
        "arm": ["drug", "placebo"],
        "event": ["yes", "no"],
    }
    return pd.DataFrame({name: rng.choice(labels, 100) for name, labels in labels_by_name.items()})


@pytest.mark.parametrize("command_name", app.commands)
def test_help_example_runs(command_name, tmp_path, monkeypatch):
    runner = PageRunner(tmp_path, monkeypatch)
    runner.directory.write_studies(mine=create_study_config())
    frame = mdlstudy.sample("asia", rows=50)[["smoke", "dysp"]]
    frame.columns = ["A", "B"] if command_name == "score" else ["age", "outcome"]
    if command_name == "effect":
        frame = create_trial_frame()
    for filename in ("data.csv", "new.csv", "held-out.csv", "survey.csv"):
        frame.to_csv(filename, index=False)
    mdlstudy.write_network(mdlstudy.learn(frame).network, "model.json")
    mdlstudy.write_network(mdlstudy.read_network("alarm"), "learned.json")
    assert runner.run_command(app.commands[command_name].help.split("Example:")[1].strip())


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("", "mdlstudy learn data.csv\n"),
        ("python", "print(1)\n"),
        ("sh", "mdlstudy learn absent.csv\n"),
        ("console", "$ echo one\ntwo\n"),
        ("console", "$ pip install .\n...\n"),
        ("pycon", ">>> 1 + 1\n3\n"),
        ("pycon", "1 + 1\n"),
    ],
)
def test_wrong_or_untested_block_fails(language, text, tmp_path, monkeypatch):
    runner = PageRunner(tmp_path, monkeypatch)
    with pytest.raises(AssertionError):
        runner.run_block(language, text)


def test_every_exemption_occurs_in_the_manual():
    all_blocks = "".join(text for page in PAGES for _, text in read_code_blocks(page))
    exemptions = (*DRY_RUN_COMMANDS, *SKIPPED_COMMANDS, *DIAGRAM_PREFIXES)
    assert [exemption for exemption in exemptions if exemption not in all_blocks] == []
