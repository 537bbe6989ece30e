"""Regressions as tables of bins, for the formats and methods that take only tables."""

from collections.abc import Sequence
from functools import cached_property
from math import prod

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.messages import format_labels
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.regression import NumericRegression, Regression
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.tables import list_parent_states, tabulate_regression

_SAMPLE_SIZE = 1 << 15
_STRENGTH_SAMPLE_SIZE = 1 << 10
_MAX_DRAW_CELLS = 1 << 19  # of a table, times its draws for each configuration
_MAX_DRAWS = 256
_PRIOR_ROWS = 8  # the weight of those draws against the sampled rows of a configuration
_MIN_PROBABILITY = 1e-12  # the draws say nothing about rarer states


class Binner:
    """Converts the families of `network` to tables. The same network gives the same tables."""

    def __init__(self, network: Factorization) -> None:
        self._network = network
        self._arities = network.arities

    @cached_property
    def _sample(self) -> Rows:
        return self._network.sample(_SAMPLE_SIZE, create_rng(0))

    def convert_families(self) -> list[ConditionalDistribution]:
        """Return a table for each family. One past the limit on cells has fewer parents."""
        return [
            self._convert(family) if isinstance(family, Regression) else family
            for family in self._network.families
        ]

    def _convert(self, family: Regression) -> TableDistribution:
        parents = self._select_parents(family)
        if parents == family.parents and not family.numeric_parents:
            table = tabulate_regression(family, self._arities)
        else:
            table = self._estimate_table(family, parents)
        return TableDistribution(family.child, parents, table)

    def _count_cells(self, child: int, parents: Sequence[int]) -> int:
        return prod(self._arities[member] for member in (*parents, child))

    def _select_parents(self, family: Regression) -> tuple[int, ...]:
        """Keep the strongest parent, and each next strongest that fits the limit."""

        def fits(parents: Sequence[int]) -> bool:
            return self._count_cells(family.child, parents) <= limits.MAX_BINNED_TABLE_CELLS

        if fits(family.parents):
            return family.parents
        rows = self._sample.select(family.parents, slice(_STRENGTH_SAMPLE_SIZE))
        probabilities = np.exp(family.compute_state_log_probs(rows))

        def measure_strength(parent: int) -> float:
            """Measure the change in the probabilities when `parent` comes from another row."""
            numbers = rows.numbers.get(parent)
            reversed_numbers = None if numbers is None else numbers[::-1]
            changed_rows = rows.replace(parent, rows.codes[parent][::-1], reversed_numbers)
            changes = np.exp(family.compute_state_log_probs(changed_rows)) - probabilities
            return float(np.abs(changes).sum())

        selected: list[int] = []
        for parent in sorted(family.parents, key=measure_strength, reverse=True):
            if not selected or fits([*selected, parent]):
                selected.append(parent)
        return tuple(parent for parent in family.parents if parent in selected)

    def _estimate_table(self, family: Regression, parents: tuple[int, ...]) -> FloatArray:
        """Average P(state | exact parents) over the sampled rows of each configuration.

        Where those rows are few, draws in which the parents are independent take over.
        """
        totals = _PRIOR_ROWS * self._average_independent_draws(family, parents)
        configurations = compute_configurations(
            np.asarray(self._sample.codes), self._arities, parents
        )
        for state, log_probs in enumerate(family.compute_state_log_probs(self._sample)):
            probabilities = np.broadcast_to(np.exp(log_probs), _SAMPLE_SIZE)
            totals[:, state] += np.bincount(configurations, probabilities, len(totals))
        table = np.maximum(totals / totals.sum(axis=1, keepdims=True), _MIN_PROBABILITY)
        return table / table.sum(axis=1, keepdims=True)

    def _average_independent_draws(
        self, family: Regression, parents: tuple[int, ...]
    ) -> FloatArray:
        cell_count = self._count_cells(family.child, parents)
        draw_count = min(max(_MAX_DRAW_CELLS // cell_count, 1), _MAX_DRAWS)
        rng = create_rng(0, family.child)
        rows = self._sample.select(family.parents, slice(draw_count))
        for parent, states in list_parent_states(parents, self._arities).items():
            numbers = None
            if parent in family.numeric_parents:
                levels = (rng.permutation(draw_count) + 0.5) / draw_count
                numbers = self._compute_bin_quantiles(parent, levels)[states]
            rows = rows.replace(parent, states[..., np.newaxis], numbers)
        shape = [self._arities[parent] for parent in parents]
        columns = [
            np.broadcast_to(np.exp(log_probs), (*shape, draw_count)).mean(axis=-1).ravel()
            for log_probs in family.compute_state_log_probs(rows)
        ]
        return np.column_stack(columns)

    def _compute_bin_quantiles(self, variable: int, levels: FloatArray) -> FloatArray:
        """Return the sample's quantiles at `levels` in each state, or NaN for a label."""
        numbers = self._sample.numbers[variable]
        codes = self._sample.codes[variable]
        definition = self._network.regressions[variable].variable
        assert definition.bins
        cuts = definition.bins.cuts or (0.0,)
        quantiles = np.full((self._arities[variable], len(levels)), np.nan)
        for index, label in enumerate(definition.bin_labels):
            state = definition.states.index(label)
            bin_numbers = numbers[codes == state]
            nearest_cut = cuts[min(index, len(cuts) - 1)]
            quantiles[state] = np.quantile(bin_numbers, levels) if len(bin_numbers) else nearest_cut
        return quantiles


def describe_binning(
    names: Sequence[str], network: Factorization, tables: Sequence[ConditionalDistribution]
) -> list[Diagnostic]:
    """Report the families of `network` that `tables` only approximate."""
    diagnostics = []
    approximated_names = tuple(
        names[family.child]
        for family in network.families
        if isinstance(family, Regression)
        and (family.numeric_parents or isinstance(family, NumericRegression))
    )
    if approximated_names:
        message = (
            f"approximated the regressions of {format_labels(approximated_names)} by tables of bins"
        )
        diagnostics.append(Diagnostic("regressions_binned", message, columns=approximated_names))
    dropped_edges = tuple(
        (names[parent], names[family.child])
        for family, table in zip(network.families, tables, strict=True)
        for parent in family.parents
        if parent not in table.parents
    )
    if dropped_edges:
        labels = format_labels(f"{parent}->{child}" for parent, child in dropped_edges)
        message = (
            f"left the weakest edges out of the tables, to keep each within "
            f"{limits.MAX_BINNED_TABLE_CELLS:,} cells: {labels}"
        )
        children = tuple(dict.fromkeys(child for _, child in dropped_edges))
        diagnostics.append(Diagnostic("parents_dropped", message, children, dropped_edges))
    return diagnostics
