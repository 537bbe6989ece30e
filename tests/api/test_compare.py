"""`compare`, against a literal calculation."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mdlstudy import compare


def compute_expected_interval(fold_bits):
    """Compute the mean of `fold_bits` and its 95% interval, with Nadeau and Bengio's variance."""
    fold_count = len(fold_bits)
    mean = fold_bits.mean()
    standard_error = fold_bits.std(ddof=1) * math.sqrt(1 / fold_count + 1 / (fold_count - 1))
    return pytest.approx((mean, *stats.t.interval(0.95, fold_count - 1, mean, standard_error)))


def test_leave_one_out_matches_a_literal_calculation():
    labels = [*"aaaaabbbc"]  # c is absent from the training rows of its fold
    row_count = len(labels)
    frame = pd.DataFrame({"x": labels, "y": labels})
    result = compare(frame, criteria=["mdl(data_weight=0.001)", "loglik"], folds=row_count)
    label_counts = np.array([Counter(labels)[label] for label in labels])
    marginal_bits = -np.log2(label_counts / (row_count - 1 + 3))
    joint_bits = marginal_bits - np.log2(label_counts / (label_counts - 1 + 3))

    best, other = result.criteria
    assert (best.criterion, best.edges, other.edges) == ("loglik", 1, 0)
    assert (best.held_out_bits, best.low, best.high) == compute_expected_interval(joint_bits)
    expected_excess = compute_expected_interval(2 * marginal_bits - joint_bits)
    assert (other.excess_bits, other.excess_low, other.excess_high) == expected_excess
