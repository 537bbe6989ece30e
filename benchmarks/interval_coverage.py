"""How often the 95% intervals of `query` hold the true answer, with a learned structure.

Run it as `python benchmarks/interval_coverage.py [REPLICATES]`.
"""

import logging
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import mdlstudy

type Questions = list[tuple[str, dict[str, Any], float]]  # a target, its scenario and the truth

ROW_COUNT = 500
ASIA_TIERS = [["asia", "smoke"], ["tub", "lung", "bronc"], ["either"], ["xray", "dysp"]]


def create_numeric_rows(row_count: int, seed: int, dose: float | None = None) -> pd.DataFrame:
    """Draw rows in which age confounds the effect of a dose, which may be set."""
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 10, row_count).round()
    doses = (0.2 * age + rng.normal(0, 2, row_count)).round(1) if dose is None else dose
    level = (0.1 * age - 0.5 * doses + rng.normal(size=row_count)).round(2)
    event = np.where(rng.logistic(size=row_count) < level, "yes", "no")
    return pd.DataFrame({"age": age, "dose": doses, "level": level, "event": event})


def list_numeric_questions() -> Questions:
    """List questions about `create_numeric_rows`, with answers from four million rows."""
    rows = create_numeric_rows(4_000_000, seed=10_000)
    treated = create_numeric_rows(4_000_000, seed=10_000, dose=12)
    return [
        ("event", {}, (rows.event == "yes").mean()),
        ("event", {"given": ["dose>11"]}, (rows.event[rows.dose > 11] == "yes").mean()),
        ("event", {"do": ["dose=12"]}, (treated.event == "yes").mean()),
        ("level", {"do": ["dose=12"]}, treated.level.mean()),
        ("level", {"given": ["age=60", "dose=11"]}, 0.5),
        ("age", {"given": ["event=yes"]}, rows.age[rows.event == "yes"].mean()),
    ]


def list_asia_questions() -> Questions:
    """List questions about asia, with their exact answers."""
    scenarios: list[tuple[str, dict[str, Any]]] = [
        ("dysp", {}),
        ("lung", {"given": ["smoke=yes", "xray=yes"]}),
        ("bronc", {"given": ["dysp=yes"]}),
        ("dysp", {"do": ["smoke=yes"]}),
        ("dysp", {"given": ["bronc=no", "either=yes"]}),
        ("tub", {"given": ["asia=yes"]}),
    ]
    return [
        (target, scenario, mdlstudy.query("asia", target, **scenario).probabilities["yes"])
        for target, scenario in scenarios
    ]


def report_coverage(
    learn: Callable[[int], mdlstudy.Learned], questions: Questions, replicate_count: int
) -> None:
    """Print each question's coverage, mean width and CPU time."""
    results = np.zeros((len(questions), 3))
    for seed in range(replicate_count):
        model = learn(seed).network
        for index, (target, scenario, truth) in enumerate(questions):
            start = time.process_time()
            answer: Any = mdlstudy.query(model, target, **scenario, seed=seed)
            seconds = time.process_time() - start
            low, high = answer.mean_low, answer.mean_high
            if answer.mean is None:
                low, high = answer.low["yes"], answer.high["yes"]
            results[index] += low <= truth <= high, high - low, seconds
    for (target, scenario, _), means in zip(questions, results / replicate_count, strict=True):
        print(f"{means[0]:4.0%}  width {means[1]:.3f}  {means[2]:.3f} s  {target} {scenario}")


def main() -> None:
    """Run both simulations."""
    logging.disable(logging.WARNING)
    replicate_count = int(sys.argv[1]) if len(sys.argv) > 1 else 60
    options: dict[str, Any] = {"criterion": "hybrid", "probabilities": False, "threads": 1}

    def learn_asia(seed: int) -> mdlstudy.Learned:
        rows = mdlstudy.sample("asia", rows=ROW_COUNT, seed=seed)
        return mdlstudy.learn(rows, tiers=ASIA_TIERS, **options)

    def learn_numbers(seed: int) -> mdlstudy.Learned:
        rows = create_numeric_rows(ROW_COUNT, seed)
        return mdlstudy.learn(rows, tiers=[[name] for name in rows], **options)

    report_coverage(learn_asia, list_asia_questions(), replicate_count)
    report_coverage(learn_numbers, list_numeric_questions(), replicate_count)


if __name__ == "__main__":
    main()
