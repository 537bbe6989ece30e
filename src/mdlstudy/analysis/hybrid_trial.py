"""The standings of the trial of `hybrid`. docs/hybrid.md has its protocol and its rule."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

REFERENCE_METHOD = "adaptive"
MAX_NETWORK_RATIO = 1.03  # a method whose KL or SHD + 1 is a larger multiple cannot win
COVERAGE_RANGE = (0.92, 0.98)


def compute_target_losses(folds: pd.DataFrame, peer_folds: pd.DataFrame) -> pd.DataFrame:
    """Pool the folds of each table and method. `ratio` is the loss over the better peer's.

    The loss is the RMSE of a number, or else the bits of a label.
    """
    rows = pd.concat([folds.assign(is_peer=False), peer_folds.assign(is_peer=True)])
    rows = rows.assign(squared_error=rows.target_rmse**2)
    keys = ["truth", "sample_size", "hypothesis", "is_peer"]
    columns = ["target_bits", "squared_error", "target_coverage"]
    means = rows.groupby(keys, sort=False)[columns].mean(skipna=False).reset_index()
    is_regression = means.squared_error.notna().groupby(means.truth).transform("any")
    losses = means[keys].assign(
        task=np.where(is_regression, "regression", "classification"),
        loss=np.where(is_regression, np.sqrt(means.squared_error), means.target_bits),
        coverage=means.target_coverage,
    )
    peer_losses = losses[losses.is_peer].groupby("truth").loss.min()
    losses = losses.assign(ratio=losses.loss / losses.truth.map(peer_losses))
    return losses.rename(columns={"truth": "source"})


def compute_network_errors(samples: pd.DataFrame) -> pd.DataFrame:
    """Average the samples of each network, size and method, and compare with the reference."""
    keys = ["truth", "sample_size"]
    groups = samples.groupby([*keys, "hypothesis"], sort=False)
    means = groups[["kl_bits", "shd"]].mean(skipna=False).reset_index()
    reference = means[keys].merge(means[means.hypothesis == REFERENCE_METHOD], "left", keys)
    errors = means.assign(
        kl_ratio=means.kl_bits / reference.kl_bits, shd_ratio=(means.shd + 1) / (reference.shd + 1)
    )
    return errors.rename(columns={"truth": "source"})


def compute_standings(losses: pd.DataFrame, network_errors: pd.DataFrame) -> pd.DataFrame:
    """Summarize each method, the least loss first. The rule marks one as `is_winner`."""
    standings = losses.groupby("hypothesis").apply(_summarize_losses)
    log_ratios = np.log(network_errors.set_index("hypothesis")[["kl_ratio", "shd_ratio"]])
    network_ratios = np.exp(log_ratios.groupby("hypothesis").mean(skipna=False))
    standings = standings.join(network_ratios).sort_values("estimate", kind="stable")
    is_eligible = standings[["kl_ratio", "shd_ratio"]].le(MAX_NETWORK_RATIO).all(axis=1)
    is_winner = is_eligible & (is_eligible.cumsum() == 1)
    return standings.assign(is_eligible=is_eligible, is_winner=is_winner).reset_index()


def _summarize_losses(losses: pd.DataFrame) -> pd.Series:
    """Compute one method's geometric mean ratio, with a t interval over the tables."""
    log_ratios = np.log(losses.ratio)
    mean = log_ratios.mean(skipna=False)
    margin = stdtrit(len(losses) - 1, 0.975) * log_ratios.sem()
    means_by_task = np.exp(log_ratios.groupby(losses.task).mean())
    return pd.Series(
        {
            "estimate": np.exp(mean),
            "low": np.exp(mean - margin),
            "high": np.exp(mean + margin),
            "classification": means_by_task.get("classification", np.nan),
            "regression": means_by_task.get("regression", np.nan),
            "max_ratio": losses.ratio.max(),
            "calibrated_count": losses.coverage.between(*COVERAGE_RANGE).sum(),
            "interval_count": losses.coverage.count(),
        }
    )
