"""The bias of `effect` and the coverage of its interval, on simulated confounded tables.

    python benchmarks/effects.py [development]

The estimator was chosen on the development designs. The others played no part in that.
"""

import logging
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import mdlstudy

COVARIATE_COUNT = 10
POPULATION_ROWS = 1_000_000  # for the true effect
REPLICATES_BY_ROW_COUNT = {500: 100, 1500: 40, 5000: 20}
DEVELOPMENT_REPLICATES = {500: 40, 2000: 15}


# Each design maps the covariates to the log odds of treatment, the outcome's predictor without
# treatment, and the effect on that predictor.
def compute_linear(x):
    return 0.6 * x[0] + 0.4 * x[1] - 0.3 * x[2], x[0] + 0.3 * x[1] - x[2] + x[3], 0.5


def compute_quadratic(x):
    return 0.5 * x[0] ** 2 - 0.6 + 0.5 * x[1], x[0] ** 2 + x[1] + np.abs(x[2]), 0.5


def compute_product(x):
    return 0.7 * x[0] * x[1] + 0.3 * x[2], x[0] * x[1] + x[2], 0.5 + 0.3 * x[2]


def compute_many_weak(x):
    return 0.15 * x.sum(axis=0) - 0.5, 0.15 * x.sum(axis=0), 0.5


def compute_one_sided(x):
    return x[0] + 0.15 * x[1] + 0.5 * x[9], 0.15 * x[0] + 1.5 * x[1] + x[9], 0.5


def compute_periodic(x):
    wave = np.sin(2 * x[0])
    return wave + 0.8 * (x[1] > 0.5) - 0.5, 1.5 * wave + (x[1] > 0.5) + np.exp(x[2] / 2), 0.5


def compute_modified(x):
    log_odds = 0.8 * np.abs(x[0]) + 0.8 * x[1] * x[9] - 0.8
    return log_odds, 0.6 * x[0] ** 2 + x[1] * x[9], 0.5 + 0.5 * x[1]


def compute_opposed(x):
    log_odds = 0.5 * x[0] - 0.5 * x[1] + 0.2 * x[2] + 0.2 * x[3] - 0.7
    return log_odds, 0.7 * x[0] - 0.4 * x[1] + 0.3 * x[2] + 0.3 * x[3] + 0.5 * x[4], 0.5


def compute_curved(x):
    bump = np.exp(-(x[0] ** 2))
    log_odds = 2 * bump + np.tanh(2 * x[1]) - 1.3
    return log_odds, 2 * bump + np.tanh(x[1]) + 0.3 * x[2] * x[3] - 0.5, 0.5


def compute_thresholds(x):
    is_high = (x[0] > 0) & (x[2] > -0.5)
    log_odds = 1.2 * is_high + 0.5 * np.maximum(x[1], 0) - 0.8
    return log_odds, 1.5 * is_high + 0.3 * x[1] ** 2, 0.3 + 0.4 * x[9]


def draw_covariates(row_count, rng):
    """Draw normal covariates with a correlation of 0.2. The last one is binary."""
    shared = rng.normal(size=row_count)
    x = 0.2**0.5 * shared + 0.8**0.5 * rng.normal(size=(COVARIATE_COUNT, row_count))
    x[-1] = x[-1] > 0
    return x


def simulate_table(compute_design, effect_factor, row_count, rng, variant=None):
    """Draw a table with an outcome `y`, and a consequence `z` of it and of `t`."""
    x = draw_covariates(row_count, rng)
    log_odds, predictor, effect = compute_design(x)
    treated = rng.random(row_count) < expit(log_odds)
    predictor = predictor + effect_factor * effect * treated
    if variant == "binary":
        y = (rng.random(row_count) < expit(predictor - 1)).astype(int)
    elif variant == "skewed":
        y = predictor + (1 + 0.5 * treated) * (rng.exponential(size=row_count) - 1)
    else:
        y = predictor + rng.normal(size=row_count)
    frame = pd.DataFrame(x.T).add_prefix("x").assign(t=treated.astype(int), y=y)
    frame["z"] = y + treated + rng.normal(size=row_count)
    if variant == "missing":
        frame.loc[rng.random(row_count) < expit(x[1] - 1.7), "x0"] = np.nan
        frame.loc[rng.random(row_count) < expit(x[1] + treated - 2.5), "y"] = np.nan
    if variant == "weighted":  # a survey that favours rows with a low x1
        probabilities = 0.3 + 0.7 * expit(-2 * x[1])
        frame = frame.assign(w=1 / probabilities)[rng.random(row_count) < probabilities]
    return frame.round(4)


