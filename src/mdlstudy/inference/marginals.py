"""Exact marginals of a network, by variable elimination in NumPy, so that KL compiles nothing."""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy.graph.bit_sets import get_set_bits, to_bit_set
from mdlstudy.graph.dag import Dag


class _Factor(NamedTuple):
    """An array with one axis for each variable of the bit set `scope`, in ascending order."""

    scope: int
    values: FloatArray


class MarginalCalculator:
    """Computes P(variables) in one network."""

    def __init__(
        self, arities: Sequence[int], parents: Sequence[Sequence[int]], tables: Sequence[FloatArray]
    ) -> None:
        self._arities = arities
        self._dag = Dag.from_parents(parents)
        self._factors = [
            self._create_factor(table, (*child_parents, child))
            for child, (child_parents, table) in enumerate(zip(parents, tables, strict=True))
        ]

    def compute_marginal(
        self, variables: Sequence[int], max_cells: int = limits.MAX_FACTOR_CELLS
    ) -> FloatArray:
        """Return P(`variables`), with one axis for each variable in the order given."""
        _check_factor_size(prod([self._arities[variable] for variable in variables]), max_cells)
        ancestral_set = self._dag.get_ancestral_set(variables)  # every other table sums to one
        factors = [self._factors[variable] for variable in ancestral_set]
        query_scope = to_bit_set(variables)
        eliminated_scope = to_bit_set(ancestral_set) & ~query_scope
        for variable in self._choose_elimination_order(factors, eliminated_scope, max_cells):
            bucket = (factor for factor in factors if factor.scope >> variable & 1)
            scope, values = self._multiply_factors(bucket)
            factors = [factor for factor in factors if not factor.scope >> variable & 1]
            summed_values = values.sum(axis=get_set_bits(scope).index(variable))
            factors.append(_Factor(scope ^ 1 << variable, summed_values))
        axes = [get_set_bits(query_scope).index(variable) for variable in variables]
        return self._multiply_factors(factors).values.transpose(axes)

    def _create_factor(self, table: FloatArray, family: Sequence[int]) -> _Factor:
        values = table.reshape([self._arities[variable] for variable in family])
        axes = sorted(range(len(family)), key=family.__getitem__)
        return _Factor(to_bit_set(family), values.transpose(axes))

    def _multiply_factors(self, factors: Iterable[_Factor]) -> _Factor:
        factors = sorted(factors, key=lambda factor: factor.values.size)
        if len(factors) == 1:
            return factors[0]
        scope = reduce(int.__or__, (factor.scope for factor in factors))
        variables = get_set_bits(scope)
        arities = self._arities
        broadcastable_values = (
            values.reshape(
                [arities[variable] if factor_scope >> variable & 1 else 1 for variable in variables]
            )
            for factor_scope, values in factors
        )
        return _Factor(scope, reduce(np.multiply, broadcastable_values))

    def _choose_elimination_order(
        self, factors: list[_Factor], eliminated_scope: int, max_cells: int
    ) -> list[int]:
        """Order greedily by the fewest fill-in edges, and then by the smallest factor."""
        cliques: dict[int, int] = {}  # each variable with its neighbours, as a bit set
        for factor in factors:
            for variable in get_set_bits(factor.scope):
                cliques[variable] = cliques.get(variable, 0) | factor.scope

        def compute_cost(variable: int) -> tuple[int, int]:
            clique = cliques[variable]
            members = get_set_bits(clique)
            fill_in = sum([(clique & ~cliques[member]).bit_count() for member in members])
            return fill_in, prod([self._arities[member] for member in members])

        costs = {variable: compute_cost(variable) for variable in get_set_bits(eliminated_scope)}
        order = []
        while costs:
            variable = min(costs, key=costs.__getitem__)
            _, cell_count = costs.pop(variable)
            _check_factor_size(cell_count, max_cells)
            order.append(variable)
            neighbors = cliques[variable] ^ 1 << variable
            for neighbor in get_set_bits(neighbors):
                cliques[neighbor] = (cliques[neighbor] | neighbors) ^ 1 << variable
            for neighbor in get_set_bits(neighbors & eliminated_scope):
                costs[neighbor] = compute_cost(neighbor)
        return order


def _check_factor_size(cell_count: int, max_cells: int) -> None:
    if cell_count > max_cells:
        raise LimitError(
            f"exact inference needs a table of {cell_count:,} cells, and the limit is "
            f"{max_cells:,}: the network is too densely connected"
        )
