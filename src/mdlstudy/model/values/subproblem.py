"""The part of a network that a query depends on, in each row of a block."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray, IntArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.regression import NumericRegression
from mdlstudy.model.distributions.value_distribution import ValueDistribution
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.tables import BinnedNumber


class Subproblem(NamedTuple):
    """Rows to infer in. The masks and `codes` have the shape (variable_count, row_count)."""

    families: Sequence[ValueDistribution]
    order: Sequence[int]  # topological
    codes: CodeArray  # a variable with a bin but no number is unknown within that bin
    numbers: Mapping[int, FloatArray]
    is_unknown: BoolArray  # and must be summed over
    is_active: BoolArray  # the family holds such a variable
    is_constant: BoolArray  # it holds none, and is a factor of the evidence's probability

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return self.codes.shape[1]

    def select_rows(self, rows: IntArray) -> Subproblem:
        """Return the subproblem of these `rows`."""
        return self._replace(
            codes=self.codes[:, rows],
            numbers={variable: values[rows] for variable, values in self.numbers.items()},
            is_unknown=self.is_unknown[:, rows],
            is_active=self.is_active[:, rows],
            is_constant=self.is_constant[:, rows],
        )

    def get_cells(self) -> Rows:
        """Return the known cells, each variable's with the shape (row_count, 1)."""
        return Rows(self.codes, self.numbers).select(self.order, np.s_[:, np.newaxis])

    def list_active_families(self) -> list[int]:
        """List the families that are active in some row, parents first."""
        is_ever_active = self.is_active.any(axis=1)
        return [child for child in self.order if is_ever_active[child]]

    def sum_log_probs(self, cells: Rows, children: Iterable[int], mask: BoolArray) -> FloatArray:
        """Sum ln P(child | parents) in `cells`, over each child's rows in `mask`."""
        total = np.zeros((mask.shape[1], 1))
        for child in children:
            rows = np.flatnonzero(mask[child])
            if not len(rows):
                continue
            family = self.families[child]
            index = slice(None) if len(rows) == len(total) else rows
            log_probs = family.compute_log_probs(cells.select((*family.parents, child), index))
            if log_probs.shape[1] > total.shape[1]:
                total = total.repeat(log_probs.shape[1], axis=1)
            total[index] += log_probs
        return total


def find_unknown_cells(evidence: Rows, regressions: Mapping[int, NumericRegression]) -> BoolArray:
    """Mark the cells that are missing, and those that have a bin but no number."""
    is_unknown = np.asarray(evidence.codes) == MISSING
    for variable, regression in regressions.items():
        is_label = np.isin(evidence.codes[variable], regression.variable.label_states)
        is_unknown[variable] |= np.isnan(evidence.numbers[variable]) & ~is_label
    return is_unknown


def isolate_subproblem(
    network: Factorization, evidence: Rows, targets: Sequence[int], is_relative: bool
) -> Subproblem:
    """Find what the `targets` depend on in each row.

    An unknown variable drops out unless a target or a known one descends from it. If `is_relative`,
    so does all that known variables separate from the targets, and `is_constant` means nothing.
    """
    families = network.distributions
    codes = np.array(evidence.codes)
    codes[list(targets)] = MISSING
    is_unknown = find_unknown_cells(Rows(codes, evidence.numbers), network.regressions)
    is_relevant = codes != MISSING
    is_relevant[list(targets)] = True
    for child in reversed(network.order):
        is_relevant[list(families[child].parents)] |= is_relevant[child]
    is_unknown &= is_relevant
    members = [[*family.parents, family.child] for family in families]
    if is_relative:
        is_unknown = _find_connected(members, is_relevant, is_unknown, targets)
    is_active = is_relevant & np.array([is_unknown[family].any(axis=0) for family in members])
    is_constant = is_relevant & ~is_active
    return Subproblem(
        families, network.order, codes, evidence.numbers, is_unknown, is_active, is_constant
    )


def _find_connected(
    members: Sequence[list[int]],
    is_relevant: BoolArray,
    is_unknown: BoolArray,
    targets: Sequence[int],
) -> BoolArray:
    """Mark the unknown variables that a chain of relevant families joins to the `targets`."""
    is_connected = np.zeros_like(is_unknown)
    is_connected[list(targets)] = True
    previous_count = 0
    while (count := int(np.count_nonzero(is_connected))) > previous_count:
        previous_count = count
        for child, family in enumerate(members):
            is_reached = is_relevant[child] & is_connected[family].any(axis=0)
            is_connected[family] |= is_reached & is_unknown[family]
    return is_connected


def get_regression(family: ValueDistribution) -> NumericRegression:
    """Return the regression that gives the grid and the bins of a numeric `family`."""
    regression = family.within_bins.marginal if isinstance(family, BinnedNumber) else family
    assert isinstance(regression, NumericRegression)
    return regression
