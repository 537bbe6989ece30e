"""The undocumented behaviour of Snakemake that `snakemake_internals` and our params depend on."""

from support.run_directory import RunDirectory

SNAKEFILE = """
from mdlstudy.study.planning.snakemake_internals import *

rule first:
    output: "out"
    params:
        untracked=lambda wildcards, threads: config["word"],
        also_untracked=lambda wildcards, input, output: config["word"],
    shell: "touch {output}"

print("facts", is_main_process(workflow), is_conda_enabled(workflow),
      has_rule(workflow, "first"), has_rule(workflow, "second"))

add_event_handler(workflow, "onstart", lambda: print("ours", end=" "))

onstart:
    had_limit = bool(workflow.scheduler.job_rate_limiter)
    remove_default_rate_limit(workflow)
    print("limit", had_limit, bool(workflow.scheduler.job_rate_limiter))
"""


def test_snakemake_behaves_as_assumed(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    directory = RunDirectory(tmp_path)

    def run_snakemake(word, *flags):
        return directory.run_command("snakemake", "--cores=1", *flags, "--config", f"word={word}")

    output = run_snakemake("a")
    assert "facts True False True False" in output
    assert "ours limit True False" in output
    assert "Nothing to be done" in run_snakemake("b")
    assert "limit True True" in run_snakemake("b", "--forceall", "--max-jobs-per-timespan=5/1s")
    output = run_snakemake("b", "--list-rules", "--software-deployment-method=conda")
    assert "facts True True" in output
