"""The summaries of the law's accuracy, on small tables with known answers."""

import pandas as pd
import pytest

from mdlstudy.analysis.law import compare_with_complete, summarize_accuracy, summarize_recovery


def test_the_development_truths_count_in_no_test_scope():
    keys = {
        "study": ["law_development", "law_states", "law_trees", "law_networks"],
        "truth": ["0", "0", "0", "asia"],
        "sample_size": 1000,
    }
    points = pd.DataFrame(keys).assign(
        predicted_bits=[9, 1.8, 2.6, 3], fixed_bits=1, simulated_bits=2, standard_error=0.1
    )
    edges = pd.DataFrame(keys).assign(predicted=[0.5, 1, 0.5, 0], simulated=[0, 0.9, 0.8, 0])
    accuracy = summarize_accuracy(points, edges).set_index(["scope", "sizes"])
    columns = ["truths", "median_miss", "median_bias", "detection_miss", "uncertain_detection_miss"]
    assert accuracy.loc[("random", "all"), columns].tolist() == pytest.approx(
        [2, 0.2, 0.1, 0.2, 0.3]
    )
    assert accuracy.median_miss["asia", "1,000"] == pytest.approx(0.5)


def test_the_crossover_follows_from_the_number_of_wins():
    points = pd.DataFrame({"truth_parameters": [40, 10, 20, 30]}).assign(
        study="law_development",
        sample_size=32,
        predicted_bits=[3, 1, 1, 1],
        simulated_bits=[3, 1, 1, 3],
        complete_predicted_bits=2,
        complete_simulated_bits=2,
    )
    row = compare_with_complete(points).iloc[0]
    assert (row.predicted_crossover, row.simulated_crossover, row.agreement) == (30, 20, 0.75)


def test_recovery_counts_only_the_samples_of_mdl():
    results = pd.DataFrame(
        {
            "hypothesis": ["mdl", "mdl", "min", "mdl"],
            "sample_size": [200, 300, 200, 9000],
            "shd": [0, 2, 0, 0],
            "truth_parameters": 10,
        }
    )
    recovery = summarize_recovery(results)
    assert recovery[["low", "samples", "recovered"]].to_numpy().tolist() == [
        [10, 2, 0.5],
        [300, 1, 1],
    ]
