"""Summaries by another metric, with ties and with failures."""

import numpy as np
import pytest

from mdlstudy.analysis.means import METRIC_COLUMNS
from mdlstudy.reporting.plots.structure import compute_critical_difference, find_tied_ranges

from support.synthetic_results import create_results, summarize_results


def create_constant_results(column, values, truth_count=6):
    """Create results in which `column` has one of `values` for each hypothesis."""
    error_functions = dict.fromkeys(values, lambda *_: 1.0)
    results = create_results(error_functions, truth_count, sample_sizes=[10])
    return results.assign(**{column: results.hypothesis.map(values)})


@pytest.mark.parametrize(("ties", "ranks"), [("average", [1.5, 1.5, 3]), ("dense", [1, 1, 2])])
def test_standings_and_differences_follow_the_metric(ties, ranks):
    results = create_constant_results("shd", {"a": 5, "b": 2, "c": 2})
    accumulator = summarize_results(results, metric="shd", ties=ties)
    standings = accumulator.compute_standings()
    assert standings.hypothesis.tolist() == ["b", "c", "a"]
    assert standings["rank"].tolist() == ranks
    assert accumulator.summarize_by_size().gap.tolist() == [3, 0, 0]
    differences = accumulator.differences.set_index(["hypothesis", "against"])
    assert differences.difference["b", "a"] == -3


def test_more_f1_is_better():
    results = create_constant_results("skeleton_f1", {"a": 0.5, "b": 0.75})
    summary = summarize_results(results, metric="skeleton_f1").summarize_by_size()
    assert summary["rank"].tolist() == [2, 1]
    assert summary.gap.tolist() == [-0.25, 0]


def test_intervals_stay_inside_the_possible_range():
    results = create_constant_results("skeleton_f1", {"a": 1.0, "b": 0.5})
    results.loc[(results.truth == "0") & (results.hypothesis == "a"), "skeleton_f1"] = 0
    standings = summarize_results(results, metric="skeleton_f1").compute_standings()
    assert standings.rank_low.min() == 1
    assert standings.rank_high.max() == 2
    assert standings.skeleton_f1_high.max() == 1


@pytest.mark.parametrize("has_named_truths", [False, True])
def test_a_failure_ranks_last_and_leaves_no_mean_over_the_easy_samples(has_named_truths):
    results = create_constant_results("kl_bits", {"a": 1.0, "b": 2.0}, truth_count=4)
    is_failure = (results.hypothesis == "a") & (results.truth == "0") & (results.replicate == 0)
    results = results.reindex(columns=list(dict.fromkeys([*results, *METRIC_COLUMNS])))
    results.loc[is_failure, METRIC_COLUMNS] = np.nan
    accumulator = summarize_results(results, has_named_truths=has_named_truths)
    standings = accumulator.compute_standings().set_index("hypothesis")
    assert standings["rank"].to_dict() == {"a": 1.25, "b": 1.75}
    assert standings.failed.a == pytest.approx(1 / 12)
    assert np.isnan(standings.ratio.a)
    if has_named_truths:
        assert standings.sample_rank.a == pytest.approx(13 / 12)
    summary = accumulator.summarize_by_size()
    (failed_row,) = summary[summary.failed > 0].itertuples()
    assert np.isnan([failed_row.kl_bits, failed_row.gap_bits, failed_row.shd]).all()
    assert failed_row.source not in set(accumulator.differences.source)


def test_the_critical_difference_is_that_of_demsars_example():
    assert compute_critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)
    assert find_tied_ranges([1, 1.5, 2.2, 2.3, 4], 1) == [range(2), range(1, 4)]
