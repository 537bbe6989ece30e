"""The greedy search for the parents of each missingness indicator."""

from math import log2, prod

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.messages import format_labels
from mdlstudy.data.canonical_order import CanonicalOrder
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.schema import BaseSchema
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.digraph import Digraph
from mdlstudy.learners.indicators.beta_binomial import fit_indicator_table
from mdlstudy.learners.indicators.rows import IndicatorRows
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.indicators import MissingIndicators

# What an edge must save beyond the bits that identify it. Noise saves b bits with a probability of
# at most about 2⁻ᵇ.
_MARGIN_BITS = 4
_MAX_TABLE_CELLS = 1 << 14
_SAVING_DECIMALS = 6  # so that rounding errors decide no tie


def learn_indicators(dataset: Dataset, constraints: Constraints) -> MissingIndicators | None:
    """Learn the indicators that depend on the data variables of a binned `dataset`, if any do."""
    rows = IndicatorRows(dataset)
    if not rows.blank_variables or dataset.variable_count == 1:
        return None
    search = _IndicatorSearch(rows, constraints)
    search.add_edges(dataset)
    search.remove_redundant_edges()
    graph = search.graph
    children = _find_informative_indicators(graph, rows.data_count)
    if not children:
        return None
    new_indices = {child: index for index, child in enumerate(children, start=rows.data_count)}
    distributions = []
    for child in children:
        parents = graph.get_parents(child)
        table = fit_indicator_table(rows.compute_expected_counts(child, parents))
        new_parents = tuple(new_indices.get(parent, parent) for parent in parents)
        distributions.append(TableDistribution(new_indices[child], new_parents, table))
    variables = tuple(rows.blank_variables[child - rows.data_count] for child in children)
    return MissingIndicators(variables, tuple(distributions))


def describe_indicators(indicators: MissingIndicators, schema: BaseSchema) -> Diagnostic:
    """Report the columns whose blanks are evidence, and the data variables that they depend on."""
    names = schema.names
    columns = tuple(names[variable] for variable in indicators.variables)
    parents = {parent for family in indicators.distributions for parent in family.parents}
    parent_names = tuple(name for variable, name in enumerate(names) if variable in parents)
    message = (
        f"a blank in {format_labels(columns)} is evidence, since it depends on "
        f"{format_labels(parent_names)}"
    )
    return Diagnostic("missing_as_evidence", message, columns=columns, values=parent_names)


class _IndicatorSearch:
    """A `graph` over the variables of `rows`, in which only indicators have parents."""

    def __init__(self, rows: IndicatorRows, constraints: Constraints) -> None:
        self._rows = rows
        self._constraints = constraints
        variable_count = len(rows.arities)
        self.graph = Digraph.empty(variable_count)
        self._indicators = range(rows.data_count, variable_count)
        self._columns = np.array([*range(rows.data_count), *rows.blank_variables])
        self._edge_bits = log2(len(self._indicators) * (variable_count - 2)) + _MARGIN_BITS

    def add_edges(self, dataset: Dataset) -> None:
        """Add the edge that saves most, until none saves more than it costs."""
        savings = np.array([self._compute_savings(child) for child in self._indicators])
        if savings.max() <= self._edge_bits:
            return
        # Columns with the same blanks tie. A data variable is preferred, and no name decides.
        ranks = np.argsort(CanonicalOrder(dataset).variables)[self._columns]
        ranks[self._rows.data_count :] += self._rows.data_count
        while (max_saving := savings.max()) > self._edge_bits:
            indices, parents = np.nonzero(savings == max_saving)
            for best in np.lexsort([ranks[self._rows.data_count + indices], ranks[parents]]):
                index = int(indices[best])
                parent = int(parents[best])
                child = self._indicators[index]
                if savings[index, parent] != max_saving:  # an earlier edge changed this family
                    continue
                if self.graph.has_path(child, parent):
                    savings[index, parent] = -np.inf
                    continue
                self.graph = self.graph.add_edge(parent, child)
                savings[index] = self._compute_savings(child)

    def remove_redundant_edges(self) -> None:
        """Remove each parent that later parents have made unnecessary, the weakest first."""
        for child in self._indicators:
            while len(parents := self.graph.get_parents(child)) > 1:
                savings = [self._compute_edge_saving(parent, child) for parent in parents]
                if min(savings) > self._edge_bits:
                    break
                self.graph = self.graph.remove_edge(parents[np.argmin(savings)], child)

    def _compute_edge_saving(self, parent: int, child: int) -> float:
        other_parents = self.graph.remove_edge(parent, child).get_parents(child)
        is_candidate = np.arange(len(self._columns)) == parent
        return float(self._rows.compute_savings(child, other_parents, is_candidate)[parent])

    def _compute_savings(self, child: int) -> FloatArray:
        parents = self.graph.get_parents(child)
        savings = self._rows.compute_savings(child, parents, self._select_candidates(child))
        return savings.round(_SAVING_DECIMALS)

    def _select_candidates(self, child: int) -> BoolArray:
        """Return the mask of the variables that may become one more parent of `child`."""
        constraints = self._constraints
        arities = self._rows.arities
        parents = self.graph.get_parents(child)
        column = int(self._columns[child])
        # Edges into an indicator have no causal meaning, so only a ban on both directions applies.
        forbidden = constraints.forbidden
        excluded_columns = [
            other for other in forbidden.get_parents(column) if forbidden.has_edge(column, other)
        ]
        is_candidate = ~np.isin(self._columns, [column, *excluded_columns])
        is_candidate[list(parents)] = False
        cell_count = prod(arities[member] for member in (*parents, child))
        is_candidate &= np.array(arities) * cell_count <= min(
            _MAX_TABLE_CELLS, constraints.max_cells
        )
        return is_candidate & (len(parents) < constraints.parent_limit)


def _find_informative_indicators(graph: Digraph, data_count: int) -> list[int]:
    """List the indicators that are connected to a data variable. Others change no prediction."""
    connected = {child for parent, child in graph.edges if parent < data_count}
    pending = list(connected)
    while pending:
        neighbors = graph.get_neighbors(pending.pop()) - connected
        new_indicators = [neighbor for neighbor in neighbors if neighbor >= data_count]
        connected.update(new_indicators)
        pending += new_indicators
    return sorted(connected)
