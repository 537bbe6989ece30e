"""Statistics of the scores and true errors of one sample's candidates, along the last axis."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from mdlstudy._runtime.arrays import FloatArray

CURVES = ("line", "logarithm", "exponential")  # a + b·s, a + b·log s and a·e^(b·s)


class CurveFit(NamedTuple):
    """A least-squares fit of error against score."""

    slope: FloatArray  # b, up to a positive factor
    squared_error: FloatArray


def compute_linear_correlation(scores: FloatArray, errors: FloatArray) -> FloatArray:
    """Compute Pearson's correlation, or zero if `scores` or `errors` is constant."""
    x = _subtract_mean(scores)
    y = _subtract_mean(errors)
    norm = np.sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1))
    return (x * y).sum(axis=-1) / np.where(norm > 0, norm, np.inf)


def compute_rank_correlation(scores: FloatArray, errors: FloatArray) -> FloatArray:
    """Compute Spearman's correlation, or zero if `scores` or `errors` is constant."""
    return compute_linear_correlation(rankdata(scores, axis=-1), rankdata(errors, axis=-1))


def fit_curves(scores: FloatArray, errors: FloatArray) -> FloatArray:
    """Fit each of `CURVES`. The result has the axes [..., curve, field of `CurveFit`]."""
    fits = [
        _fit_line(scores, errors),
        _fit_line(np.log(scores), errors),
        _fit_exponential(scores, errors),
    ]
    return np.moveaxis(np.array(fits), (0, 1), (-2, -1))


def get_curve_fit(fits: FloatArray, curve: str) -> CurveFit:
    """Return the fit of one `curve` from the result of `fit_curves`."""
    return CurveFit(*np.moveaxis(fits[..., CURVES.index(curve), :], -1, 0))


def compute_fraction_in_lowest_quarter(scores: FloatArray) -> FloatArray:
    """Compute the fraction of `scores` that lie in the lowest quarter of their range."""
    offsets = scores - scores.min(axis=-1, keepdims=True)
    return (offsets < offsets.max(axis=-1, keepdims=True) / 4).mean(axis=-1)


def compute_fraction_below_mean(scores: FloatArray) -> FloatArray:
    """Compute the fraction of `scores` that lie below their mean."""
    return (_subtract_mean(scores) < 0).mean(axis=-1)


def _subtract_mean(values: FloatArray) -> FloatArray:
    return values - values.mean(axis=-1, keepdims=True)


def _fit_line(x: FloatArray, y: FloatArray) -> CurveFit:
    x = _subtract_mean(x)
    y = _subtract_mean(y)
    slope = (x * y).sum(axis=-1) / (x * x).sum(axis=-1)
    residuals = y - slope[..., None] * x
    return CurveFit(slope, squared_error=(residuals**2).sum(axis=-1))


def _fit_exponential(x: FloatArray, y: FloatArray) -> CurveFit:
    """Search a grid of rates, so that the residuals are in `y` itself, as for the other curves."""
    x_min = x.min(axis=-1, keepdims=True)
    x_max = x.max(axis=-1, keepdims=True)
    scaled_x = (x - x_min) / (x_max - x_min)
    magnitudes = np.geomspace(0.005, 50, 160)
    rates = np.concatenate([-magnitudes, magnitudes])
    curves = (np.exp(rate * scaled_x) for rate in rates)
    explained_squares = np.array(
        [(curve * y).sum(axis=-1) ** 2 / (curve * curve).sum(axis=-1) for curve in curves]
    )
    return CurveFit(
        slope=rates[explained_squares.argmax(axis=0)],
        squared_error=(y * y).sum(axis=-1) - explained_squares.max(axis=0),
    )
