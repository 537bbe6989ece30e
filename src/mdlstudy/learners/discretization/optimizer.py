"""The cuts of all ranked columns, improved one column at a time for a given DAG."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from math import inf, log2, prod
from typing import NamedTuple

from mdlstudy._runtime.arrays import BoolArray
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.discretization.partition import (
    MAX_CONFIGURATIONS,
    ColumnFamily,
    Partition,
    find_best_partition,
)
from mdlstudy.learners.discretization.ranks import RankCuts, RankedDataset
from mdlstudy.learners.discretization.screening import compute_trend_bits, rank_partners

# More bins predict a column's strongest neighbor ever more exactly, and make its other edges too
# expensive. So it gets more only to distinguish the states of a neighbor that is not ranked.
_DEFAULT_MAX_BINS = 8
_ISOLATED_BIN_COUNT = 4  # of a column without an edge
_SMALL_SAMPLE_SIZE = 100  # below this, the first search needs the smallest tables to find an edge
_MAX_SWEEPS = 3
_MAX_PARTNERS = 3  # with which a column tries a new edge
# What a column must save, beyond the bits that identify it and its neighbors, to be dependent.
# The code of the cuts is the more redundant of the two, and so needs the smaller margin.
_PARTITION_MARGIN_BITS = 5
_TREND_MARGIN_BITS = 8


class _Trial(NamedTuple):
    """A DAG with one new edge, between a column and `partner`."""

    partner: int
    dag: Dag


class CutPointOptimizer:
    """The current `cuts`, which start as a few even bins and never give more than `max_bins`."""

    def __init__(self, ranked: RankedDataset, constraints: Constraints, max_bins: int) -> None:
        self._ranked = ranked
        self._constraints = constraints
        self._max_bins = max_bins
        initial_bin_count = 2 if ranked.dataset.size < _SMALL_SAMPLE_SIZE else 3
        self.cuts = ranked.compute_even_cuts(min(initial_bin_count, max_bins))
        level_dataset = ranked.to_level_dataset(self.cuts)
        self._levels = level_dataset.codes
        self._level_counts = list(level_dataset.arities)
        self._variable_index_bits = log2(ranked.dataset.variable_count)

    def find_independent_variables(self, dag: Dag) -> set[int]:
        """Find the ranked columns that show no more dependence on the rest than noise would.

        Call this before any cuts are fitted, since a neighbor's cuts would fit noise too.
        """

        def compute_threshold(column_count: int) -> float:
            pair_count = column_count * (dag.variable_count - 1)
            return log2(max(pair_count, 1))

        evidence_bits = self._compute_evidence_bits(dag, compute_threshold(len(self.cuts)))
        # As in Holm's procedure, a column is tested only among those that are still undecided.
        undecided = sorted(evidence_bits, key=evidence_bits.__getitem__)
        while undecided and evidence_bits[undecided[-1]] > compute_threshold(len(undecided)):
            undecided.pop()
        return set(undecided)

    def fit_cuts(self, dag: Dag) -> None:
        """Optimize the cuts of each column that has an edge in `dag`, until none changes."""
        pending = {variable for variable in self.cuts if dag.get_neighbors(variable)}
        for _ in range(_MAX_SWEEPS):
            for variable in self.cuts:
                if variable not in pending:
                    continue
                pending.remove(variable)
                best_cuts = self.optimize_column(variable, dag).cuts
                if best_cuts != self.cuts[variable]:
                    self._set_cuts(variable, best_cuts)
                    pending |= dag.get_markov_blanket(variable) & self.cuts.keys()

    def explore_new_edges(self, dag: Dag, excluded_variables: set[int]) -> None:
        """Cut each column for one more edge, where that saves bits, so a search can find it."""
        for variable in sorted(self.cuts.keys() - excluded_variables):
            candidates = [
                (self.optimize_column(variable, trial.dag), trial.dag)
                for trial in self._generate_trials(variable, dag, excluded_variables)
            ]
            if not candidates:
                continue
            partition, trial_dag = max(candidates)
            if dag.get_neighbors(variable):
                current_saved_bits = self.optimize_column(variable, dag).saved_bits
                if partition.saved_bits <= current_saved_bits + self._variable_index_bits:
                    continue
            self._set_cuts(variable, partition.cuts)
            dag = trial_dag

    def finalize_cuts(self, dag: Dag) -> dict[int, RankCuts]:
        """Fit the cuts to the final `dag` and return them, with even bins for isolated columns."""
        self.fit_cuts(dag)
        bin_count = min(_ISOLATED_BIN_COUNT, self._max_bins)
        final_cuts = dict(self.cuts)
        for variable, column in self._ranked.columns.items():
            if not dag.get_neighbors(variable):
                final_cuts[variable] = column.compute_even_cuts(bin_count)
        return final_cuts

    def optimize_column(self, variable: int, dag: Dag) -> Partition:
        """Find the best cuts of `variable` in `dag`, given the current cuts of the other columns.

        It keeps its cuts, and saves −∞ bits, if its families are too large to count on its grid.
        """
        column = self._ranked.columns[variable]
        members_by_child = {variable: dag.get_parents(variable)}
        for child in dag.get_children(variable):
            family = dag.get_family(child)
            members_by_child[child] = tuple([member for member in family if member != variable])
        configuration_count = sum(map(self._count_configurations, members_by_child.values()))
        max_bins = self._compute_max_bins(variable, members_by_child.values())
        if configuration_count > MAX_CONFIGURATIONS or max_bins < 2 or not column.cell_count:
            return Partition(saved_bits=-inf, cuts=self.cuts[variable])
        unranked_neighbors = dag.get_neighbors(variable) - self.cuts.keys()
        neighbor_level_counts = [self._level_counts[neighbor] for neighbor in unranked_neighbors]
        max_bins = min(max_bins, max([_DEFAULT_MAX_BINS, *neighbor_level_counts]))

        levels = self._ranked.levels[variable]
        weights = self._ranked.dataset.weights
        rows: BoolArray | slice = slice(None)
        if column.is_nullable:  # values that are missing in the same rows would look dependent
            rows = levels < column.cell_count + column.label_count
        families = [
            ColumnFamily(
                compute_configurations(self._levels, self._level_counts, members)[rows],
                self._count_configurations(members),
                child_arity=None if child == variable else self._level_counts[child],
            )
            for child, members in members_by_child.items()
        ]
        weights = None if weights is None else weights[rows]
        count_unit = self._ranked.dataset.count_unit
        return find_best_partition(
            column, levels[rows], weights, count_unit, families, self.cuts[variable], max_bins
        )

    def _compute_evidence_bits(self, dag: Dag, sufficient_bits: float) -> dict[int, float]:
        """Compute each column's evidence of dependence, stopping once past `sufficient_bits`."""
        trend_bits = compute_trend_bits(self._ranked) - _TREND_MARGIN_BITS
        evidence_bits = dict(zip(self.cuts, trend_bits.tolist(), strict=True))
        for variable in self.cuts:
            neighbor_count = len(dag.get_neighbors(variable))
            if evidence_bits[variable] <= sufficient_bits and neighbor_count:
                bits = self.optimize_column(variable, dag).saved_bits - _PARTITION_MARGIN_BITS
                bits -= self._variable_index_bits * (neighbor_count - 1)
                evidence_bits[variable] = max(evidence_bits[variable], bits)
            if evidence_bits[variable] > sufficient_bits:
                continue
            for trial in self._generate_trials(variable, dag.isolate_variables({variable})):
                bits = self._compute_trial_saving(variable, trial) - _PARTITION_MARGIN_BITS
                for endpoint in {variable, trial.partner} & evidence_bits.keys():
                    evidence_bits[endpoint] = max(evidence_bits[endpoint], bits)
        return evidence_bits

    def _compute_trial_saving(self, variable: int, trial: _Trial) -> float:
        """Compute the bits that the new edge saves. Either endpoint's cuts may reveal them."""
        saved_bits = self.optimize_column(variable, trial.dag).saved_bits
        if trial.partner not in self.cuts:
            return saved_bits
        other_variables = set(range(trial.dag.variable_count)) - {variable, trial.partner}
        pair_dag = trial.dag.isolate_variables(other_variables)
        return max(saved_bits, self.optimize_column(trial.partner, pair_dag).saved_bits)

    @cached_property
    def _partners(self) -> dict[int, list[int]]:
        return rank_partners(self._ranked)

    def _generate_trials(
        self, variable: int, dag: Dag, excluded_variables: Collection[int] = ()
    ) -> Iterator[_Trial]:
        """Yield `dag` with each allowed edge between `variable` and its likeliest partners."""
        skipped_variables = dag.get_neighbors(variable).union(excluded_variables)
        partner_count = 0
        for partner in self._partners[variable]:
            if partner in skipped_variables:
                continue
            edges = [(partner, variable), (variable, partner)]
            allowed_edges = [edge for edge in edges if self._can_add_edge(dag, *edge)]
            for edge in allowed_edges:
                yield _Trial(partner, dag.add_edge(*edge))
            if allowed_edges:
                partner_count += 1
            if partner_count == _MAX_PARTNERS:
                return

    def _can_add_edge(self, dag: Dag, parent: int, child: int) -> bool:
        return (
            not self._constraints.forbidden.has_edge(parent, child)
            and len(dag.get_parents(child)) < self._constraints.parent_limit
            and not dag.has_path(child, parent)
        )

    def _count_configurations(self, variables: tuple[int, ...]) -> int:
        return prod(self._level_counts[variable] for variable in variables)

    def _compute_max_bins(self, variable: int, member_sets: Iterable[tuple[int, ...]]) -> int:
        """Compute the most bins for which a table over `variable` and each set fits `max_cells`."""
        arities = self._level_counts.copy()
        for nullable_variable in self._ranked.dataset.nullable_variables:
            arities[nullable_variable] -= 1  # a model has no state for a missing value
        cells_per_state = max(
            prod(arities[member] for member in members) for members in member_sets
        )
        max_arity = self._constraints.max_cells // cells_per_state
        return min(max_arity - self._ranked.columns[variable].label_count, self._max_bins)

    def _set_cuts(self, variable: int, cuts: RankCuts) -> None:
        column = self._ranked.columns[variable]
        self.cuts[variable] = cuts
        self._levels[variable] = column.merge_levels(self._ranked.levels[variable], cuts)
        self._level_counts[variable] = len(cuts) + 1 + column.extra_level_count
