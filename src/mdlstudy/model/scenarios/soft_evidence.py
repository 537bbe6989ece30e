"""Ranges and likelihoods, each as an observed binary child of its variable (virtual evidence)."""

import math
import operator
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import format_labels
from mdlstudy.data.rows import Rows
from mdlstudy.data.variables import NumericVariable, is_ordered
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.threshold import ThresholdIndicator
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.scenarios.conditions import LIKELIHOOD, Condition
from mdlstudy.model.values.factorization import Family
from mdlstudy.model.values.within_bins import WithinBins
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.schema import Schema
from mdlstudy.preprocessing.state_values import parse_states

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_GRID_TOLERANCE = 1e-3  # in steps: a bound this near a grid point is that point


def format_condition(condition: Condition, schema: Schema) -> str:
    """Format a range or a likelihood."""
    value: Any = condition.value
    if condition.operator == LIKELIHOOD:
        value = ", ".join(f"{state}: {likelihood}" for state, likelihood in value)
    return f"{schema.names[condition.variable]} {condition.operator} {value}"


def create_virtual_children(
    model: EncodedModel, conditions: Sequence[Condition], options: TableOptions, needs_numbers: bool
) -> list[Family]:
    """Create children whose state 1 expresses `conditions`, which are all about one variable.

    Their own indices are not yet set. Without `needs_numbers`, only the posterior of the variable's
    bins need be right, so a model of tables stays one.
    """
    schema = model.schema
    variable = conditions[0].variable
    ranges = [condition for condition in conditions if condition.operator != LIKELIHOOD]
    factors = [
        _read_likelihoods(schema, condition, options)
        for condition in conditions
        if condition.operator == LIKELIHOOD
    ]
    children: list[Family] = []
    if ranges and variable in model.number_formats:
        lower, upper = _find_edges(model, ranges, options)
        if needs_numbers or not model.mixture.has_only_tables:
            resolution = model.number_formats[variable].grid.resolution
            children += [
                ThresholdIndicator.create(0, variable, edge, resolution, sign)
                for edge, sign in ((lower, 1), (upper, -1))
                if math.isfinite(edge)
            ]
        else:
            within_bins = model.mixture.networks[0].within_bins[variable]
            factors.append(_compute_bin_fractions(within_bins, lower, upper))
    else:
        masks = (_compare_states(schema, condition, options) for condition in ranges)
        factors += [mask.astype(np.float64) for mask in masks]
    if factors:
        likelihoods = np.prod(factors, axis=0)
        if not likelihoods.any():
            raise _create_empty_error(conditions, schema)
        likelihoods /= likelihoods.max()
        table = np.column_stack([1 - likelihoods, likelihoods])
        children.append(TableDistribution(0, (variable,), table))
    return children


def _create_empty_error(conditions: Sequence[Condition], schema: Schema) -> InputError:
    text = " and ".join(format_condition(condition, schema) for condition in conditions)
    return InputError(f"the evidence is impossible: the model has no value with {text}")


def _encode_value(
    schema: Schema, variable: int, value: object, options: TableOptions
) -> tuple[int, float]:
    """Return the state of `value`, and its number or NaN."""
    evidence = schema.encoder.encode_values({variable: value}, options)
    _, cells = next(evidence.iterate_rows([variable]))
    return int(cells.codes[variable][0]), float(cells.numbers[variable][0])


def _read_likelihoods(schema: Schema, condition: Condition, options: TableOptions) -> FloatArray:
    """Return the likelihood of each state, relative to the largest."""
    entries: Any = condition.value
    name = schema.names[condition.variable]
    states = schema.states[condition.variable]
    codes = [_encode_value(schema, condition.variable, state, options)[0] for state, _ in entries]
    if sorted(codes) != list(range(len(states))):
        raise InputError(f"give one likelihood for each state of {name!r}: {format_labels(states)}")
    likelihoods = np.empty(len(states))
    for code, (_, likelihood) in zip(codes, entries, strict=True):
        if not isinstance(likelihood, Real) or not 0 <= float(likelihood) < math.inf:
            raise InputError(
                f"a likelihood of {name!r} must be a finite number of 0 or more; got {likelihood!r}"
            )
        likelihoods[code] = likelihood
    return likelihoods / (likelihoods.max() or 1)


