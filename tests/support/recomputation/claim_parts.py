"""The parts of the claims and their statistics, as docs/method.md defines them."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from recomputation.results import MIN_ERROR, TIE_TOLERANCE

PAPER_HYPOTHESES = ["independent", "complete", "chow_liu", "mdl"]
ABOVE = 1
BELOW = -1


class Statistic(NamedTuple):
    measure: Callable  # from a Subset to an estimate, followed by its value in each resample
    side: int = ABOVE
    threshold: float = 0


class Part(NamedTuple):
    role_by_design: dict[str, str]
    band: str
    size_scope: str  # "each", "largest" or "change"
    statistics: list[Statistic]
    is_added: bool = False  # True if it has no first statistic


def compute_change(values):
    """Subtract the values at the smallest sample size from those at the largest."""
    values = values.astype(float)
    return values[..., -1] - values[..., 0]


def average(compute_values):
    """Turn a function that gives a value for each point of a subset into a measure."""
    return lambda subset: subset.compute_mean(compute_values(subset))


def average_change(compute_values):
    """Create a measure of the mean change in the values that `compute_values` gives."""
    return average(lambda subset: compute_change(compute_values(subset)))


def negate_statistics(statistics):
    return [statistic._replace(side=BELOW) for statistic in statistics]


def create_win_statistic(hypothesis, rival, side, threshold):
    return Statistic(
        average(lambda subset: subset.has_lower_error(hypothesis, rival)), side, threshold
    )


def create_saving_statistics(hypothesis, rivals):
    def compute_saving(subset):
        rival_error = np.min([subset.compute_mean_error(rival) for rival in rivals], axis=0)
        return 1 - subset.compute_mean_error(hypothesis) / rival_error

    def compute_geometric_saving(subset):
        log_ratios = [
            subset.compute_mean(subset.get_log_errors(hypothesis) - subset.get_log_errors(rival))
            for rival in rivals
        ]
        return 1 - 2 ** np.max(log_ratios, axis=0)

    return [Statistic(compute_saving), Statistic(compute_geometric_saving)]


def create_remedy_statistics(remedy):
    def compute_net_wins(subset):
        wins = subset.has_lower_error(remedy, "mdl").astype(float)
        return wins - subset.has_lower_error("mdl", remedy)

    return [*create_saving_statistics(remedy, ["mdl"]), Statistic(average(compute_net_wins))]


def create_near_oracle_statistics(hypothesis, side, threshold):
    def compute_normalized_mean(subset):
        mean, low, high = map(subset.compute_mean_error, (hypothesis, "min", "max"))
        return (mean - low) / (high - low)

    def is_near(subset):
        errors, low, high = map(subset.get_errors, (hypothesis, "min", "max"))
        normalized_errors = (errors - low) / (high - low).clip(TIE_TOLERANCE)
        return side * (normalized_errors - threshold) > 0

    return [
        Statistic(compute_normalized_mean, side, threshold),
        Statistic(average(is_near), threshold=0.5),
    ]


def create_candidate_statistics(names, side=ABOVE, threshold=0):
    return [
        Statistic(average(partial(get_candidate_statistic, name=name)), side, threshold)
        for name in names
    ]


def create_attenuation_statistic(correlation, factor):
    def compute_attenuation(subset):
        correlations = subset.get_candidate_statistic(correlation)
        return correlations[..., 0] - factor * correlations[..., -1]

    return Statistic(average(compute_attenuation))


def get_candidate_statistic(subset, name):
    return subset.get_candidate_statistic(name)


def get_empty_rates(subset):
    return subset.get_values("mdl", "empty")


def is_unbeaten(subset, hypothesis):
    return sum(subset.has_lower_error(rival, hypothesis) for rival in PAPER_HYPOTHESES) == 0


def is_fixed_network_best(subset):
    return is_unbeaten(subset, "independent") | is_unbeaten(subset, "complete")


def compute_fixed_network_saving(subset):
    fixed = np.minimum(subset.get_errors("independent"), subset.get_errors("complete"))
    learned = np.minimum(subset.get_errors("mdl"), subset.get_errors("chow_liu"))
    return 1 - subset.compute_mean(fixed) / subset.compute_mean(learned)


def minimize_over_steps(compute_fall):
    """Create a measure of the minimum of `compute_fall` over hypotheses and steps in size."""

    def compute_minimum(subset):
        falls = []
        for hypothesis, step in product(PAPER_HYPOTHESES, range(subset.size_count - 1)):
            errors = subset.get_errors(hypothesis)
            falls.append(compute_fall(subset, errors[..., step], errors[..., step + 1]))
        return np.min(falls, axis=0)

    return compute_minimum


def compute_mean_fall(subset, before, after):
    return 1 - subset.compute_mean(after) / subset.compute_mean(before)


def compute_geometric_fall(subset, before, after):
    return 1 - np.exp(subset.compute_mean(np.log(after.clip(MIN_ERROR) / before.clip(MIN_ERROR))))


def compute_improvement_rate(subset, before, after):
    return subset.compute_mean(before - after > TIE_TOLERANCE)


def count_halvings(subset, hypothesis):
    return -compute_change(subset.get_log_errors(hypothesis))


def count_extra_halvings(subset):
    return count_halvings(subset, "complete") - count_halvings(subset, "mdl")


def count_halvings_of_mean(subset, hypothesis):
    errors = subset.get_errors(hypothesis)
    return np.log2(subset.compute_mean(errors[..., 0]) / subset.compute_mean(errors[..., -1]))


def count_extra_halvings_of_mean(subset):
    return count_halvings_of_mean(subset, "complete") - count_halvings_of_mean(subset, "mdl")


def compute_threshold_accuracies(subset):
    """Compute, for each resample and size, the accuracy of the best threshold in complexity."""
    thresholds = [*np.unique(subset.truth_bits), np.inf]
    is_above = subset.truth_bits[:, None] >= thresholds
    multiplicities = subset.truth_multiplicities
    correct_counts = [
        multiplicities @ (is_above == complete_wins[:, None])
        for complete_wins in subset.has_lower_error("complete", "independent")[0].T
    ]
    return (np.max(correct_counts, axis=2) / multiplicities.sum(axis=1)).T


def compute_optimality_gaps(subset):
    optimal_scores = subset.get_values("mdl", "score_bits", exact=True)
    return subset.get_values("mdl", "score_bits") / optimal_scores - 1


def has_fewer_parameters(subset):
    return subset.get_values("mdl", "parameters") < subset.get_values("min", "parameters")


def compute_structure_error_fraction(subset):
    structure_error = subset.compute_mean(subset.get_values("mdl", "structure_kl_bits"))
    return structure_error / subset.compute_mean_error("mdl")


MAIN_ROLES = {"paper": "sampled", "exact": "exact"}
LARGE_ROLES = {"paper": "large_sampled", "exact": "large_exact"}
REMEDY_ROLES = {"paper": "remedies_sampled", "exact": "remedies_exact"}
TREE_ROLES = {"paper": "trees_sampled", "exact": "trees_exact"}
CANDIDATE_ROLES = {"paper": "sampled"}

FASTER_CONVERGENCE = [
    Statistic(average(count_extra_halvings)),
    Statistic(count_extra_halvings_of_mean),
    Statistic(average(lambda subset: count_extra_halvings(subset) > 0), threshold=0.5),
]
UNDERFITTING = [
    Statistic(average(has_fewer_parameters), threshold=0.5),
    Statistic(compute_structure_error_fraction, threshold=0.5),
]

# The parts that decide a verdict, by claim number and letter.
PARTS = {
    (1, "a"): Part(
        {"paper": "five"},
        "middle half",
        "largest",
        [
            create_win_statistic("mdl", "complete", ABOVE, 0.5),
            *create_saving_statistics("mdl", ["complete"]),
        ],
    ),
    (2, "a"): Part(
        MAIN_ROLES,
        "all",
        "each",
        [
            Statistic(average(get_empty_rates), threshold=0.25),
            Statistic(average(lambda subset: get_empty_rates(subset) > 0.5), threshold=0.25),
        ],
    ),
    (2, "b"): Part(
        MAIN_ROLES,
        "all",
        "change",
        [Statistic(average_change(lambda subset: -get_empty_rates(subset)))],
    ),
    (3, "a"): Part(
        MAIN_ROLES,
        "all",
        "change",
        [
            Statistic(minimize_over_steps(compute_mean_fall)),
            Statistic(minimize_over_steps(compute_geometric_fall)),
            Statistic(minimize_over_steps(compute_improvement_rate), threshold=0.5),
        ],
    ),
    (4, "a"): Part(
        MAIN_ROLES,
        "very simple",
        "each",
        [
            Statistic(average(partial(is_unbeaten, hypothesis="independent")), threshold=0.5),
            *create_saving_statistics("independent", ["complete", "chow_liu", "mdl"]),
        ],
    ),
    (5, "a"): Part(
        MAIN_ROLES, "complex", "each", create_near_oracle_statistics("independent", ABOVE, 0.75)
    ),
    (5, "b"): Part(
        MAIN_ROLES, "complex", "each", create_near_oracle_statistics("chow_liu", ABOVE, 0.75)
    ),
    (5, "c"): Part(
        MAIN_ROLES, "complex", "each", create_near_oracle_statistics("complete", BELOW, 0.25)
    ),
    (6, "a"): Part(MAIN_ROLES, "not very simple", "change", FASTER_CONVERGENCE),
    (6, "b"): Part(
        MAIN_ROLES, "very simple", "change", negate_statistics(FASTER_CONVERGENCE), is_added=True
    ),
    (7, "a"): Part(
        MAIN_ROLES,
        "all",
        "each",
        [
            Statistic(average(is_fixed_network_best), threshold=0.5),
            Statistic(compute_fixed_network_saving),
        ],
    ),
    (7, "b"): Part(
        MAIN_ROLES,
        "all",
        "each",
        [
            Statistic(
                lambda subset: compute_threshold_accuracies(subset).mean(axis=1), threshold=0.9
            )
        ],
    ),
    (7, "c"): Part(
        MAIN_ROLES,
        "all",
        "change",
        [Statistic(lambda subset: compute_change(compute_threshold_accuracies(subset)))],
        is_added=True,
    ),
    (8, "a"): Part(
        MAIN_ROLES,
        "all",
        "each",
        [
            create_win_statistic("chow_liu", "mdl", BELOW, 0.25),
            *create_saving_statistics("mdl", ["chow_liu"]),
        ],
    ),
    (9, "a"): Part(
        CANDIDATE_ROLES, "very simple", "each", create_candidate_statistics(["rank", "linear"])
    ),
    (9, "b"): Part(
        CANDIDATE_ROLES,
        "complex",
        "largest",
        create_candidate_statistics(["rank", "linear"], BELOW),
    ),
    (9, "c"): Part(
        CANDIDATE_ROLES,
        "complex",
        "change",
        [
            create_attenuation_statistic("rank", factor=0.5),
            create_attenuation_statistic("linear", factor=0.5),
            create_attenuation_statistic("rank", factor=1),
        ],
    ),
    (9, "d"): Part(
        {"paper": "five_sampled"},
        "not very simple",
        "change",
        [
            Statistic(average_change(lambda subset: subset.get_candidate_statistic("rank") > 0)),
            Statistic(average_change(lambda subset: subset.get_candidate_statistic("linear") > 0)),
            Statistic(average_change(lambda subset: subset.get_candidate_statistic("rank"))),
        ],
        is_added=True,
    ),
    (10, "a"): Part(
        CANDIDATE_ROLES,
        "very simple",
        "each",
        create_candidate_statistics(["log best", "log over line"], threshold=0.5),
    ),
    (10, "b"): Part(
        CANDIDATE_ROLES,
        "complex",
        "largest",
        create_candidate_statistics(["exp best", "exp over line"], threshold=0.5),
    ),
    (11, "a"): Part(
        CANDIDATE_ROLES,
        "all",
        "each",
        create_candidate_statistics(["lowest quarter", "below mean"], threshold=0.5),
    ),
    (11, "b"): Part(
        CANDIDATE_ROLES,
        "all",
        "each",
        [
            Statistic(average(compute_optimality_gaps), BELOW, 0.05),
            Statistic(
                average(lambda subset: compute_optimality_gaps(subset) < 0.05), threshold=0.5
            ),
        ],
    ),
    (12, "a"): Part(MAIN_ROLES, "not very simple", "each", UNDERFITTING),
    (12, "b"): Part(
        LARGE_ROLES, "not very simple", "largest", negate_statistics(UNDERFITTING), is_added=True
    ),
    (12, "c"): Part(
        MAIN_ROLES, "very simple", "each", negate_statistics(UNDERFITTING), is_added=True
    ),
    (13, "a"): Part(REMEDY_ROLES, "all", "each", create_remedy_statistics("mdl(data_weight=2)")),
    (14, "a"): Part(REMEDY_ROLES, "all", "each", create_remedy_statistics("mdl_tree")),
    (14, "b"): Part(TREE_ROLES, "all", "each", create_remedy_statistics("mdl_tree"), is_added=True),
}
