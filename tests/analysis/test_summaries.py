"""The means by truth and the summary tables, on synthetic results."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mdlstudy.analysis.intervals import compute_mean_interval
from mdlstudy.analysis.summaries import SummaryAccumulator

from support.synthetic_results import (
    TWO_CRITERIA,
    compute_means_by_truth,
    create_results,
    summarize_results,
)

TABLE_METHODS = (
    SummaryAccumulator.summarize_by_size,
    SummaryAccumulator.summarize_by_band,
    SummaryAccumulator.compute_standings,
    SummaryAccumulator.compute_ratios,
)


def assert_same_rows(actual, expected):
    pd.testing.assert_frame_equal(actual.reset_index(drop=True), expected.reset_index(drop=True))


def test_summaries_do_not_depend_on_chunk_or_batch_size(monkeypatch):
    rng = np.random.default_rng(0)
    error_functions = dict.fromkeys(["a", "b", "min"], lambda *_: rng.exponential())
    results = create_results(error_functions, truth_count=30)
    unbatched = summarize_results(results)
    monkeypatch.setattr("mdlstudy.analysis.means._RANDOM_TRUTHS_PER_BATCH", 7)
    batched = summarize_results(results, chunk_size=50)
    for compute_table in TABLE_METHODS:
        assert_same_rows(compute_table(batched), compute_table(unbatched))
    pd.testing.assert_frame_equal(batched.differences, unbatched.differences)


def test_means_by_truth_skip_missing_values():
    results = create_results(TWO_CRITERIA)
    results["skeleton_precision"] = results.edges.where(results.edges > 0)
    means = compute_means_by_truth(results)
    assert means.kl_bits[:3].tolist() == [1, 2, 3]
    assert set(means["empty"]) == {1 / 3}
    assert set(means.skeleton_precision) == {1.5}
    assert means.score_bits.isna().all()


@pytest.fixture
def network_results():
    """Results where `b` halves the error on two small networks, and adds 10% on a huge one."""
    error_functions = {
        "a": lambda truth, size, replicate: [1, 2, 1000][truth],
        "b": lambda truth, size, replicate: [0.5, 1, 1100][truth],
    }
    return create_results(error_functions, truth_count=3, sample_sizes=[10])


def test_networks_are_pooled_by_ratio_and_summarized_separately(network_results):
    accumulator = summarize_results(network_results, has_named_truths=True)
    assert accumulator.summarize_by_size().source.tolist() == list("001122")
    standings = accumulator.compute_standings()
    assert standings.hypothesis.tolist() == ["b", "a"]
    assert standings.ratio.tolist() == pytest.approx([1.1 ** (1 / 3), 4 ** (1 / 3)])
    assert "kl_bits" not in standings


def test_each_group_of_networks_has_separate_standings(network_results):
    accumulator = summarize_results(
        network_results, has_named_truths=True, group_by_truth={"2": "big/*"}
    )
    leaders = accumulator.compute_standings().drop_duplicates("group").set_index("group")
    assert leaders.hypothesis.to_dict() == {"listed by name": "b", "big/*": "a"}


def test_the_points_of_a_sweep_are_not_pooled():
    results = create_results(TWO_CRITERIA)
    points = [results.assign(key=key, kl_bits=results.kl_bits + key) for key in (5, 90)]
    sweep = summarize_results(pd.concat(points), swept_keys=["key"])
    for compute_table in TABLE_METHODS:
        expected = pd.concat(compute_table(summarize_results(point)) for point in points)
        assert_same_rows(compute_table(sweep).drop(columns="key"), expected)


@pytest.mark.parametrize(
    ("has_named_truths", "fold_count"), [(False, None), (True, None), (True, 5)]
)
def test_differences_are_paired(has_named_truths, fold_count):
    noise_a, noise_b = np.random.default_rng(1).normal(size=(2, 6, 5))
    error_functions = {
        "a": lambda truth, size, replicate: 50 + truth + noise_a[truth, replicate],
        "b": lambda truth, size, replicate: 50 + truth + noise_b[truth, replicate],
    }
    results = create_results(error_functions, truth_count=6, sample_sizes=[10], replicate_count=5)
    results["held_out_bits"] = results.kl_bits
    accumulator = summarize_results(
        results, has_named_truths=has_named_truths, fold_count=fold_count
    )
    row = accumulator.differences.iloc[1]

    differences = (noise_b - noise_a)[0] if has_named_truths else (noise_b - noise_a).mean(axis=1)
    half_width = np.ptp(stats.ttest_1samp(differences, 0).confidence_interval()) / 2
    if fold_count:
        half_width *= 1.5  # √(1 + 5/4)
    assert (row.hypothesis, row.against) == ("b", "a")
    assert row.low == pytest.approx(differences.mean() - half_width)
    assert row.high == pytest.approx(differences.mean() + half_width)


def test_intervals_are_over_truths():
    row = summarize_results(create_results(TWO_CRITERIA)).summarize_by_size().iloc[0]
    expected = stats.ttest_1samp([2] * 3 + [1] * 9, 0).confidence_interval()
    assert (row.rank_low, row.rank_high) == pytest.approx((max(expected.low, 1), expected.high))


def test_intervals_of_skewed_errors_stay_positive_and_cover_the_mean():
    errors = np.random.default_rng(0).exponential(size=(4000, 8))
    table = pd.DataFrame({"run": np.repeat(range(4000), 8), "kl_bits": errors.ravel()})
    intervals = compute_mean_interval(table, ["run"], "kl_bits")
    assert (intervals.kl_bits_low > 0).all()
    coverage = ((intervals.kl_bits_low < 1) & (intervals.kl_bits_high > 1)).mean()
    assert coverage == pytest.approx(0.95, abs=0.03)


def test_excess_is_over_the_best_criterion_without_min():
    standings = summarize_results(create_results(TWO_CRITERIA)).compute_standings()
    assert standings.hypothesis.tolist() == ["a", "b"]
    assert standings["rank"].tolist() == [1.25, 1.75]
    assert standings.excess_bits.tolist() == [0.25, 1.5]


def test_excess_is_over_min_if_every_truth_has_it():
    oracle = {"min": lambda truth, size, replicate: truth + replicate - 1}
    standings = summarize_results(create_results(TWO_CRITERIA | oracle)).compute_standings()
    assert standings.excess_bits.tolist() == [1, 2.25]


def test_a_baseline_that_some_truths_lack_is_dropped():
    results = create_results(TWO_CRITERIA | {"min": lambda *_: 0})
    accumulator = summarize_results(results[(results.hypothesis != "min") | (results.truth == "0")])
    assert set(accumulator.summarize_by_size().hypothesis) == {"a", "b"}
    assert accumulator.compute_standings().excess_bits.tolist() == [0.25, 1.5]


def test_each_of_a_few_truths_is_a_band_without_an_interval():
    results = create_results(TWO_CRITERIA, truth_count=3, sample_sizes=[10])
    bands = summarize_results(results).summarize_by_band()
    assert bands.truth_bits.unique().tolist() == pytest.approx([10, 11, 12])
    assert bands.kl_bits_high.isna().all()
