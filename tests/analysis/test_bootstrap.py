"""The bootstrap over truths and candidate sets."""

import numpy as np
import pytest

from mdlstudy.analysis.bootstrap import MissingResultsError, compute_percentile_interval

from support.claim_scenarios import CANDIDATE_SET_COUNT, SAMPLE_SIZES, TRUTH_COUNT, create_study


@pytest.mark.parametrize("noise_shape", [(1, TRUTH_COUNT, 1), (CANDIDATE_SET_COUNT, 1, 1)])
def test_intervals_resample_truths_and_candidate_sets_and_not_samples(noise_shape):
    noise = np.random.default_rng(1).normal(size=noise_shape)
    values = np.broadcast_to(noise, (CANDIDATE_SET_COUNT, TRUTH_COUNT, len(SAMPLE_SIZES)))
    interval = compute_percentile_interval(create_study({}).compute_mean(values))
    assert interval.estimate == pytest.approx(noise.mean())
    standard_error = noise.std() / noise.size**0.5
    assert interval.high - interval.low == pytest.approx(3.92 * standard_error, rel=0.3)


def test_a_missing_hypothesis_is_named_with_its_estimator():
    with pytest.raises(MissingResultsError, match="complete with fit=kt"):
        create_study({}, reading="mdl(fit=kt)").get_errors("complete")
