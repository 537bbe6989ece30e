"""The quantities that the claims' statistics measure, on the truths and sizes of a `study`.

Each public function returns a bootstrap vector: the estimate, then its value in each resample. A
*point* is one truth at one sample size, averaged over replicates. A *change*, *rise* or *fall* runs
from the smallest sample size to the largest.
"""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy.analysis.bootstrap import ScoreErrorStatistic, ScoreStatistic, StudyBootstrap
from mdlstudy.analysis.candidate_statistics import fit_curves, get_curve_fit
from mdlstudy.analysis.hypotheses import PAPER_HYPOTHESES
from mdlstudy.analysis.means import MIN_ERROR_BITS

_TIE_TOLERANCE = 1e-7  # errors closer than this many bits are equal


def _has_lower_error(study: StudyBootstrap, hypothesis: str, rival: str) -> BoolArray:
    return study.get_errors(hypothesis) < study.get_errors(rival) - _TIE_TOLERANCE


def _compute_log_errors(study: StudyBootstrap, hypothesis: str) -> FloatArray:
    return np.log2(np.maximum(study.get_errors(hypothesis), MIN_ERROR_BITS))


def _compute_mean_error(study: StudyBootstrap, hypothesis: str) -> FloatArray:
    return study.compute_mean(study.get_errors(hypothesis))


def _compute_change(values: FloatArray) -> FloatArray:
    return values[..., -1] - values[..., 0]


def _compute_mean_by_size(study: StudyBootstrap, values: FloatArray | BoolArray) -> FloatArray:
    """Compute a bootstrap vector for each sample size, as the rows of an array."""
    return np.array([study.compute_mean(at_size) for at_size in np.moveaxis(values, 2, 0)])


# Comparisons of hypotheses


def compute_win_rate(study: StudyBootstrap, hypothesis: str, rival: str) -> FloatArray:
    """Compute the fraction of points where `hypothesis` has a lower error than `rival`."""
    return study.compute_mean(_has_lower_error(study, hypothesis, rival))


def compute_net_win_rate(study: StudyBootstrap, hypothesis: str, rival: str) -> FloatArray:
    """Compute the win rate of `hypothesis` minus that of `rival`, so that ties do not count."""
    return compute_win_rate(study, hypothesis, rival) - compute_win_rate(study, rival, hypothesis)


def compute_saving(study: StudyBootstrap, hypothesis: str, rivals: Sequence[str]) -> FloatArray:
    """Compute the fraction of the lowest mean error among `rivals` that `hypothesis` saves."""
    rival_error = np.min([_compute_mean_error(study, rival) for rival in rivals], axis=0)
    return 1 - _compute_mean_error(study, hypothesis) / rival_error


def compute_geometric_saving(
    study: StudyBootstrap, hypothesis: str, rivals: Sequence[str]
) -> FloatArray:
    """Compute the fraction of the lowest geometric mean error of `rivals` that `hypothesis` saves.

    In a geometric mean, a simple truth counts as much as a complex one.
    """
    rival_logs = [study.compute_mean(_compute_log_errors(study, rival)) for rival in rivals]
    mean_log = study.compute_mean(_compute_log_errors(study, hypothesis))
    return 1 - np.exp2(mean_log - np.min(rival_logs, axis=0))


def compute_unbeaten_rate(study: StudyBootstrap, hypotheses: Sequence[str]) -> FloatArray:
    """Compute the fraction of points where one of `hypotheses` is best in `PAPER_HYPOTHESES`."""
    is_beaten = [
        np.any([_has_lower_error(study, rival, hypothesis) for rival in PAPER_HYPOTHESES], axis=0)
        for hypothesis in hypotheses
    ]
    return study.compute_mean(~np.all(is_beaten, axis=0))


def compute_fixed_network_saving(study: StudyBootstrap) -> FloatArray:
    """Compute the saving of the better fixed network at each point over the better learned one."""
    fixed_errors = np.minimum(study.get_errors("independent"), study.get_errors("complete"))
    learned_errors = np.minimum(study.get_errors("chow_liu"), study.get_errors("mdl"))
    return 1 - study.compute_mean(fixed_errors) / study.compute_mean(learned_errors)


def compute_normalized_error(study: StudyBootstrap, hypothesis: str) -> FloatArray:
    """Compute the mean error of `hypothesis`, on a scale from MIN's (0) to MAX's (1)."""
    min_errors = study.get_errors("min")
    mean_excess = study.compute_mean(study.get_errors(hypothesis) - min_errors)
    return mean_excess / study.compute_mean(study.get_errors("max") - min_errors)


