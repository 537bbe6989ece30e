"""Synthetic studies in which each part of the paper's claims is true, or false.

A scenario maps a hypothesis or a quantity to a function of a truth's `complexity`, from 0 to 1, and
of the sample `size`. Tests give only the entries that override `PAPER_SCENARIO`.
"""

from itertools import product

import numpy as np
import pandas as pd

from mdlstudy.analysis.bootstrap import StudyBootstrap

TRUTH_COUNT = 60
SAMPLE_SIZES = (32, 128, 512)
CANDIDATE_SET_COUNT = 3
SKEWED_SCORES = 100 + np.geomspace(1, 3000, 30)


def compute_paper_candidate_errors(complexity, size, scores):
    if complexity < 0.5:
        return np.log(scores)
    return np.exp(-scores / 900) if size > 32 else 2 + np.sin(scores)


_PAPER_ERRORS = {
    "independent": lambda complexity, size: 0.05 + 3 * complexity + 1 / size,
    "complete": lambda complexity, size: 0.5 + 8 / size,
    "chow_liu": lambda complexity, size: 0.2 + 3 * complexity + 1 / size,
    "mdl": lambda complexity, size: 0.1 + 3 * complexity + 1 / size,
    "min": lambda complexity, size: 0.04,
    "max": lambda complexity, size: 0.6 + 3 * complexity,
    "mdl(data_weight=2)": lambda complexity, size: 0.05 + complexity,
    "mdl_tree": lambda complexity, size: 0.05 + complexity,
}
PAPER_SCENARIO = _PAPER_ERRORS | {
    "empty_rate": lambda complexity, size: 96 / (size + 64),
    "mdl_parameter_count": lambda complexity, size: 10,
    "structure_error_fraction": lambda complexity, size: 0.9,
    "optimal_score": lambda complexity, size: 99,
    "candidate_scores": SKEWED_SCORES,
    "candidate_errors": compute_paper_candidate_errors,
}


def create_constant(value):
    """Create a scenario's function that has the same `value` for every truth and size."""
    return lambda complexity, size: value


def is_odd_truth(complexity):
    return round(complexity * TRUTH_COUNT) % 2 == 1


def create_study(overrides, reading="mdl"):
    scenario = PAPER_SCENARIO | overrides
    hypotheses = [*_PAPER_ERRORS, *(name for name in overrides if "fit=" in name)]
    truths = np.random.default_rng(0).permutation(TRUTH_COUNT)
    mean_rows = []
    candidate_rows = []
    for candidate_set, truth, size in product(range(CANDIDATE_SET_COUNT), truths, SAMPLE_SIZES):
        complexity = truth / TRUTH_COUNT
        keys = {
            "truth": truth,
            "truth_bits": 60 + truth,
            "sample_size": size,
            "candidate_set": candidate_set,
        }
        mean_rows += [
            keys | _create_metrics(scenario, name, complexity, size) for name in hypotheses
        ]
        scores = scenario["candidate_scores"]
        errors = scenario["candidate_errors"](complexity, size, scores)
        candidate_rows += [
            keys | {"mdl": score, "kl_bits": error}
            for score, error in zip(scores, errors, strict=True)
        ]
    means = pd.DataFrame(mean_rows)
    exact_means = means[means.candidate_set == 0].assign(score_bits=means.optimal_score)
    candidates = pd.DataFrame(candidate_rows)
    return StudyBootstrap(means, reading, candidates=candidates, exact_means=exact_means)


def _create_metrics(scenario, hypothesis, complexity, size):
    error = scenario[hypothesis](complexity, size)
    mdl_parameter_count = scenario["mdl_parameter_count"](complexity, size)
    return {
        "hypothesis": hypothesis,
        "kl_bits": error,
        "structure_kl_bits": scenario["structure_error_fraction"](complexity, size) * error,
        "empty": scenario["empty_rate"](complexity, size),
        "parameters": mdl_parameter_count if hypothesis == "mdl" else 50,
        "score_bits": 100,
        "optimal_score": scenario["optimal_score"](complexity, size),
    }
