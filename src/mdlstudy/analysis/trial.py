"""The trial of `adaptive`: each method's error beside a reference, and the rule for the winner."""

import numpy as np
import pandas as pd

from mdlstudy.analysis.hypotheses import split_estimator
from mdlstudy.analysis.intervals import compute_mean_interval, get_interval_columns

REFERENCE_METHOD = "mdl(data_weight=2)"  # the default that the trial set out to beat
AVERAGING_METHOD = "mixture(of=adaptive)"


def compute_cases(
    networks: pd.DataFrame, tables: pd.DataFrame, development: pd.DataFrame
) -> pd.DataFrame:
    """Compare each method with the reference on each network and size, and on each table.

    The arguments are the summaries of the three studies. `place` is the rank among the methods
    that search for one network, since only those could be the default.
    """
    network_kinds = np.where(networks.source.isin(development.source), "development", "new")
    network_rows = networks.assign(kind=network_kinds, error=networks.kl_bits)
    table_rows = tables.assign(kind="table", error=tables.held_out_bits)
    rows = pd.concat([network_rows, table_rows], ignore_index=True)
    case_keys = [rows.source, rows.sample_size]
    is_reference = rows.hypothesis == REFERENCE_METHOD
    reference_errors = rows.error.where(is_reference).groupby(case_keys).transform("max")
    is_eligible = rows["rank"].notna() & ~rows.hypothesis.str.startswith("mixture")
    return rows[["kind", "source", "sample_size", "hypothesis", "error"]].assign(
        estimated=rows.kl_se > 0,
        ratio=rows.error / reference_errors,
        saved_bits=reference_errors - rows.error,
        place=rows.error.where(is_eligible).round(8).groupby(case_keys).rank(),
    )


def compute_standings(cases: pd.DataFrame) -> pd.DataFrame:
    """Compute each method's geometric mean ratio and mean rank. The lowest `score` wins."""
    log_cases = cases.assign(log_ratio=np.log(cases.ratio))
    groups = log_cases.groupby(["kind", "source", "hypothesis"], sort=False)
    by_source = groups[["log_ratio", "place"]].mean().reset_index()
    subsets = {kind: by_source[by_source.kind == kind] for kind in ("development", "new", "table")}
    columns: dict[str, pd.Series] = {}
    for name, rows in subsets.items():
        ratios = np.exp(compute_mean_interval(rows, ["hypothesis"], "log_ratio"))
        columns |= dict(ratios.set_axis(get_interval_columns(name), axis=1))
    for name in ("new", "table"):
        columns[f"{name}_place"] = subsets[name].groupby("hypothesis").place.mean()
    columns["score"] = (columns["new_place"] + columns["table_place"]) / 2
    standings = pd.DataFrame(columns).reindex(cases.hypothesis.unique())
    return standings.rename_axis("hypothesis").reset_index()


def compare_estimators(development: pd.DataFrame) -> pd.DataFrame:
    """Compute each criterion's geometric mean error under each estimator, relative to Laplace's."""
    criteria, estimators = zip(*map(split_estimator, development.hypothesis), strict=True)
    rows = development.assign(
        criterion=criteria, estimator=estimators, log_error=np.log(development.kl_bits)
    )
    log_means = rows.pivot_table("log_error", index="criterion", columns="estimator", sort=False)
    return np.exp(log_means.sub(log_means["laplace"], axis=0)).reset_index()


def cross_criteria_with_estimators(networks: pd.DataFrame, refitted: pd.DataFrame) -> pd.DataFrame:
    """Compare each criterion under each estimator with MDL, on the networks of `refitted`.

    The arguments are summaries of studies on the same samples. `ratio` is the geometric mean error
    over MDL's. `estimate` is the adaptive code's error over the row's, under the row's estimator,
    with a paired interval over networks.
    """
    rows = pd.concat([networks[networks.source.isin(refitted.source)], refitted])
    rows = rows[rows["rank"].notna() & ~rows.hypothesis.str.startswith("mixture")]
    own_fit_names = rows.hypothesis.replace("adaptive", "adaptive(fit=adaptive)")
    criteria, estimators = zip(*map(split_estimator, own_fit_names), strict=True)
    keys = ["estimator", "criterion"]
    rows = rows.assign(criterion=criteria, estimator=estimators, log_error=np.log(rows.kl_bits))
    log_errors = rows.pivot_table("log_error", index="source", columns=keys, sort=False)
    log_ratios = log_errors.sub(log_errors["laplace", "mdl"], axis=0)
    adaptive_log_errors = log_errors.xs("adaptive", axis=1, level="criterion")
    differences = log_errors.rsub(adaptive_log_errors, level="estimator").melt(value_name="value")
    intervals = np.exp(compute_mean_interval(differences, keys, "value"))
    table = intervals.set_axis(["estimate", "low", "high"], axis=1)
    return table.assign(ratio=np.exp(log_ratios.mean()), networks=len(log_errors)).reset_index()