def compute_near_oracle_rate(study: StudyBootstrap, hypothesis: str, oracle: str) -> FloatArray:
    """Compute the fraction of points where `hypothesis` is near `oracle`, `min` or `max`.

    Near is within a quarter of the range between the two oracles.
    """
    min_errors = study.get_errors("min")
    ranges = np.maximum(study.get_errors("max") - min_errors, _TIE_TOLERANCE)
    normalized_errors = (study.get_errors(hypothesis) - min_errors) / ranges
    is_near = normalized_errors > 0.75 if oracle == "max" else normalized_errors < 0.25
    return study.compute_mean(is_near)


# MDL's structures


def compute_empty_rate(study: StudyBootstrap) -> FloatArray:
    """Compute the fraction of samples on which MDL picks no edge."""
    return study.compute_mean(study.get_values("mdl", "empty"))


def compute_mostly_empty_rate(study: StudyBootstrap) -> FloatArray:
    """Compute the fraction of points where MDL picks no edge on most samples."""
    return study.compute_mean(study.get_values("mdl", "empty") > 0.5)


def compute_empty_rate_fall(study: StudyBootstrap) -> FloatArray:
    """Compute the fall in the fraction of samples on which MDL picks no edge."""
    return -study.compute_mean(_compute_change(study.get_values("mdl", "empty")))


def compute_underfit_rate(study: StudyBootstrap) -> FloatArray:
    """Compute the fraction of points where MDL has fewer parameters than MIN."""
    has_fewer = study.get_values("mdl", "parameters") < study.get_values("min", "parameters")
    return study.compute_mean(has_fewer)


def compute_structure_error_fraction(study: StudyBootstrap) -> FloatArray:
    """Compute the fraction of MDL's mean error that its structure cannot represent."""
    structure_error = study.compute_mean(study.get_values("mdl", "structure_kl_bits"))
    return structure_error / _compute_mean_error(study, "mdl")


# Convergence. A minimum is over `PAPER_HYPOTHESES` and over each step in sample size.


def compute_min_error_fall(study: StudyBootstrap) -> FloatArray:
    """Compute the minimum relative fall in mean error, over hypotheses and steps in size."""
    mean_errors = np.array(
        [_compute_mean_by_size(study, study.get_errors(name)) for name in PAPER_HYPOTHESES]
    )
    return (1 - mean_errors[:, 1:] / mean_errors[:, :-1]).min(axis=(0, 1))


def compute_min_geometric_error_fall(study: StudyBootstrap) -> FloatArray:
    """Compute the minimum relative fall in geometric mean error, over hypotheses and steps."""
    log_ratios = [
        _compute_mean_by_size(study, np.diff(_compute_log_errors(study, name)))
        for name in PAPER_HYPOTHESES
    ]
    return 1 - np.exp2(np.max(log_ratios, axis=(0, 1)))


def compute_min_improvement_rate(study: StudyBootstrap) -> FloatArray:
    """Compute the minimum fraction of truths whose error falls, over hypotheses and steps."""
    rates = [
        _compute_mean_by_size(study, np.diff(study.get_errors(name)) < -_TIE_TOLERANCE)
        for name in PAPER_HYPOTHESES
    ]
    return np.min(rates, axis=(0, 1))


def _count_extra_halvings(study: StudyBootstrap) -> FloatArray:
    """Count, for each truth, how many more times complete's error halves than MDL's does."""
    log_ratios = _compute_log_errors(study, "mdl") - _compute_log_errors(study, "complete")
    return _compute_change(log_ratios)


def compute_mean_extra_halvings(study: StudyBootstrap) -> FloatArray:
    """Compute the mean over truths of the halvings of complete's error, minus those of MDL's."""
    return study.compute_mean(_count_extra_halvings(study))


def compute_extra_halvings_of_mean(study: StudyBootstrap) -> FloatArray:
    """Compute the halvings of complete's mean error, minus those of MDL's mean error."""
    mdl_errors = _compute_mean_by_size(study, study.get_errors("mdl"))
    complete_errors = _compute_mean_by_size(study, study.get_errors("complete"))
    log_ratios = np.log2(mdl_errors / complete_errors)
    return log_ratios[-1] - log_ratios[0]


