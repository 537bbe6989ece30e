"""The decomposition of the error and the winners, on synthetic results."""

import numpy as np
import pytest

from mdlstudy.analysis.convergence import decompose_error, find_winners

from support.synthetic_results import compute_means_by_truth, create_results

BITS_PER_PARAMETER = 1 / (2 * np.log(2))


@pytest.fixture(scope="module")
def asymptotic_means():
    """Means that follow the formula."""
    error_functions = {
        "independent": lambda truth, size, replicate: 0.5 + 10 * BITS_PER_PARAMETER / size,
    }
    results = create_results(error_functions, truth_count=3, sample_sizes=range(100, 200, 5))
    return compute_means_by_truth(results)


def test_the_estimation_error_matches_the_prediction_where_the_formula_is_exact(asymptotic_means):
    rows = decompose_error(asymptotic_means).query("hypothesis == 'independent'")
    assert rows.estimation_bits.tolist() == pytest.approx(rows.predicted_bits.tolist())


def test_a_tie_goes_to_the_fixed_network_and_is_not_clear():
    error_functions = {
        "independent": lambda truth, size, replicate: 1 if truth < 6 else 9,
        "mdl": lambda truth, size, replicate: 1 if truth < 6 else 5,
        "complete": lambda *_: 3,
        "chow_liu": lambda *_: 8,
    }
    winners = find_winners(
        compute_means_by_truth(create_results(error_functions, sample_sizes=[10]))
    )
    assert winners.winner.tolist() == ["independent", "complete"]
    assert winners["clear"].tolist() == [False, True]
