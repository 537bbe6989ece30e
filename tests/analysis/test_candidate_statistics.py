"""Statistics of the scores and errors of a sample's candidates."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from mdlstudy.analysis.candidate_statistics import compute_rank_correlation


def test_rank_correlation_matches_scipy():
    scores, errors = np.random.default_rng(2).integers(9, size=(2, 5, 40))
    expected = [spearmanr(x, y).statistic for x, y in zip(scores, errors, strict=True)]
    assert compute_rank_correlation(scores, errors) == pytest.approx(expected)
