"""Recompute the trial's standings from its raw tables.

    python tests/support/recompute_trial.py [RESULTS_DIRECTORY]

It uses the standard library alone, and exits with 1 on any disagreement.
"""

import csv
import sys
from collections import defaultdict
from math import isclose
from pathlib import Path
from statistics import fmean, geometric_mean

REFERENCE_METHOD = "mdl(data_weight=2)"
# Only a method that searches for one network is ranked.
UNRANKED_PREFIXES = ("mixture", "independent", "chow_liu", "true_structure")


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_mean_errors(path, error_column):
    """Read a raw table as {(source, sample size): {method: mean error}}."""
    errors = defaultdict(lambda: defaultdict(list))
    for row in read_rows(path):
        errors[row["truth"], row["sample_size"]][row["hypothesis"]].append(float(row[error_column]))
    return {
        case: {method: fmean(values) for method, values in by_method.items()}
        for case, by_method in errors.items()
    }


def read_case_groups(tables_directory):
    """Map each ratio column of the standings to its cases, each a {method: mean error}."""
    development_rows = read_rows(tables_directory / "trial_development.csv")
    development_networks = {row["truth"] for row in development_rows}
    table_cases = read_mean_errors(tables_directory / "trial_tables.csv", "held_out_bits")
    network_cases = read_mean_errors(tables_directory / "trial_networks.csv", "kl_bits")
    groups = {"development": [], "new": [], "table": list(table_cases.values())}
    for (network, _), case in network_cases.items():
        groups["development" if network in development_networks else "new"].append(case)
    return groups


def compute_rank(case, method):
    """Rank `method` in one `case`. Tied methods share their mean rank."""
    errors = [
        round(error, 8) for name, error in case.items() if not name.startswith(UNRANKED_PREFIXES)
    ]
    method_error = round(case[method], 8)
    return sum(error < method_error for error in errors) + (errors.count(method_error) + 1) / 2


def recompute_standings(tables_directory):
    """Compute {(method, column): value} for each ratio and score of the standings."""
    groups = read_case_groups(tables_directory)
    values = {}
    for column, cases in groups.items():
        if not cases:
            continue
        for method in cases[0]:
            ratios = [case[method] / case[REFERENCE_METHOD] for case in cases]
            values[method, column] = geometric_mean(ratios)
    for method in groups["new"][0]:
        if not method.startswith(UNRANKED_PREFIXES):
            network_rank = fmean(compute_rank(case, method) for case in groups["new"])
            table_rank = fmean(compute_rank(case, method) for case in groups["table"])
            values[method, "score"] = (network_rank + table_rank) / 2
    return values


def read_reported_standings(path):
    """Read {(method, column): value} for each ratio and score that is not empty."""
    return {
        (row["hypothesis"], column): float(row[column])
        for row in read_rows(path)
        for column in ("development", "new", "table", "score")
        if row[column]
    }


def main(results_directory):
    recomputed = recompute_standings(results_directory / "tables")
    reported = read_reported_standings(results_directory / "trial/standings.csv")
    keys = sorted(recomputed.keys() | reported.keys())
    disagreements = [
        key
        for key in keys
        if key not in recomputed
        or key not in reported
        or not isclose(reported[key], recomputed[key], rel_tol=1e-6)
    ]
    print(f"{len(keys)} values compared; these disagree: {disagreements or 'none'}")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "results")))
