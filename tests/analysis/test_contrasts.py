"""The paired comparisons behind the conclusions, on synthetic means."""

from itertools import product

import pandas as pd
import pytest

from mdlstudy.analysis.bootstrap import StudyBootstrap
from mdlstudy.analysis.contrasts import (
    compute_ranks_by_estimator,
    compute_ratios_to_mdl,
    compute_search_ratios,
)

INTERVAL_COLUMNS = ["estimate", "low", "high"]


def create_means(factors):
    """Give each hypothesis an error of its factor times the truth's, which spans a wide range."""
    return pd.DataFrame(
        {
            "truth": truth,
            "truth_bits": truth,
            "sample_size": size,
            "candidate_set": 0,
            "hypothesis": hypothesis,
            "kl_bits": factors[hypothesis] * 1.5**truth / size,
        }
        for truth, size, hypothesis in product(range(20), (32, 128), factors)
    )


@pytest.mark.parametrize("factor", [0.5, 2])
def test_search_ratios_are_paired(factor):
    exact_means = create_means({"mdl": factor, "complete": 4})
    study = StudyBootstrap(create_means({"mdl": 1}), exact_means=exact_means)
    ratios = compute_search_ratios(study)
    assert set(ratios.other) == {"sampled", "complete"}
    assert ratios.query("other == 'sampled'")[INTERVAL_COLUMNS].to_numpy() == pytest.approx(factor)
    assert ratios.query("one == 'sampled'")[INTERVAL_COLUMNS].to_numpy() == pytest.approx(0.25)


@pytest.mark.parametrize("factor", [0.5, 2])
def test_ratios_to_mdl_are_paired(factor):
    ratios = compute_ratios_to_mdl(create_means({"mdl": 3, "bic": 3 * factor}))
    assert ratios.query("hypothesis == 'bic'")[INTERVAL_COLUMNS].to_numpy() == pytest.approx(factor)


@pytest.mark.parametrize(("bic_kt_factor", "kt_leader"), [(1, "bic"), (9, "mdl")])
def test_ranks_are_among_the_criteria_that_have_every_estimator(bic_kt_factor, kt_leader):
    laplace_factors = {"mdl": 3, "bic": 2, "aic": 1, "chow_liu": 1}
    kt_factors = {"chow_liu(fit=kt)": 1, "mdl(fit=kt)": 3, "bic(fit=kt)": bic_kt_factor}
    ranks = compute_ranks_by_estimator(create_means(laplace_factors | kt_factors))
    assert set(ranks.criterion) == {"mdl", "bic"}
    leaders = ranks[ranks.place == 1].set_index("estimator").criterion
    assert leaders.to_dict() == {"laplace": "bic", "kt": kt_leader}
    assert list(ranks.behind) == list(ranks.place == 2)


@pytest.mark.parametrize(
    ("typical_factor", "outlier_factor", "expected_effect"),
    [(0.5, 0.5, "helps"), (2, 2, "harms"), (0.5, 9, "turns"), (1, 2, "unclear")],
)
def test_an_effect_needs_both_kinds_of_mean(typical_factor, outlier_factor, expected_effect):
    means = create_means({"mdl": 1, "bic": typical_factor})
    is_outlier = (means.truth == 19) & (means.hypothesis == "bic")
    means.loc[is_outlier, "kl_bits"] *= outlier_factor / typical_factor
    ratios = compute_ratios_to_mdl(means)
    assert set(ratios.query("hypothesis == 'bic'").effect) == {expected_effect}
