"""The convergence study: true error as structure error plus estimation error.

For large N the estimation error is parameters / (2·N·ln 2) bits.
"""

import numpy as np
import pandas as pd

from mdlstudy.analysis.bands import add_band_column
from mdlstudy.analysis.hypotheses import PAPER_HYPOTHESES
from mdlstudy.analysis.intervals import compute_mean_interval

_BITS_PER_PARAMETER = 1 / (2 * np.log(2))  # times 1/N


def decompose_error(means: pd.DataFrame) -> pd.DataFrame:
    """Average both terms of the error, and the predicted one, by sample size and hypothesis."""
    table = means.assign(
        estimation_bits=means.kl_bits - means.structure_kl_bits,
        predicted_bits=means.parameters * _BITS_PER_PARAMETER / means.sample_size,
    )
    intervals = [
        compute_mean_interval(table, ["sample_size", "hypothesis"], column)
        for column in ("structure_kl_bits", "estimation_bits", "predicted_bits", "parameters")
    ]
    return pd.concat(intervals, axis=1).reset_index()


def find_winners(means: pd.DataFrame) -> pd.DataFrame:
    """Find which of `PAPER_HYPOTHESES` has the lowest mean error in each band and at each size.

    A tie goes to the fixed network. A win is `clear` if the paired interval of its margin over the
    runner-up is above zero.
    """
    keys = ["band", "sample_size"]
    table = add_band_column(means)
    errors = table.pivot(index=[*keys, "truth"], columns="hypothesis", values="kl_bits")
    band_limits = table.groupby("band").truth_bits.agg(["min", "max"])
    rows = []
    for (band, sample_size), cell_errors in errors[list(PAPER_HYPOTHESES)].groupby(keys):
        winner, runner_up = cell_errors.mean().round(7).sort_values(kind="stable").index[:2]
        margins = (cell_errors[runner_up] - cell_errors[winner]).reset_index(name="margin")
        margin_low = compute_mean_interval(margins, ["band"], "margin").margin_low.item()
        rows.append(
            {
                "band": band,
                "least_bits": band_limits["min"][band],
                "most_bits": band_limits["max"][band],
                "sample_size": sample_size,
                "winner": winner,
                "clear": margin_low > 0,
            }
        )
    return pd.DataFrame(rows)