def compute_faster_convergence_rate(study: StudyBootstrap) -> FloatArray:
    """Compute the fraction of truths where complete's error halves more often than MDL's."""
    return study.compute_mean(_count_extra_halvings(study) > 0)


# The switch from independent to complete


def _compute_threshold_accuracy_by_size(study: StudyBootstrap) -> FloatArray:
    """Compute the accuracy of the best complexity threshold above which complete is to win."""
    # Neither hypothesis depends on the candidates, so the first candidate set suffices.
    complete_wins = _has_lower_error(study, "complete", "independent")[0]
    threshold_indices = np.flatnonzero(np.diff(study.truth_bits, append=np.inf))
    accuracies = []
    for wins in complete_wins.T:
        # A threshold below every truth classifies the wins correctly. Raising it gains each loss
        # that it passes, and forfeits each win.
        base_accuracy = study.truth_weights @ wins
        gains = np.cumsum(study.truth_weights * np.where(wins, -1, 1), axis=1)
        accuracies.append(base_accuracy + gains[:, threshold_indices].max(axis=1, initial=0))
    return np.array(accuracies)


def compute_threshold_accuracy(study: StudyBootstrap) -> FloatArray:
    """Compute how often a complexity threshold for each size predicts the better fixed network."""
    return _compute_threshold_accuracy_by_size(study).mean(axis=0)


def compute_threshold_accuracy_rise(study: StudyBootstrap) -> FloatArray:
    """Compute the rise in how often a complexity threshold predicts the better fixed network."""
    accuracies = _compute_threshold_accuracy_by_size(study)
    return accuracies[-1] - accuracies[0]


# Scores and errors over each sample's candidates


def compute_mean_correlation(study: StudyBootstrap, correlation: ScoreErrorStatistic) -> FloatArray:
    """Compute the mean over samples of the `correlation` of score and error."""
    return study.compute_mean(study.apply_to_scores_and_errors(correlation))


def compute_correlation_attenuation(
    study: StudyBootstrap, correlation: ScoreErrorStatistic, factor: float
) -> FloatArray:
    """Compute the `correlation` at the smallest size, minus `factor` times that at the largest."""
    correlations = study.apply_to_scores_and_errors(correlation)
    return study.compute_mean(correlations[..., 0] - factor * correlations[..., -1])


def compute_positive_rate_rise(
    study: StudyBootstrap, correlation: ScoreErrorStatistic
) -> FloatArray:
    """Compute the rise in the fraction of truths whose `correlation` is positive."""
    is_positive = study.apply_to_scores_and_errors(correlation) > 0
    return study.compute_mean(_compute_change(is_positive.astype(float)))


def compute_correlation_rise(study: StudyBootstrap, correlation: ScoreErrorStatistic) -> FloatArray:
    """Compute the rise in the mean `correlation` of score and error."""
    return study.compute_mean(_compute_change(study.apply_to_scores_and_errors(correlation)))


def compute_best_fit_rate(
    study: StudyBootstrap, curve: str, slope_sign: int, rival_curves: Sequence[str]
) -> FloatArray:
    """Compute the fraction of samples where `curve` has `slope_sign` and beats `rival_curves`."""
    fits = study.apply_to_scores_and_errors(fit_curves)
    fit = get_curve_fit(fits, curve)
    rival_errors = [get_curve_fit(fits, rival).squared_error for rival in rival_curves]
    is_best = fit.squared_error < np.min(rival_errors, axis=0)
    return study.compute_mean((slope_sign * fit.slope > 0) & is_best)


def compute_mean_score_statistic(study: StudyBootstrap, statistic: ScoreStatistic) -> FloatArray:
    """Compute the mean over samples of `statistic` of the candidates' scores."""
    return study.compute_mean(study.apply_to_scores(statistic))


def _compute_optimality_gaps(study: StudyBootstrap) -> FloatArray:
    sampled_scores = study.get_values("mdl", "score_bits")
    return sampled_scores / study.get_values("mdl", "score_bits", exact=True) - 1


def compute_mean_optimality_gap(study: StudyBootstrap) -> FloatArray:
    """Compute the relative excess of the best sampled score over the optimal score."""
    return study.compute_mean(_compute_optimality_gaps(study))


def compute_near_optimal_rate(study: StudyBootstrap) -> FloatArray:
    """Compute the fraction of points where the best sampled score is within 5% of the optimum."""
    return study.compute_mean(_compute_optimality_gaps(study) < 0.05)
