"""The distribution of a variable's numbers within each of its bins."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IndexArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.regression import NumericRegression
from mdlstudy.model.values.intervals import (
    Intervals,
    align_edges,
    create_intervals,
    list_initial_edges,
)
from mdlstudy.model.values.weighted_values import search_rows

_NO_ROWS = Rows({}, {})
_NODE_COUNT = 256
_EDGES_PER_BIN = 17  # a table may give much weight to a bin in which the marginal has few nodes
_MIN_FRACTION = 1e-9  # keeps a quantile inside its bin, and inside its interval


class WithinBins:
    """P(number | its bin) under `marginal`, a regression without parents."""

    def __init__(self, marginal: NumericRegression) -> None:
        self.marginal = marginal
        variable = marginal.variable
        self._bin_states = np.delete(np.arange(len(variable.states)), variable.label_states)

    @cached_property
    def _state_log_probs(self) -> FloatArray:
        return self.marginal.compute_state_log_probs(_NO_ROWS)

    @np.errstate(invalid="ignore")
    def compute_log_probs(self, rows: Rows, half_widths: FloatArray | None = None) -> FloatArray:
        """Return ln P(number | its state) for each of `rows`, or 0 where there is no number."""
        child = self.marginal.child
        log_probs = self.marginal.compute_log_probs(rows, half_widths)
        log_probs = log_probs - self._state_log_probs.take(rows.codes[child], mode="clip")
        # A number off the grid may be in a bin that holds no grid point.
        return np.where(np.isnan(rows.numbers[child]), 0.0, np.fmin(log_probs, 0.0))

    @cached_property
    def intervals(self) -> Intervals:
        """A fine partition of the values, in order of state. Every state has an interval."""
        marginal = self.marginal
        grid = marginal.number.grid
        bounds = np.array([grid.lower, *marginal.bin_edges, grid.upper])
        edge_groups = [
            list_initial_edges(marginal, _NO_ROWS, 1, _NODE_COUNT),
            align_edges(np.linspace(bounds[:-1], bounds[1:], _EDGES_PER_BIN).reshape(1, -1), grid),
        ]
        intervals = create_intervals(marginal, np.unique(np.hstack(edge_groups))[np.newaxis])
        # A bin without a grid point, which a user's cuts can make, gets one number of its own.
        assert marginal.variable.bins
        cuts = marginal.variable.bins.cuts
        bin_numbers = np.array([*cuts, max(cuts, default=0) + grid.resolution])
        is_empty = ~np.isin(self._bin_states, intervals.codes)
        codes = np.append(intervals.codes, self._bin_states[is_empty])
        numbers = np.append(intervals.numbers, bin_numbers[is_empty])
        half_widths = np.append(intervals.half_widths, np.zeros(is_empty.sum()))
        order = codes.argsort(kind="stable")
        return Intervals(codes[order].astype(np.uint16), numbers[order], half_widths[order])

    @cached_property
    def interval_log_probs(self) -> FloatArray:
        """ln P(interval | its state) for each of `intervals`."""
        codes, numbers, half_widths = self.intervals
        rows = _NO_ROWS.replace(self.marginal.child, codes, numbers)
        log_probs = self.marginal.compute_log_probs(rows, half_widths).clip(min=-1e9)
        state_starts = codes.searchsorted(np.arange(codes[-1] + 1))
        return log_probs - np.logaddexp.reduceat(log_probs, state_starts)[codes]

    @cached_property
    def _cumulative_probabilities(self) -> FloatArray:
        """The intervals of state s share those from s to s + 1. The first entry is 0."""
        return np.append(0.0, np.exp(self.interval_log_probs).cumsum())

    def compute_quantiles(self, codes: IndexArray, levels: FloatArray) -> FloatArray:
        """Return the quantile at each of `levels` within the state `codes`. A label gets NaN."""
        positions = codes + levels.clip(_MIN_FRACTION, 1 - _MIN_FRACTION)
        cumulative = self._cumulative_probabilities
        indices = (cumulative.searchsorted(positions) - 1).clip(0, len(cumulative) - 2)
        fractions = (positions - cumulative[indices]) / np.diff(cumulative)[indices]
        midpoints = self.intervals.numbers[indices]
        half_widths = self.intervals.half_widths[indices]
        numbers = midpoints + half_widths * (2 * fractions - 1) * (1 - 1e-6)
        return np.where(half_widths > 0, self.marginal.number.grid.round(numbers), midpoints)

    @np.errstate(invalid="ignore", divide="ignore")
    def summarize(
        self, probabilities: FloatArray, levels: Sequence[float]
    ) -> tuple[FloatArray, FloatArray]:
        """Return each row's mean and quantiles, given its `probabilities` of the states."""
        weights = probabilities[:, self._bin_states]
        weights /= weights.sum(axis=1, keepdims=True)
        codes, numbers, _ = self.intervals
        state_means = np.bincount(codes, np.exp(self.interval_log_probs) * numbers)
        means = (weights * state_means[self._bin_states]).sum(axis=1)
        cumulative_weights = weights.cumsum(axis=1)
        bins = search_rows(cumulative_weights, np.asarray(levels))
        excesses = np.take_along_axis(cumulative_weights, bins, axis=1) - np.asarray(levels)
        fractions = 1 - excesses / np.take_along_axis(weights, bins, axis=1)
        return means, self.compute_quantiles(self._bin_states[bins], fractions)
