"""How well the law predicts simulation, and how often MDL recovers the true structure."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

DEVELOPMENT_STUDY = "law_development"
NETWORKS_STUDY = "law_networks"  # every other study has random truths that the law is tested on

_UNCERTAIN_RANGE = (0.1, 0.9)  # of a predicted detection probability
_ROWS_PER_PARAMETER_LIMITS = (0, 10, 30, 100, 300, np.inf)


def summarize_accuracy(points: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Summarize the misses in each scope, at each sample size and at `all` sizes.

    A scope is a study, one standard network, or `random` for all the random test truths.
    """
    edge_groups = dict(_group_by_scope(edges))
    rows = []
    for key, group in _group_by_scope(points):
        relative_errors = group.predicted_bits / group.simulated_bits - 1
        edge_group = edge_groups.get(key, edges.iloc[:0])
        detection_misses = (edge_group.predicted - edge_group.simulated).abs()
        is_uncertain = edge_group.predicted.between(*_UNCERTAIN_RANGE)
        rows.append(
            {
                "scope": key[0],
                "sizes": key[1],
                "truths": len(group[["study", "truth"]].drop_duplicates()),
                "median_miss": relative_errors.abs().median(),
                "max_miss": relative_errors.abs().max(),
                "median_bias": relative_errors.median(),
                "fixed_median_miss": (group.fixed_bits / group.simulated_bits - 1).abs().median(),
                "relative_standard_error": (group.standard_error / group.simulated_bits).median(),
                "detection_miss": detection_misses.mean(),
                "uncertain_detection_miss": detection_misses[is_uncertain].mean(),
            }
        )
    return pd.DataFrame(rows)


def _group_by_scope(table: pd.DataFrame) -> Iterator[tuple[tuple[str, str], pd.DataFrame]]:
    scopes = [
        *table.groupby("study", sort=False),
        ("random", table[~table.study.isin([DEVELOPMENT_STUDY, NETWORKS_STUDY])]),
        *table[table.study == NETWORKS_STUDY].groupby("truth", sort=False),
    ]
    for scope, rows in scopes:
        yield (scope, "all"), rows
        for sample_size, size_rows in rows.groupby("sample_size"):
            yield (scope, f"{sample_size:,}"), size_rows


def compare_with_complete(points: pd.DataFrame) -> pd.DataFrame:
    """Compare MDL with the complete network on the development truths, at each sample size.

    If MDL wins on m truths, the `crossover` is the m-th smallest parameter count of a truth.
    """
    rows = []
    for sample_size, group in points[points.study == DEVELOPMENT_STUDY].groupby("sample_size"):
        row = {"sample_size": sample_size}
        parameter_counts = [0, *sorted(group.truth_parameters)]
        wins = {}
        for source in ("predicted", "simulated"):
            mdl_bits = group[f"{source}_bits"]
            complete_bits = group[f"complete_{source}_bits"]
            wins[source] = mdl_bits < complete_bits
            row[f"{source}_bits"] = mdl_bits.mean()
            row[f"complete_{source}_bits"] = complete_bits.mean()
            row[f"{source}_crossover"] = parameter_counts[wins[source].sum()]
        rows.append(row | {"agreement": (wins["predicted"] == wins["simulated"]).mean()})
    return pd.DataFrame(rows)


def summarize_recovery(results: pd.DataFrame) -> pd.DataFrame:
    """Compute how often MDL finds the true equivalence class, by rows for each true parameter."""
    samples = results[results.hypothesis == "mdl"]
    ranges = pd.cut(samples.sample_size / samples.truth_parameters, _ROWS_PER_PARAMETER_LIMITS)
    return pd.DataFrame(
        {
            "low": limits.left,
            "high": limits.right,
            "samples": len(group),
            "recovered": (group.shd == 0).mean(),
        }
        for limits, group in samples.groupby(ranges, observed=True)
    )
