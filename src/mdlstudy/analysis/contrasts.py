"""Paired comparisons for the conclusions: of searches, and of criteria under each estimator."""

from itertools import product

import numpy as np
import pandas as pd

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.analysis.bootstrap import (
    DISJOINT_BANDS,
    Interval,
    MissingResultsError,
    StudyBootstrap,
    compute_percentile_interval,
)
from mdlstudy.analysis.hypotheses import BASELINES, split_estimator
from mdlstudy.analysis.intervals import compute_mean_interval
from mdlstudy.analysis.labels import format_label
from mdlstudy.analysis.means import MIN_ERROR_BITS

# The numerator and denominator of each ratio. `sampled` and `exact` are MDL under each search.
_SEARCH_CONTRASTS = [
    ("exact", "sampled"),
    ("sampled", "complete"),
    ("exact", "complete"),
    ("exact", "min"),
]


def compute_search_ratios(study: StudyBootstrap) -> pd.DataFrame:
    """Compute ratios of mean and of geometric mean errors, for sampled and for exact search."""
    rows = []
    cells = product(_SEARCH_CONTRASTS, ("all", *DISJOINT_BANDS), enumerate(study.sample_sizes))
    for contrast, band, (size_index, sample_size) in cells:
        subset = study.select(band, slice(size_index, size_index + 1))
        for average, ratio in _compute_contrast_ratios(subset, *contrast).items():
            rows.append((*contrast, band, sample_size, average, *ratio))
    columns = ["one", "other", "band", "sample_size", "average", *Interval._fields]
    return pd.DataFrame(rows, columns=columns)


def compute_ratios_to_mdl(means: pd.DataFrame) -> pd.DataFrame:
    """Compute each hypothesis's error ratio to MDL at each size, as a geometric mean over truths.

    The `effect` is `helps` or `harms` if the interval excludes 1, but `turns` if the arithmetic
    means disagree with it.
    """
    keys = ["hypothesis", "sample_size"]
    errors = _average_over_candidate_sets(means)
    mdl_errors = errors[errors.hypothesis == "mdl"]
    paired = errors.merge(mdl_errors, on=["truth", "sample_size"], suffixes=("", "_mdl"))
    paired["log_ratio"] = np.log(
        paired.kl_bits.clip(lower=MIN_ERROR_BITS) / paired.kl_bits_mdl.clip(lower=MIN_ERROR_BITS)
    )
    log_intervals = compute_mean_interval(paired, keys, "log_ratio")
    ratios = np.exp(log_intervals).set_axis(list(Interval._fields), axis=1)

    totals = paired.groupby(keys, sort=False)[["kl_bits", "kl_bits_mdl"]].sum()
    has_lower_mean = totals.kl_bits < totals.kl_bits_mdl
    is_clearly_lower = ratios.high < 1
    is_clear = is_clearly_lower | (ratios.low > 1)
    conditions = {
        "unclear": ~is_clear,
        "turns": is_clearly_lower != has_lower_mean,
        "helps": is_clearly_lower,
    }
    ratios["effect"] = np.select(list(conditions.values()), list(conditions), default="harms")
    ratios = ratios.reset_index()
    return ratios.assign(
        label=ratios.hypothesis.map(format_label), baseline=ratios.hypothesis.isin(BASELINES)
    )


def compute_ranks_by_estimator(means: pd.DataFrame) -> pd.DataFrame:
    """Compute mean ranks over truths and sizes, among the criteria that have every estimator.

    A criterion is `behind` if its paired difference in rank from the first is clearly above zero.
    """
    keys = ["estimator", "criterion"]
    truth_ranks = _rank_criteria_by_truth(means)
    ranks = compute_mean_interval(truth_ranks, keys, "rank")
    ranks = ranks.clip(upper=truth_ranks.criterion.nunique())
    ranks = ranks.set_axis(list(Interval._fields), axis=1)
    ranks["place"] = ranks.estimate.round(9).groupby("estimator").rank(method="min").astype(int)

    leaders = ranks.reset_index().query("place == 1").drop_duplicates("estimator")[keys]
    leader_ranks = truth_ranks.merge(leaders)
    paired = truth_ranks.merge(leader_ranks, on=["estimator", "truth"], suffixes=("", "_leader"))
    paired["difference"] = paired["rank"] - paired.rank_leader
    differences = compute_mean_interval(paired, keys, "difference")
    ranks = ranks.assign(behind=differences.difference_low > 0).reset_index()
    return ranks.assign(
        label=ranks.criterion.map(format_label), estimator_label=ranks.estimator.map(format_label)
    )


def _compute_contrast_ratios(
    study: StudyBootstrap, numerator: str, denominator: str
) -> dict[str, Interval]:
    """Compute the ratio for each kind of average, or for none if results are missing."""
    try:
        numerators = _get_contrast_errors(study, numerator)
        denominators = _get_contrast_errors(study, denominator)
    except MissingResultsError:
        return {}
    if not numerators.size:
        return {}
    ratio_of_means = study.compute_mean(numerators) / study.compute_mean(denominators)
    log_ratios = np.log(numerators.clip(MIN_ERROR_BITS) / denominators.clip(MIN_ERROR_BITS))
    return {
        "mean": compute_percentile_interval(ratio_of_means),
        "geometric": compute_percentile_interval(np.exp(study.compute_mean(log_ratios))),
    }


def _get_contrast_errors(study: StudyBootstrap, term: str) -> FloatArray:
    hypothesis = "mdl" if term in ("sampled", "exact") else term
    return study.get_errors(hypothesis, exact=term != "sampled")


def _average_over_candidate_sets(means: pd.DataFrame) -> pd.DataFrame:
    keys = ["truth", "sample_size", "hypothesis"]
    return means.groupby(keys, sort=False).kl_bits.mean().reset_index()


def _rank_criteria_by_truth(means: pd.DataFrame) -> pd.DataFrame:
    """Compute each criterion's mean rank over sizes, for each estimator and truth."""
    errors = _average_over_candidate_sets(means)
    errors[["criterion", "estimator"]] = [split_estimator(name) for name in errors.hypothesis]
    errors = errors[~errors.criterion.isin(BASELINES)]
    estimator_counts = errors.groupby("criterion").estimator.transform("nunique")
    errors = errors[estimator_counts == estimator_counts.max()]
    case_keys = [errors.truth, errors.sample_size, errors.estimator]
    ranks = errors.assign(rank=errors.kl_bits.round(8).groupby(case_keys).rank())
    groups = ranks.groupby(["estimator", "criterion", "truth"], sort=False)
    return groups["rank"].mean().reset_index()
