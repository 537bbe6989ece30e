"""The paper's claims, in parts, each with statistics whose thresholds follow from its wording.

"Most" is over a half, "often" over a quarter and "rarely" under a quarter; "near" an end of a
range is within a quarter of it. A *first* statistic was fixed before any study was run, and an
*added* one came later. docs/method.md has the rules that turn them into verdicts.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.analysis import measures
from mdlstudy.analysis.bootstrap import StudyBootstrap
from mdlstudy.analysis.candidate_statistics import (
    compute_fraction_below_mean,
    compute_fraction_in_lowest_quarter,
    compute_linear_correlation,
    compute_rank_correlation,
)

type Side = Literal["above", "below"]


class Statistic(NamedTuple):
    """A measure that should lie on one `side` of a `threshold` if the claim is true."""

    description: str
    measure: Callable[[StudyBootstrap], FloatArray]
    side: Side = "above"
    threshold: float = 0
    is_added: bool = False


class ClaimPart(NamedTuple):
    """One assertion of a claim, about the truths in a complexity `band`."""

    wording: str
    source: str  # the study that tests it, as a key of a design in `run_checks`
    band: str
    # It is about `each` sample size, the `largest`, or the `change` from smallest to largest.
    size_scope: Literal["each", "largest", "change"]
    statistics: list[Statistic]
    is_decisive: bool = True  # False if the paper did not observe it


class Claim(NamedTuple):
    """A claim of the paper, whose `parts` are lettered in order."""

    wording: str
    parts: list[ClaimPart]


def _negate_statistics(statistics: list[Statistic]) -> list[Statistic]:
    """Reverse `statistics` that should be above their thresholds, to test a stated exception."""
    return [statistic._replace(side="below", is_added=True) for statistic in statistics]


def _create_saving_statistics(
    hypothesis: str, rivals: Sequence[str], rival_label: str
) -> list[Statistic]:
    return [
        Statistic(
            f"share saved of {rival_label}'s mean error",
            partial(measures.compute_saving, hypothesis=hypothesis, rivals=rivals),
            is_added=True,
        ),
        Statistic(
            f"share saved of {rival_label}'s geometric mean error",
            partial(measures.compute_geometric_saving, hypothesis=hypothesis, rivals=rivals),
            is_added=True,
        ),
    ]


def _create_remedy_statistics(remedy: str, *, is_added: bool = False) -> list[Statistic]:
    saving, geometric_saving = _create_saving_statistics(remedy, ["mdl"], "MDL")
    net_win_rate = Statistic(
        "share of points where it helps, less that where it harms",
        partial(measures.compute_net_win_rate, hypothesis=remedy, rival="mdl"),
        is_added=True,
    )
    return [saving._replace(is_added=is_added), geometric_saving, net_win_rate]


def _create_near_oracle_part(
    label: str, hypothesis: str, oracle: Literal["min", "max"]
) -> ClaimPart:
    return ClaimPart(
        f"{label} is near {oracle.upper()} on complex truths",
        source="ten",
        band="complex",
        size_scope="each",
        statistics=[
            Statistic(
                "place of its mean error between MIN (0) and MAX (1)",
                partial(measures.compute_normalized_error, hypothesis=hypothesis),
                side="above" if oracle == "max" else "below",
                threshold=0.75 if oracle == "max" else 0.25,
            ),
            Statistic(
                "share of points where it is near",
                partial(measures.compute_near_oracle_rate, hypothesis=hypothesis, oracle=oracle),
                threshold=0.5,
                is_added=True,
            ),
        ],
    )


def _create_correlation_statistics(side: Side) -> list[Statistic]:
    return [
        Statistic(
            "rank correlation",
            partial(measures.compute_mean_correlation, correlation=compute_rank_correlation),
            side=side,
        ),
        Statistic(
            "linear correlation",
            partial(measures.compute_mean_correlation, correlation=compute_linear_correlation),
            side=side,
            is_added=True,
        ),
    ]


def _create_curve_statistics(curve: str, *, slope_sign: int, rival_curve: str) -> list[Statistic]:
    compute_rate = partial(measures.compute_best_fit_rate, curve=curve, slope_sign=slope_sign)
    return [
        Statistic(
            "share of samples where it is the best of three curves",
            partial(compute_rate, rival_curves=["line", rival_curve]),
            threshold=0.5,
        ),
        Statistic(
            "share of samples where it fits better than a line",
            partial(compute_rate, rival_curves=["line"]),
            threshold=0.5,
            is_added=True,
        ),
    ]


_FASTER_CONVERGENCE_STATISTICS = [
    Statistic(
        "mean halvings of complete's error, less those of MDL's",
        measures.compute_mean_extra_halvings,
    ),
    Statistic(
        "halvings of complete's mean error, less those of MDL's",
        measures.compute_extra_halvings_of_mean,
        is_added=True,
    ),
    Statistic(
        "share of truths where complete's error halves more often",
        measures.compute_faster_convergence_rate,
        threshold=0.5,
        is_added=True,
    ),
]
_CORRELATION_RISE_STATISTICS = [
    Statistic(
        "rise in the share of truths with a positive rank correlation",
        partial(measures.compute_positive_rate_rise, correlation=compute_rank_correlation),
        is_added=True,
    ),
    Statistic(
        "rise in the share of truths with a positive linear correlation",
        partial(measures.compute_positive_rate_rise, correlation=compute_linear_correlation),
        is_added=True,
    ),
    Statistic(
        "rise in the rank correlation",
        partial(measures.compute_correlation_rise, correlation=compute_rank_correlation),
        is_added=True,
    ),
]
_CORRELATION_ATTENUATION_STATISTICS = [
    Statistic(
        "rank correlation at the smallest size, less half that at the largest",
        partial(
            measures.compute_correlation_attenuation,
            correlation=compute_rank_correlation,
            factor=0.5,
        ),
    ),
    Statistic(
        "linear correlation at the smallest size, less half that at the largest",
        partial(
            measures.compute_correlation_attenuation,
            correlation=compute_linear_correlation,
            factor=0.5,
        ),
        is_added=True,
    ),
    Statistic(
        "rank correlation at the smallest size, less that at the largest",
        partial(
            measures.compute_correlation_attenuation, correlation=compute_rank_correlation, factor=1
        ),
        is_added=True,
    ),
]
_UNDERFITTING_STATISTICS = [
    Statistic(
        "share of points where MDL has fewer parameters than MIN",
        measures.compute_underfit_rate,
        threshold=0.5,
    ),
    Statistic(
        "share of MDL's mean error that its structure cannot represent",
        measures.compute_structure_error_fraction,
        threshold=0.5,
        is_added=True,
    ),
]

CLAIMS = {
    1: Claim(
        "With 5 variables and enough data, MDL beats the complete network over a wide middle range",
        [
            ClaimPart(
                "MDL beats complete in the middle (5 variables)",
                source="five",
                band="middle half",
                size_scope="largest",
                statistics=[
                    Statistic(
                        "share of points where MDL beats complete",
                        partial(measures.compute_win_rate, hypothesis="mdl", rival="complete"),
                        threshold=0.5,
                    ),
                    *_create_saving_statistics("mdl", ["complete"], "complete"),
                ],
            )
        ],
    ),
    2: Claim(
        "MDL often picks the independent network, most of all on small samples",
        [
            ClaimPart(
                "MDL often picks no edge",
                source="ten",
                band="all",
                size_scope="each",
                statistics=[
                    Statistic(
                        "share of samples where MDL picks no edge",
                        measures.compute_empty_rate,
                        threshold=0.25,
                    ),
                    Statistic(
                        "share of points where it does on most samples",
                        measures.compute_mostly_empty_rate,
                        threshold=0.25,
                        is_added=True,
                    ),
                ],
            ),
            ClaimPart(
                "MDL picks no edge more often on small samples",
                source="ten",
                band="all",
                size_scope="change",
                statistics=[
                    Statistic(
                        "fall in the share of samples with no edge",
                        measures.compute_empty_rate_fall,
                    )
                ],
            ),
        ],
    ),
    3: Claim(
        "Error falls as the sample grows",
        [
            ClaimPart(
                "Error falls as the sample grows",
                source="ten",
                band="all",
                size_scope="change",
                statistics=[
                    Statistic(
                        "least relative fall in mean error, over the four and each step",
                        measures.compute_min_error_fall,
                    ),
                    Statistic(
                        "least relative fall in geometric mean error",
                        measures.compute_min_geometric_error_fall,
                        is_added=True,
                    ),
                    Statistic(
                        "least share of truths whose error falls",
                        measures.compute_min_improvement_rate,
                        threshold=0.5,
                        is_added=True,
                    ),
                ],
            )
        ],
    ),
    4: Claim(
        "The independent network is best for very simple truths",
        [
            ClaimPart(
                "Independent is best on very simple truths",
                source="ten",
                band="very simple",
                size_scope="each",
                statistics=[
                    Statistic(
                        "share of points where none of the four beats independent",
                        partial(measures.compute_unbeaten_rate, hypotheses=["independent"]),
                        threshold=0.5,
                    ),
                    *_create_saving_statistics(
                        "independent", ["complete", "chow_liu", "mdl"], "the best rival"
                    ),
                ],
            )
        ],
    ),
    5: Claim(
        "On complex truths, Chow-Liu and independent are near MAX, and complete is near MIN",
        [
            _create_near_oracle_part("Independent", "independent", "max"),
            _create_near_oracle_part("Chow-Liu", "chow_liu", "max"),
            _create_near_oracle_part("Complete", "complete", "min"),
        ],
    ),
    6: Claim(
        "The complete network converges faster than MDL, except on very simple truths",
        [
            ClaimPart(
                "Complete converges faster than MDL",
                source="ten",
                band="not very simple",
                size_scope="change",
                statistics=_FASTER_CONVERGENCE_STATISTICS,
            ),
            ClaimPart(
                "Complete is no faster on very simple truths",
                source="ten",
                band="very simple",
                size_scope="change",
                statistics=_negate_statistics(_FASTER_CONVERGENCE_STATISTICS),
            ),
        ],
    ),
    7: Claim(
        "Independent or complete is the best of the four at most points, and the switch is "
        "abrupt, particularly on larger samples",
        [
            ClaimPart(
                "Independent or complete is mostly best",
                source="ten",
                band="all",
                size_scope="each",
                statistics=[
                    Statistic(
                        "share of points where independent or complete is best",
                        partial(
                            measures.compute_unbeaten_rate, hypotheses=["independent", "complete"]
                        ),
                        threshold=0.5,
                    ),
                    Statistic(
                        "share that the better of them saves of the better other's error",
                        measures.compute_fixed_network_saving,
                        is_added=True,
                    ),
                ],
            ),
            ClaimPart(
                "The switch between them is abrupt",
                source="ten",
                band="all",
                size_scope="each",
                statistics=[
                    Statistic(
                        "share of points where one cut in complexity tells which wins",
                        measures.compute_threshold_accuracy,
                        threshold=0.9,
                    )
                ],
            ),
            ClaimPart(
                "The switch is more abrupt on larger samples",
                source="ten",
                band="all",
                size_scope="change",
                statistics=[
                    Statistic(
                        "rise in the share that one cut tells",
                        measures.compute_threshold_accuracy_rise,
                        is_added=True,
                    )
                ],
            ),
        ],
    ),
    8: Claim(
        "Chow-Liu rarely beats MDL",
        [
            ClaimPart(
                "Chow-Liu rarely beats MDL",
                source="ten",
                band="all",
                size_scope="each",
                statistics=[
                    Statistic(
                        "share of points where Chow-Liu beats MDL",
                        partial(measures.compute_win_rate, hypothesis="chow_liu", rival="mdl"),
                        side="below",
                        threshold=0.25,
                    ),
                    *_create_saving_statistics("mdl", ["chow_liu"], "Chow-Liu"),
                ],
            )
        ],
    ),
    9: Claim(
        "Score and error correlate positively on simple truths and negatively on complex ones; "
        "small samples wash out the negative part, and larger ones extend the positive",
        [
            ClaimPart(
                "The correlation is positive on very simple truths",
                source="candidates",
                band="very simple",
                size_scope="each",
                statistics=_create_correlation_statistics("above"),
            ),
            ClaimPart(
                "The correlation is negative on complex truths",
                source="candidates",
                band="complex",
                size_scope="largest",
                statistics=_create_correlation_statistics("below"),
            ),
            ClaimPart(
                "Small samples wash out the negative correlation",
                source="candidates",
                band="complex",
                size_scope="change",
                statistics=_CORRELATION_ATTENUATION_STATISTICS,
            ),
            ClaimPart(
                "More data extend the positive one (5 variables)",
                source="five candidates",
                band="not very simple",
                size_scope="change",
                statistics=_CORRELATION_RISE_STATISTICS,
            ),
            ClaimPart(
                "More data extend the positive one (10 variables)",
                source="candidates",
                band="not very simple",
                size_scope="change",
                statistics=_CORRELATION_RISE_STATISTICS,
                is_decisive=False,
            ),
        ],
    ),
    10: Claim(
        "Error grows logarithmically with score on simple truths, and falls exponentially on "
        "complex ones",
        [
            ClaimPart(
                "Error grows logarithmically on very simple truths",
                source="candidates",
                band="very simple",
                size_scope="each",
                statistics=_create_curve_statistics(
                    "logarithm", slope_sign=1, rival_curve="exponential"
                ),
            ),
            ClaimPart(
                "Error falls exponentially on complex truths",
                source="candidates",
                band="complex",
                size_scope="largest",
                statistics=_create_curve_statistics(
                    "exponential", slope_sign=-1, rival_curve="logarithm"
                ),
            ),
        ],
    ),
    11: Claim(
        "Scores bunch at the low end, so random sampling may find a low-scoring network",
        [
            ClaimPart(
                "Scores bunch at the low end",
                source="candidates",
                band="all",
                size_scope="each",
                statistics=[
                    Statistic(
                        "share of candidates in the lowest quarter of the range of scores",
                        partial(
                            measures.compute_mean_score_statistic,
                            statistic=compute_fraction_in_lowest_quarter,
                        ),
                        threshold=0.5,
                    ),
                    Statistic(
                        "share of candidates below the mean score",
                        partial(
                            measures.compute_mean_score_statistic,
                            statistic=compute_fraction_below_mean,
                        ),
                        threshold=0.5,
                        is_added=True,
                    ),
                ],
            ),
            ClaimPart(
                "Sampling finds a low-scoring network",
                source="candidates",
                band="all",
                size_scope="each",
                statistics=[
                    Statistic(
                        "relative excess of the best sampled score over the best of all",
                        measures.compute_mean_optimality_gap,
                        side="below",
                        threshold=0.05,
                    ),
                    Statistic(
                        "share of points where that is under 5%",
                        measures.compute_near_optimal_rate,
                        threshold=0.5,
                        is_added=True,
                    ),
                ],
            ),
        ],
    ),
    12: Claim(
        "MDL underfits unless the sample is large or the truth very simple",
        [
            ClaimPart(
                "MDL underfits at the paper's sample sizes",
                source="ten",
                band="not very simple",
                size_scope="each",
                statistics=_UNDERFITTING_STATISTICS,
            ),
            ClaimPart(
                "MDL does not underfit a large sample",
                source="large",
                band="not very simple",
                size_scope="largest",
                statistics=_negate_statistics(_UNDERFITTING_STATISTICS),
            ),
            ClaimPart(
                "MDL does not underfit very simple truths",
                source="ten",
                band="very simple",
                size_scope="each",
                statistics=_negate_statistics(_UNDERFITTING_STATISTICS),
            ),
        ],
    ),
    13: Claim(
        "Weighting the data term more would help",
        [
            ClaimPart(
                "Doubling the data term helps",
                source="remedies",
                band="all",
                size_scope="each",
                statistics=_create_remedy_statistics("mdl(data_weight=2)"),
            )
        ],
    ),
    14: Claim(
        "Coding tables as decision trees would help",
        [
            ClaimPart(
                "Tree tables help",
                source="remedies",
                band="all",
                size_scope="each",
                statistics=_create_remedy_statistics("mdl_tree"),
            ),
            ClaimPart(
                "Tree tables help where the truth has them",
                source="trees",
                band="all",
                size_scope="each",
                statistics=_create_remedy_statistics("mdl_tree", is_added=True),
            ),
        ],
    ),
}
