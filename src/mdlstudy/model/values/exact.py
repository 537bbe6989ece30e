"""Inference without sampling: enumeration, variable elimination, or quadrature over a number."""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray, IntArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.threshold import ThresholdIndicator
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.intervals import align_edges, create_intervals, list_initial_edges
from mdlstudy.model.values.subproblem import Subproblem, get_regression
from mdlstudy.model.values.weighted_values import (
    WeightedValues,
    compute_quantiles,
    normalize_log_weights,
)

_NODE_COUNT = 64
_MAX_REFINEMENTS = 6
_MAX_INTERVAL_PROBABILITY = 0.08  # a more probable interval is split, unless it is one grid point
_REFINEMENT_LEVELS = (1 + np.sin(np.linspace(-1.55, 1.55, 40))) / 2  # denser in the tails


def enumerate_states(
    subproblem: Subproblem, arities: Sequence[int], targets: Sequence[int]
) -> WeightedValues:
    """Weight every configuration of each row's unknown variables, which must be categorical."""
    cells, log_weights = enumerate_completions(subproblem, arities)
    return WeightedValues.create(log_weights, get_configurations(cells, arities, targets))


def enumerate_completions(
    subproblem: Subproblem, arities: Sequence[int]
) -> tuple[Rows, FloatArray]:
    """Return the cells of each configuration in `enumerate_states`, and its log weight."""
    cells, is_valid = _list_configurations(subproblem, subproblem.is_unknown, arities)
    children = subproblem.list_active_families()
    log_weights = subproblem.sum_log_probs(cells, children, subproblem.is_active)
    return cells, np.where(is_valid, log_weights, -np.inf)


def _list_configurations(
    subproblem: Subproblem, is_varied: BoolArray, arities: Sequence[int]
) -> tuple[Rows, BoolArray]:
    """Return cells by row and configuration of `is_varied`, and mark those that are no padding."""
    radices = np.where(is_varied, np.reshape(arities, (-1, 1)), 1)
    configuration_counts = radices.prod(axis=0)[:, np.newaxis]
    indices = np.arange(configuration_counts.max())
    cells = subproblem.get_cells()
    remainders = indices[np.newaxis]
    for variable in np.flatnonzero(is_varied.any(axis=1)).tolist():
        remainders, digits = np.divmod(remainders, radices[variable, :, np.newaxis])
        mask = is_varied[variable, :, np.newaxis]
        codes = np.where(mask, digits.astype(np.uint16), cells.codes[variable])
        cells = cells.replace(variable, codes, None)
    return cells, indices < configuration_counts


def get_configurations(cells: Rows, arities: Sequence[int], targets: Sequence[int]) -> IntArray:
    """Return the index of the joint state of `targets` in `cells`."""
    configurations = np.zeros((), np.int64)
    for target in targets:
        configurations = configurations * arities[target] + cells.codes[target]
    return configurations


def eliminate_variables(
    network: Factorization, subproblem: Subproblem, targets: Sequence[int], is_relative: bool
) -> WeightedValues:
    """Weight the values of `targets` by all the families that have a table, even constant ones.

    No other family may be active.
    """
    codes = subproblem.codes
    log_weights = network.engine.compute_log_joint(codes, targets, is_relative) * np.log(2)
    if not is_relative:
        is_uniform = ~network.has_table[:, np.newaxis] & (codes != MISSING)
        log_constants = (np.log(network.arities)[:, np.newaxis] * is_uniform).sum(axis=0)
        cells = Rows(codes, subproblem.numbers)
        for variable, within_bins in network.within_bins.items():
            if network.has_table[variable] and variable not in targets:
                log_constants += within_bins.compute_log_probs(cells)
        log_weights += log_constants[:, np.newaxis]
    if len(targets) != 1 or targets[0] not in network.within_bins:
        return WeightedValues.create(log_weights, np.arange(log_weights.shape[1]))
    within_bins = network.within_bins[targets[0]]
    intervals = within_bins.intervals
    log_weights = log_weights[:, intervals.codes] + within_bins.interval_log_probs
    return WeightedValues.create(log_weights, *intervals)


