"""The paper from an empty results/, and studies a hundred times the paper's."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import yaml
from measure import BIN_DIRECTORY, REPOSITORY_ROOT, Measurement, select_fastest, time_command


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        copy_checkout(directory)
        clean_run = select_fastest(partial(time_clean_build, directory, "paper"), min_runs=2)
        idle_run = select_fastest(partial(time_snakemake, directory, "paper"))
        yield create_measurement("paper", "nothing to do", idle_run)
        yield create_measurement("paper", "from nothing", clean_run)
        for truth_count, core_count in ((1000, 1), (1000, 2), (10_000, 1)):
            run = time_large_study(directory, truth_count, f"--cores={core_count}")
            label = f"{truth_count:,} truths, {30 * truth_count:,} samples, --cores {core_count}"
            yield create_measurement("exact study", label, run)
        run = time_large_study(directory, 1_000_000, "--dry-run")
        yield create_measurement("planning", "1,000,000 truths, --dry-run", run)


def create_measurement(feature, label, run):
    return Measurement(feature, "workflow", label, run.seconds, run.peak_mb)


def copy_checkout(directory):
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(REPOSITORY_ROOT / name, directory / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(REPOSITORY_ROOT / name, directory)


def time_snakemake(directory, *arguments):
    return time_command([BIN_DIRECTORY / "snakemake", *arguments], directory)


def time_clean_build(directory, *arguments):
    shutil.rmtree(directory / "results", ignore_errors=True)
    shutil.rmtree(directory / "figures", ignore_errors=True)
    return time_snakemake(directory, *arguments)


def time_large_study(directory, truth_count, flag):
    study = {
        "truths": {"variables": 10, "count": truth_count},
        "replicates": 10,
        "sample_sizes": [32, 128, 512],
        "candidates": "all",
        "criteria": ["mdl"],
    }
    (directory / "large.yaml").write_text(yaml.safe_dump({"studies": {"large": study}}))
    target = "results/tables/large/summary.csv"
    return time_clean_build(directory, target, flag, "--configfile", "large.yaml")
