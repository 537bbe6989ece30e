"""The trial's rule, its independent recomputation, and the default that it chose."""

import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mdlstudy.analysis.trial import (
    AVERAGING_METHOD,
    REFERENCE_METHOD,
    compute_cases,
    compute_standings,
    cross_criteria_with_estimators,
)
from mdlstudy.api.defaults import DEFAULT_CRITERION

from support import recompute_trial
from support.synthetic_results import summarize_results

BASELINES = ["chow_liu(fit=adaptive)", "true_structure(fit=adaptive)"]


def create_summary(sources, adaptive_error):
    """Create a summary in which each source's errors are on ten times the scale of the last."""
    errors = {
        REFERENCE_METHOD: 1,
        AVERAGING_METHOD: 0.1,
        "chow_liu": 0.1,
        "adaptive": adaptive_error,
    }
    return pd.DataFrame(
        {
            "source": source,
            "sample_size": 9,
            "hypothesis": method,
            "kl_se": 0,
            "kl_bits": error * 10**exponent,
            "held_out_bits": error + 10**exponent,
            "rank": np.nan if method == "chow_liu" else 1,
        }
        for exponent, source in enumerate(sources)
        for method, error in errors.items()
    )


@pytest.mark.parametrize(("error", "winner"), [(0.5, "adaptive"), (2, REFERENCE_METHOD)])
def test_only_single_network_methods_on_new_networks_and_tables_decide(error, winner):
    development = create_summary("abcdefg", adaptive_error=1 / error)
    networks = pd.concat([development, create_summary("xy", adaptive_error=error)])
    tables = create_summary("tu", adaptive_error=error)
    standings = compute_standings(compute_cases(networks, tables, development))
    standings = standings.set_index("hypothesis")
    assert standings.score.idxmin() == winner
    assert standings.score.count() == 2
    assert standings.new["adaptive"] == pytest.approx(error)
    assert standings.development["adaptive"] == pytest.approx(1 / error)


def test_a_gain_of_the_estimator_is_not_credited_to_the_criterion():
    def create_rows(errors, sources):
        return pd.DataFrame(
            {"source": source, "hypothesis": method, "rank": 1, "kl_bits": error * 10**exponent}
            for exponent, source in enumerate(sources)
            for method, error in errors.items()
        )

    networks = create_rows({"mdl": 8, "adaptive": 3, AVERAGING_METHOD: 1}, "abcdef")
    refitted = create_rows({"mdl(fit=adaptive)": 4, "adaptive(fit=laplace)": 8}, "abcde")
    table = cross_criteria_with_estimators(networks, refitted).set_index(["criterion", "estimator"])
    assert table.ratio["adaptive"].to_dict() == pytest.approx({"adaptive": 3 / 8, "laplace": 1})
    assert table.high["mdl"].to_dict() == pytest.approx({"adaptive": 3 / 4, "laplace": 1})
    assert len(table) == 4


def test_the_default_criterion_is_the_winner_in_the_findings():
    findings = (Path(__file__).parents[2] / "docs/findings.md").read_text("utf-8")
    winners = re.findall(r"the default of `mdlstudy learn` is `(.*?)`", findings)
    assert winners == [DEFAULT_CRITERION]


def create_raw_table(sources, sample_sizes, baselines, error_column, rng):
    """Create three replicates of random errors, in which `bic` ties with the reference."""
    methods = [REFERENCE_METHOD, "mdl", "adaptive", AVERAGING_METHOD, *baselines]
    table = pd.DataFrame(
        product(sources, sample_sizes, methods, range(3)),
        columns=["truth", "sample_size", "hypothesis", "replicate"],
    )
    table[error_column] = rng.lognormal(size=len(table))
    tied_rows = table[table.hypothesis == REFERENCE_METHOD].assign(hypothesis="bic")
    table = pd.concat([table, tied_rows], ignore_index=True)
    return table.assign(truth_bits=100, truth_parameters=10, candidate_set=0, edges=1)


@pytest.fixture
def results_directory(tmp_path):
    """The raw tables of a small trial, and the standings that the package derives from them."""
    rng = np.random.default_rng(0)
    development_networks = ["sachs", "asia"]
    networks = [*development_networks, "water", "survey", "cancer"]
    raw_tables = {
        "development": create_raw_table(development_networks, [128], BASELINES, "kl_bits", rng),
        "networks": create_raw_table(networks, [128, 512], BASELINES, "kl_bits", rng),
        "tables": create_raw_table(["car", "pima"], [700], BASELINES[:1], "held_out_bits", rng),
    }
    (tmp_path / "tables").mkdir()
    summaries = {}
    for name, table in raw_tables.items():
        table.to_csv(tmp_path / f"tables/trial_{name}.csv", index=False)
        fold_count = 3 if name == "tables" else None
        accumulator = summarize_results(
            table, baselines=BASELINES, has_named_truths=True, fold_count=fold_count
        )
        summaries[name] = accumulator.summarize_by_size()
    (tmp_path / "trial").mkdir()
    standings = compute_standings(compute_cases(**summaries))
    standings.to_csv(tmp_path / "trial/standings.csv", index=False)
    return tmp_path


def run_recomputation(results_directory):
    # Without site-packages (-I -S), the script cannot import mdlstudy.
    command = [sys.executable, "-I", "-S", recompute_trial.__file__, results_directory]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_standings_match_an_independent_recomputation(results_directory):
    process = run_recomputation(results_directory)
    # Seven methods have three ratios, but the true structure none on tables; four have a score.
    assert process.stdout == "24 values compared; these disagree: none\n"
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("column", "factor"), [("new", 1.0001), ("score", 1.0001), ("score", np.nan)]
)
def test_the_recomputation_reports_a_wrong_or_missing_value(results_directory, column, factor):
    path = results_directory / "trial/standings.csv"
    standings = pd.read_csv(path, index_col="hypothesis")
    standings.loc["adaptive", column] *= factor
    standings.to_csv(path)
    process = run_recomputation(results_directory)
    assert process.stdout.endswith(f"these disagree: [('adaptive', '{column}')]\n")
    assert process.returncode == 1
