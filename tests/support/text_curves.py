"""Synthetic score tables of the text study, built from chosen cost ratios."""

import numpy as np
import pandas as pd

from mdlstudy.analysis.text import validate_extrapolations

SIZES = np.geomspace(100, 1e6, 17)


def create_power_law(switch, slope=-0.5):
    """Return cost ratios over `SIZES` that cross 1 at `switch` events."""
    return (SIZES / switch) ** slope


RISING = create_power_law(1, 0.1)
FLAT = np.full(len(SIZES), 3.0)


def create_scores(**ratios_by_code):
    """Build scores from each code's cost ratios in each replicate. Bigrams save a bit an event."""
    return pd.DataFrame(
        {"unit": "word", "code": code, "replicate": replicate, "step": step, "order": order}
        | {"events": event_count, "symbols": 9, "judge_bits": -order * (event_count - 150)}
        | {"model_bits": order * ratio * event_count, "data_bits": (9 - order) * event_count}
        for code, replicates in ratios_by_code.items()
        for replicate, ratios in enumerate(replicates)
        for step, (event_count, ratio) in enumerate(zip(SIZES, ratios, strict=True))
        for order in (1, 2)
    ).eval("total_bits = model_bits + data_bits")


def validate_corpus_extrapolations(scores):
    return validate_extrapolations({"corpus": (scores, ["unit", "replicate"])})