def _read_bound(schema: Schema, condition: Condition, options: TableOptions) -> float:
    name = schema.names[condition.variable]
    _, bound = _encode_value(schema, condition.variable, condition.value, options)
    if not math.isfinite(bound):
        raise InputError(f"a range of {name!r} needs a number or a date; got {condition.value!r}")
    return bound


def _find_edges(
    model: EncodedModel, ranges: Sequence[Condition], options: TableOptions
) -> tuple[float, float]:
    """Find the ends of the intersection of `ranges`, each infinite or between two grid points."""
    grid = model.number_formats[ranges[0].variable].grid
    lower = -math.inf
    upper = math.inf
    for condition in ranges:
        bound = _read_bound(model.schema, condition, options)
        bound = min(max(bound, grid.lower - grid.resolution), grid.upper + grid.resolution)
        tolerance = _GRID_TOLERANCE if condition.operator in (">", "<=") else -_GRID_TOLERANCE
        steps = math.floor((bound - grid.lower) / grid.resolution + tolerance) + 0.5
        edge = grid.lower + steps * grid.resolution
        if condition.operator.startswith(">"):
            lower = max(lower, edge)
        else:
            upper = min(upper, edge)
    if lower >= upper or lower > grid.upper or upper < grid.lower:
        raise _create_empty_error(ranges, model.schema)
    return lower, upper


def _compute_bin_fractions(within_bins: WithinBins, lower: float, upper: float) -> FloatArray:
    """Compute P(`lower` < number < `upper` | state) for each state."""
    marginal = within_bins.marginal
    grid = marginal.number.grid
    half_step = grid.resolution / 2
    bin_edges = np.array([grid.lower - half_step, *marginal.bin_edges, grid.upper + half_step])
    edges = bin_edges.clip(lower, upper)
    half_widths = np.diff(edges) / 2
    states = np.delete(np.arange(len(marginal.variable.states)), marginal.variable.label_states)
    rows = Rows({}, {}).replace(marginal.child, states.astype(np.uint16), edges[1:] - half_widths)
    partial_fractions = np.exp(within_bins.compute_log_probs(rows, half_widths))
    is_contained = (lower < bin_edges[:-1] + half_step) & (bin_edges[1:] - half_step < upper)
    fractions = np.zeros(len(marginal.variable.states))
    fractions[states] = np.select(
        [is_contained, half_widths > half_step / 2], [1.0, partial_fractions]
    )
    return fractions


def _compare_states(schema: Schema, condition: Condition, options: TableOptions) -> BoolArray:
    """Mark the states in a range, for a variable that has no numbers in the model."""
    variable = schema.variables[condition.variable]
    compare = _COMPARISONS[condition.operator]
    if isinstance(variable, NumericVariable):
        return _compare_bins(schema, variable, condition, options)
    notation = schema.notations.get(variable.name, Notation())
    if parsed := parse_states(variable.states, ParseSettings.from_notation(notation)):
        # As a numeric variable, so that the bound is not read as the nearest state.
        numeric_schema = Schema.from_variables(
            [NumericVariable(variable.name, kind=parsed.kind)],
            {variable.name: notation._replace(unit=parsed.unit)},
        )
        bound = _read_bound(numeric_schema, condition._replace(variable=0), options)
        return np.asarray(compare(parsed.values, bound))
    if not is_ordered(variable):
        raise InputError(
            f"a range needs numbers, dates or ordered states, and {variable.name!r} has the labels "
            f"{format_labels(variable.states)}"
        )
    state, _ = _encode_value(schema, condition.variable, condition.value, options)
    if state == MISSING:
        raise InputError(f"a range of {variable.name!r} needs a state; got {condition.value!r}")
    return np.asarray(compare(np.arange(len(variable.states)), state))


def _compare_bins(
    schema: Schema, variable: NumericVariable, condition: Condition, options: TableOptions
) -> BoolArray:
    assert variable.bins
    bins = variable.bins
    bound = _read_bound(schema, condition, options)
    if condition.operator not in (">", "<=") or bound not in bins.cuts:
        raise InputError(
            f"the model has only the bins of {variable.name!r}, so a range needs > or <= and one "
            f"of the cuts {format_labels(bins.cut_labels)}; got {condition.operator} "
            f"{condition.value}"
        )
    split = bins.cuts.index(bound) + 1
    labels = bins.labels[split:] if condition.operator == ">" else bins.labels[:split]
    return np.isin(variable.states, labels)