def compute_true_effect(compute_design, effect_factor, variant):
    _, predictor, effect = compute_design(
        draw_covariates(POPULATION_ROWS, np.random.default_rng(0))
    )
    link = (lambda value: expit(value - 1)) if variant == "binary" else (lambda value: value)
    return np.mean(link(predictor + effect_factor * effect) - link(predictor))


def measure_design(name, compute_design, variant, replicates_by_row_count, seed):
    """Yield a record of each replicate. Odd replicates have no effect."""
    true_effect = compute_true_effect(compute_design, 1, variant)
    estimate = partial(
        mdlstudy.effect,
        treatment="t=1",
        outcome="y",
        tiers=["*", "t", "y,z"],
        weights="w" if variant == "weighted" else None,
    )
    for row_count, replicate_count in replicates_by_row_count.items():
        if variant == "missing":  # each replicate takes ten times as long
            replicate_count //= 5
        for replicate in range(replicate_count):
            rng = np.random.default_rng([seed, row_count, replicate])
            effect_factor = 1 - replicate % 2
            result = estimate(
                simulate_table(compute_design, effect_factor, row_count, rng, variant)
            )
            expected = effect_factor * true_effect
            yield {
                "design": name,
                "rows": row_count,
                "has_effect": bool(effect_factor),
                "error": (result.estimate - expected) / true_effect,
                "unadjusted_error": (result.unadjusted - expected) / true_effect,
                "is_covered": result.low <= expected <= result.high,
            }


def summarize_records(records):
    """Give each mean with its standard error. Errors are fractions of the design's effect."""
    return pd.Series(
        {
            "tables": len(records),
            "unadjusted": records.unadjusted_error.mean(),
            "bias": records.error.mean(),
            "bias_se": records.error.sem(),
            "coverage": records.is_covered.mean(),
            "coverage_se": records.is_covered.sem(),
        }
    )


DEVELOPMENT_DESIGNS = {
    "linear": (compute_linear, None),
    "linear, binary": (compute_linear, "binary"),
    "linear, missing": (compute_linear, "missing"),
    "quadratic": (compute_quadratic, None),
    "product": (compute_product, None),
    "many weak": (compute_many_weak, None),
    "one-sided": (compute_one_sided, "skewed"),
    "periodic": (compute_periodic, None),
    "periodic, binary": (compute_periodic, "binary"),
    "modified": (compute_modified, None),
}
DESIGNS = {
    "opposed": (compute_opposed, "skewed"),
    "opposed, binary": (compute_opposed, "binary"),
    "curved": (compute_curved, None),
    "curved, binary": (compute_curved, "binary"),
    "thresholds, weighted": (compute_thresholds, "weighted"),
    "opposed, missing": (compute_opposed, "missing"),
}

if __name__ == "__main__":
    logging.disable()
    is_development = sys.argv[1:] == ["development"]
    designs = DEVELOPMENT_DESIGNS if is_development else DESIGNS
    replicates = DEVELOPMENT_REPLICATES if is_development else REPLICATES_BY_ROW_COUNT
    results = pd.DataFrame(
        record
        for seed, (name, design) in enumerate(designs.items(), start=0 if is_development else 200)
        for record in measure_design(name, *design, replicates, seed)
    )
    for keys in ("design", "rows", "has_effect", ["design", "rows"]):
        print(results.groupby(keys, sort=False).apply(summarize_records).round(3).to_string())
    print(summarize_records(results).round(3).to_string())
    print(f"{time.process_time():.0f} s of CPU")
