"""Each claim's statistics, on synthetic studies where it is true and where it is false."""

from string import ascii_lowercase

import numpy as np
import pytest

from mdlstudy.analysis.checks import check_statistic
from mdlstudy.analysis.claims import CLAIMS

from support.claim_scenarios import (
    SKEWED_SCORES,
    compute_paper_candidate_errors,
    create_constant,
    create_study,
    is_odd_truth,
)


def override_candidate_errors(simple_truths=None, small_samples=None, large_samples=None):
    """Replace error as a function of score: on simple truths, or on complex ones by size."""

    def compute_errors(complexity, size, scores):
        if complexity < 0.5:
            override = simple_truths
        else:
            override = large_samples if size > 32 else small_samples
        if override is None:
            return compute_paper_candidate_errors(complexity, size, scores)
        return override(scores)

    return {"candidate_errors": compute_errors}


def compute_alternating_error(complexity, size):
    return 9.01 if is_odd_truth(complexity) else 0.01


def alternate_winner_at(alternating_size):
    """Make complexity uninformative about whether independent or complete wins, at one size."""

    def compute_error(complexity, size):
        return compute_alternating_error(complexity, size) if size == alternating_size else 0.5

    return {"complete": compute_error}


def correlate_positively_below(get_threshold):
    """Make error rise with score below a complexity that depends on the size, and fall above it."""

    def compute_errors(complexity, size, scores):
        return scores if complexity < get_threshold(size) else -scores

    return {"candidate_errors": compute_errors}


PAPER = {}
FAST_MDL = {"mdl": lambda complexity, size: 10 / size}
GROWING_POSITIVE_RANGE = correlate_positively_below(lambda size: size / 600)
SHRINKING_POSITIVE_RANGE = correlate_positively_below(lambda size: 30 / size)
OVERFITTING_MDL = {
    "mdl_parameter_count": create_constant(80),
    "structure_error_fraction": create_constant(0.1),
}
# For each part, the overrides that make it true, and those that make it false.
SCENARIOS = {
    "1a": ({"mdl": create_constant(0.3)}, PAPER),
    "2a": (PAPER, {"empty_rate": lambda complexity, size: 2 / size}),
    "2b": (PAPER, {"empty_rate": lambda complexity, size: size / 512}),
    "3a": (PAPER, {"chow_liu": lambda complexity, size: 2 if size == 512 else 1}),
    "4a": (PAPER, {"chow_liu": create_constant(0.01)}),
    "5a": (PAPER, {"independent": create_constant(1.5)}),
    "5b": (PAPER, {"chow_liu": create_constant(1.5)}),
    "5c": (PAPER, {"complete": create_constant(1.5)}),
    "6a": (PAPER, FAST_MDL),
    "6b": (FAST_MDL, PAPER),
    "7a": (PAPER, {"mdl": create_constant(0.01)}),
    "7b": (PAPER, {"complete": compute_alternating_error}),
    "7c": (alternate_winner_at(32), alternate_winner_at(512)),
    "8a": (PAPER, {"chow_liu": create_constant(0.01)}),
    "9a": (PAPER, override_candidate_errors(simple_truths=np.negative)),
    "9b": (PAPER, override_candidate_errors(large_samples=np.sqrt)),
    "9c": (PAPER, override_candidate_errors(small_samples=np.negative)),
    "9d": (GROWING_POSITIVE_RANGE, SHRINKING_POSITIVE_RANGE),
    "9e": (GROWING_POSITIVE_RANGE, SHRINKING_POSITIVE_RANGE),
    "10a": (PAPER, override_candidate_errors(simple_truths=lambda scores: 1 + scores / 1000)),
    "10b": (PAPER, override_candidate_errors(large_samples=lambda scores: 9 - scores / 1000)),
    "11a": (PAPER, {"candidate_scores": 3200 - SKEWED_SCORES}),
    "11b": (PAPER, {"optimal_score": create_constant(80)}),
    "12a": (PAPER, OVERFITTING_MDL),
    "12b": (OVERFITTING_MDL, PAPER),
    "12c": (OVERFITTING_MDL, PAPER),
    "13a": (PAPER, {"mdl(data_weight=2)": create_constant(4)}),
    "14a": (PAPER, {"mdl_tree": create_constant(4)}),
    "14b": (PAPER, {"mdl_tree": create_constant(4)}),
}
PARTS = {
    f"{number}{letter}": part
    for number, claim in CLAIMS.items()
    for letter, part in zip(ascii_lowercase, claim.parts, strict=False)
}


@pytest.mark.parametrize("part_name", PARTS)
def test_each_statistic_holds_where_true_and_fails_where_false(part_name):
    part = PARTS[part_name]
    size_slice = slice(-1, None) if part.size_scope == "largest" else slice(None)
    for overrides, expected in zip(SCENARIOS[part_name], ("holds", "fails"), strict=True):
        subset = create_study(overrides).select(part.band, size_slice)
        verdicts = {check_statistic(statistic, subset).verdict for statistic in part.statistics}
        assert verdicts == {expected}


def test_a_statistic_at_its_threshold_is_unclear():
    study = create_study({"mdl": lambda complexity, size: 9 if is_odd_truth(complexity) else 0})
    assert check_statistic(PARTS["1a"].statistics[0], study).verdict == "unclear"
