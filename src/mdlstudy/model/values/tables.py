"""Tables as distributions on exact values, and regressions on states as tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.regression import Regression
from mdlstudy.model.distributions.value_distribution import Draws, ValueDistribution
from mdlstudy.model.values.within_bins import WithinBins


@dataclass(frozen=True, eq=False)
class StateTable(ValueDistribution):
    """A categorical child, whose `table` reads only the states of the parents."""

    table: ConditionalDistribution  # over the family alone, whose members are numbered from 0
    arities: tuple[int, ...]

    def compute_log_probs(self, rows: Rows, half_widths: FloatArray | None = None) -> FloatArray:
        members = (*self.parents, self.child)
        codes = np.stack(np.broadcast_arrays(*(rows.codes[member] for member in members)))
        log_probs = self.table.log_prob(codes.reshape(len(members), -1), self.arities)
        return log_probs.reshape(codes.shape[1:]) * np.log(2)

    def sample(self, rows: Rows, draw_count: int, rng: Generator) -> Draws:
        parent_codes = (rows.codes[parent] for parent in self.parents)
        uniforms, *columns = np.broadcast_arrays(rng.random(draw_count), *parent_codes)
        codes = np.zeros((len(self.arities), uniforms.size), np.uint16)
        for index, column in enumerate(columns):
            codes[index] = column.ravel()
        states = self.table.sample(codes, self.arities, uniforms.ravel())
        return Draws(states.reshape(uniforms.shape), None)


@dataclass(frozen=True, eq=False)
class BinnedNumber(ValueDistribution):
    """A numeric child. `states` chooses its bin, and `within_bins` the number within that."""

    states: ValueDistribution
    within_bins: WithinBins

    def compute_log_probs(self, rows: Rows, half_widths: FloatArray | None = None) -> FloatArray:
        within_bin_log_probs = self.within_bins.compute_log_probs(rows, half_widths)
        return self.states.compute_log_probs(rows) + within_bin_log_probs

    def sample(self, rows: Rows, draw_count: int, rng: Generator) -> Draws:
        codes, _ = self.states.sample(rows, draw_count, rng)
        return Draws(codes, self.within_bins.compute_quantiles(codes, rng.random(draw_count)))


def adapt_table(table: ConditionalDistribution, arities: Sequence[int]) -> StateTable:
    """Wrap `table`, a distribution among variables with `arities`."""
    parents = table.parents
    family_table = replace(table, child=len(parents), parents=tuple(range(len(parents))))
    family_arities = tuple(arities[member] for member in (*parents, table.child))
    return StateTable(table.child, parents, family_table, family_arities)


def list_parent_states(parents: Sequence[int], arities: Sequence[int]) -> dict[int, CodeArray]:
    """Return the states of each of `parents`, which broadcast to all their configurations."""
    shape = [arities[parent] for parent in parents]
    return dict(zip(parents, np.indices(shape, np.uint16, sparse=True), strict=True))


def tabulate_regression(regression: Regression, arities: Sequence[int]) -> FloatArray:
    """Compute P(state | parents) as a table, for a `regression` without numeric parents."""
    rows = Rows(list_parent_states(regression.parents, arities), {})
    shape = [arities[parent] for parent in regression.parents]
    table = np.column_stack(
        [
            np.broadcast_to(np.exp(log_probs), shape).ravel()
            for log_probs in regression.compute_state_log_probs(rows)
        ]
    )
    table = np.maximum(table, np.finfo(np.float64).tiny)  # a regression rules out no state
    return table / table.sum(axis=1, keepdims=True)
