"""The subsets of a truth's variables that the law considers, and what it needs of their marginals.

Every expectation of the law is an entropy plus a sum, over the cells of a marginal, of a function
of the cell's probability. So one histogram of those probabilities serves every sample size.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy.counting.lattice import ProbabilityLattice
from mdlstudy.evaluation.law.binomial import GRID_SIZE, GRID_STEP
from mdlstudy.graph.bit_sets import get_set_bits, to_bit_set
from mdlstudy.model.divergence import TrueDistribution
from mdlstudy.model.network import Network

_MAX_WHOLE_LATTICE_CELLS = 1 << 20  # up to this, all subsets are considered: 12 binary variables
_MAX_SCOPE_LATTICE_CELLS = 1 << 16
_MAX_SCOPE_VARIABLES = 8
_MAX_SUBSETS = 100_000  # whose histograms take 360 MB


class SubsetTable(NamedTuple):
    """Subsets of variables. Every subset of one of them is in the table too."""

    index_by_mask: dict[int, int]
    entropies: FloatArray
    histograms: FloatArray  # by subset and grid point; a cell is split between its two neighbours


def list_submasks(bit_set: int) -> list[int]:
    """List every subset of `bit_set`, in ascending order."""
    masks = [0]
    for variable in get_set_bits(bit_set):
        masks += [mask | 1 << variable for mask in masks]
    return masks


def tabulate_subsets(network: Network) -> SubsetTable:
    """Tabulate all subsets of a small `network`, or else those of each variable's neighbourhood."""
    index_by_mask: dict[int, int] = {}
    entropies = []
    histograms = []
    for scope in dict.fromkeys(_choose_scopes(network)):
        arities = tuple(network.arities[variable] for variable in scope)
        if not limits.can_build_lattice(arities) or len(index_by_mask) > _MAX_SUBSETS:
            raise LimitError("the network has too many large families for the law")
        joint = network.marginal_calculator.compute_marginal(scope, limits.MAX_STUDY_FACTOR_CELLS)
        lattice = ProbabilityLattice(joint.ravel(), arities)
        masks = list_submasks(to_bit_set(scope))
        new_indices = [index for index, mask in enumerate(masks) if mask not in index_by_mask]
        for index in new_indices:
            index_by_mask[masks[index]] = len(index_by_mask)
        entropies.append(np.array(lattice.entropies)[new_indices])
        histograms.append(_compute_histograms(lattice)[new_indices])
    return SubsetTable(index_by_mask, np.concatenate(entropies), np.concatenate(histograms))


def _count_lattice_cells(network: Network, variables: Sequence[int]) -> int:
    return prod(network.arities[variable] + 1 for variable in variables)


def _choose_scopes(network: Network) -> Iterator[tuple[int, ...]]:
    """Yield each true family, with the variables within two edges that say most about its child."""
    variables = tuple(range(len(network.names)))
    if _count_lattice_cells(network, variables) <= _MAX_WHOLE_LATTICE_CELLS:
        yield variables
        return
    truth = TrueDistribution(network, limits.MAX_STUDY_FACTOR_CELLS)
    neighbors = [network.dag.get_neighbors(variable) for variable in variables]

    @cache
    def compute_information(first: int, second: int) -> float:
        entropy = truth.compute_conditional_entropy(first, ())
        return entropy - truth.compute_conditional_entropy(first, (second,))

    for child in variables:
        scope = list(network.dag.get_family(child))
        nearby = neighbors[child].union(*(neighbors[other] for other in neighbors[child]))
        ranking = sorted(
            (-compute_information(*sorted((child, other))), other) for other in nearby - {*scope}
        )
        for _, other in ranking:
            is_affordable = (
                _count_lattice_cells(network, [*scope, other]) <= _MAX_SCOPE_LATTICE_CELLS
            )
            if is_affordable and len(scope) < _MAX_SCOPE_VARIABLES:
                scope.append(other)
        yield tuple(sorted(scope))


def _compute_histograms(lattice: ProbabilityLattice) -> FloatArray:
    """Count each subset's cells at the grid points, with the weights of linear interpolation."""
    subset_count = len(lattice.offsets) - 1
    subset_by_cell = np.repeat(np.arange(subset_count), np.diff(lattice.offsets))
    is_on_grid = lattice.probabilities > np.exp(-GRID_STEP * (GRID_SIZE - 2))
    positions = np.maximum(-np.log(lattice.probabilities[is_on_grid]) / GRID_STEP, 0)
    lower_points = positions.astype(np.int64)
    upper_weights = positions - lower_points
    bins = subset_by_cell[is_on_grid] * GRID_SIZE + lower_points
    histograms = np.bincount(bins, 1 - upper_weights, subset_count * GRID_SIZE)
    histograms += np.bincount(bins + 1, upper_weights, subset_count * GRID_SIZE)
    return histograms.reshape(subset_count, GRID_SIZE)
