"""The draws for incomplete rows with large frequencies."""

import numpy as np

from mdlstudy._runtime.arrays import MISSING
from mdlstudy.learners.imputation.draws import expand_frequencies


def test_shared_draws_are_few_and_as_accurate_as_separate_ones():
    codes = np.array([[0, MISSING], [MISSING, MISSING]], np.uint16)
    frequency = 10_000_000
    rows = expand_frequencies(codes, np.array([frequency, frequency]))
    assert len(rows.weights) <= 1 << 14
    assert rows.weights.sum() == 2 * frequency
    has_two_missing = rows.codes[0] == MISSING
    errors = []
    for seed in range(20):
        uniforms = np.zeros(rows.codes.T.shape)
        uniforms[rows.codes.T == MISSING] = rows.draw_uniforms(
            rows.codes, np.random.default_rng(seed)
        )
        is_in_cell = (uniforms < [0.3, 0.6]).all(axis=1) & has_two_missing
        errors.append(rows.weights[is_in_cell].sum() - 0.18 * frequency)
    binomial_deviation = np.sqrt(frequency * 0.18 * 0.82)
    assert np.sqrt(np.mean(np.square(errors))) < 3 * binomial_deviation  # 40 if independent