def integrate_number(
    subproblem: Subproblem, variable: int, arities: Sequence[int], targets: Sequence[int]
) -> WeightedValues:
    """Integrate over the numeric `variable`, for each configuration of the other unknown ones."""
    is_varied = subproblem.is_unknown.copy()
    is_varied[variable] = False
    cells, is_valid = _list_configurations(subproblem, is_varied, arities)
    expanded = subproblem.select_rows(np.nonzero(is_valid)[0])
    for member in np.flatnonzero(is_varied.any(axis=1)).tolist():
        expanded.codes[member] = cells.codes[member][is_valid]
    values = _refine_intervals(expanded, variable)
    if list(targets) != [variable]:
        cells = expanded.get_cells().replace(
            variable, values.configurations.astype(np.uint16), None
        )
        configurations = get_configurations(cells, arities, targets)
        values = WeightedValues.create(values.log_weights, configurations)
    padded = WeightedValues.from_row_groups(is_valid.size, [(np.flatnonzero(is_valid), values)])
    return WeightedValues._make(array.reshape(subproblem.row_count, -1) for array in padded)


def _refine_intervals(subproblem: Subproblem, variable: int) -> WeightedValues:
    """Weight intervals of the numeric `variable`, given every other cell of each row.

    Its own family gives an interval's exact probability, and its children read the midpoint.
    """
    regression = get_regression(subproblem.families[variable])
    row_count = subproblem.row_count
    edges = list_initial_edges(regression, subproblem.get_cells(), row_count, _NODE_COUNT)
    for family in subproblem.families:
        if isinstance(family, ThresholdIndicator) and family.parents == (variable,):
            edges = np.hstack([edges, np.full((row_count, 1), family.edge)])
            edges = align_edges(edges, regression.number.grid)
    rows = np.arange(row_count)
    groups = []
    for _ in range(_MAX_REFINEMENTS + 1):
        values = _weight_intervals(subproblem.select_rows(rows), variable, edges)
        groups.append((rows, values))
        interval_count = edges.shape[1] - 1
        weights, _ = normalize_log_weights(values.log_weights[:, :interval_count])
        is_divisible = np.diff(edges) > 1.5 * regression.number.grid.resolution
        # An interval beside a heavy one may hold the true peak, if that is narrow.
        weights = _spread_to_neighbors(weights, np.diff(edges) > 0)
        is_coarse = ((weights > _MAX_INTERVAL_PROBABILITY) & is_divisible).any(axis=1)
        if not is_coarse.any():
            break
        rows = rows[is_coarse]
        edges = _add_edges(edges[is_coarse], (weights * is_divisible)[is_coarse])
        edges = align_edges(edges, regression.number.grid)
    return WeightedValues.from_row_groups(row_count, groups)


def _weight_intervals(subproblem: Subproblem, variable: int, edges: FloatArray) -> WeightedValues:
    family = subproblem.families[variable]
    codes, numbers, half_widths = create_intervals(get_regression(family), edges)
    cells = subproblem.get_cells().replace(variable, codes, numbers)
    children = [child for child in subproblem.list_active_families() if child != variable]
    log_weights = family.compute_log_probs(cells, half_widths)
    log_weights += subproblem.sum_log_probs(cells, children, subproblem.is_active)
    known_codes = subproblem.codes[variable, :, np.newaxis]
    log_weights[(known_codes != MISSING) & (known_codes != codes)] = -np.inf
    return WeightedValues.create(log_weights, codes, numbers, half_widths)


def _spread_to_neighbors(weights: FloatArray, is_nonempty: BoolArray) -> FloatArray:
    """Give each nonempty interval the mean weight of itself and its nonempty neighbours."""
    order = np.argsort(~is_nonempty, axis=1, kind="stable")
    packed = np.pad(np.take_along_axis(weights, order, axis=1), ((0, 0), (1, 1)))
    spread = np.empty_like(weights)
    np.put_along_axis(spread, order, (packed[:, :-2] + packed[:, 1:-1] + packed[:, 2:]) / 3, axis=1)
    return spread


@np.errstate(invalid="ignore", divide="ignore")
def _add_edges(edges: FloatArray, weights: FloatArray) -> FloatArray:
    weights = weights / weights.sum(axis=1, keepdims=True)
    midpoints = (edges[:, 1:] + edges[:, :-1]) / 2
    new_edges = compute_quantiles(weights, midpoints, np.diff(edges) / 2, _REFINEMENT_LEVELS)
    return np.hstack([edges, new_edges])
