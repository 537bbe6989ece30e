"""A family that is a regression, as a partial dependence plot for each parent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.rows import Rows
from mdlstudy.drawing import svg
from mdlstudy.drawing.responses import Axis, Response, draw_curves, draw_dots, list_ticks
from mdlstudy.model.distributions.regression import NUMBER_CLASS, NumericRegression, Regression
from mdlstudy.model.overview.marginals import Marginals
from mdlstudy.reporting.html.page import FamilySection

_BACKGROUND_ROW_COUNT = 1024  # over which the other parents are averaged
_CURVE_POINT_COUNT = 21
_MAX_PARENT_STATES = 12
_MAX_PLOTTED_LABELS = 3  # of a numeric child
_BAND_LEVELS = (0.1, 0.9)
_MIN_LOG_PROB = -100.0  # keeps the total weight of the numbers positive


class ParentValues(NamedTuple):
    """The values that one plot sets `parent` to: states, or numbers with their bins."""

    parent: int
    codes: IntArray
    numbers: FloatArray | None  # None for states


def describe_regression(family: Regression, marginals: Marginals) -> FamilySection:
    """Plot the response of the child of `family` to each parent, on one scale."""
    child = family.child
    names = marginals.model.names
    settings = [
        values for parent in family.parents for values in list_parent_values(parent, marginals)
    ]
    notes = []
    legend = []
    if isinstance(family, NumericRegression) and child in marginals.numbers:
        responses = [compute_number_response(family, values, marginals) for values in settings]
        arrays = [array for response in responses for array in response if array is not None]
        plotted = np.concatenate(arrays, axis=None)
        axis = marginals.numbers[child].create_axis(float(plotted.min()), float(plotted.max()))
        notes.append("The mean, and the central 80% of the numbers.")
    else:
        states = _select_plotted_states(child, marginals)
        responses = [
            compute_state_response(family, values, marginals, states) for values in settings
        ]
        axis = _create_probability_axis(max(response.values.max() for response in responses))
        legend = [marginals.model.states[child][state] for state in states]
        if marginals.model.arities[child] > len(svg.SERIES_COLORS):
            notes.append(f"These are its {len(states)} most frequent states.")
    if len(family.parents) > 1:
        notes.append("Each plot sets one parent, and averages over the others.")
    if any(_has_omitted_states(parent, marginals) for parent in family.parents):
        notes.append(f"Of a parent's states, the {_MAX_PARENT_STATES} most frequent are shown.")
    plots = [
        _draw_response(names[values.parent], values, response, axis, marginals)
        for values, response in zip(settings, responses, strict=True)
    ]
    if isinstance(family, NumericRegression) and child in marginals.numbers:
        plots += _draw_label_responses(family, settings, marginals)
    return FamilySection("regression", [" ".join(notes)] if notes else [], None, plots, legend)


def _draw_label_responses(
    family: NumericRegression, settings: list[ParentValues], marginals: Marginals
) -> Iterator[str]:
    """Plot the probability of each label among the child's numbers, by the parents that move it."""
    model = marginals.model
    gate_parents = set().union(*(predictor.variables for predictor in family.gate.predictors))
    for state in marginals.select_states(family.child, _MAX_PLOTTED_LABELS):
        for values in settings:
            if values.parent in gate_parents:
                response = compute_state_response(family, values, marginals, np.array([state]))
                axis = _create_probability_axis(response.values.max())
                title = f"P({model.states[family.child][state]}) by {model.names[values.parent]}"
                yield _draw_response(title, values, response, axis, marginals)


def _select_plotted_states(child: int, marginals: Marginals) -> IntArray:
    """Select the most probable states. Of two, the rarer one determines the other."""
    probabilities = marginals.probabilities[child]
    if len(probabilities) == 2:
        return np.array([probabilities.argmin()])
    return marginals.select_states(child, len(svg.SERIES_COLORS))


def _has_omitted_states(parent: int, marginals: Marginals) -> bool:
    return len(marginals.select_states(parent, _MAX_PARENT_STATES + 1)) > _MAX_PARENT_STATES


def list_parent_values(parent: int, marginals: Marginals) -> list[ParentValues]:
    """List the values of each plot of `parent`: one for its numbers, and one for its labels."""
    settings = []
    if parent in marginals.numbers:
        sample = marginals.numbers[parent]
        numbers = np.linspace(*sample.central_range, _CURVE_POINT_COUNT)
        variable = sample.format.variable
        assert variable.bins
        codes = variable.states.index(variable.bin_labels[0]) + variable.bins.find_indices(numbers)
        settings.append(ParentValues(parent, codes, numbers))
    states = marginals.select_states(parent, _MAX_PARENT_STATES)
    if len(states):
        settings.append(ParentValues(parent, states, None))
    return settings


def compute_state_response(
    family: Regression, values: ParentValues, marginals: Marginals, states: IntArray
) -> Response:
    """Compute the probability of each of the child's `states`, at each of `values`."""
    log_probs = family.compute_state_log_probs(_set_parent(family, values, marginals))[states]
    shape = (len(values.codes), _BACKGROUND_ROW_COUNT)
    means = [np.broadcast_to(np.exp(state), shape).mean(axis=1) for state in log_probs]
    return Response(np.array(means))


def compute_number_response(
    family: NumericRegression, values: ParentValues, marginals: Marginals
) -> Response:
    """Compute the child's mean and band at each of `values`, given that it is not a label."""
    rows = _set_parent(family, values, marginals)
    shape = (len(values.codes), _BACKGROUND_ROW_COUNT)
    # Every value gets the same random numbers, so that their noise does not bend the curve.
    draws = family.number.sample(rows, _BACKGROUND_ROW_COUNT, create_rng(0, family.child))
    numbers = np.broadcast_to(draws, shape)
    gate_probabilities = np.exp(family.gate.compute_log_probs(rows).clip(min=_MIN_LOG_PROB))
    weights = np.broadcast_to(gate_probabilities[NUMBER_CLASS], shape)
    if family.spike is not None:
        spike_weights = np.broadcast_to(gate_probabilities[-1], shape).sum(axis=1)
        numbers = np.column_stack([numbers, np.full(shape[0], family.spike)])
        weights = np.column_stack([weights, spike_weights])
    means = np.average(numbers, axis=1, weights=weights)
    band = np.quantile(numbers, _BAND_LEVELS, axis=1, weights=weights, method="inverted_cdf")
    return Response(means[np.newaxis], band)


def _set_parent(family: Regression, values: ParentValues, marginals: Marginals) -> Rows:
    """Return simulated parents with a new first axis, along which one takes each of `values`."""
    rows = marginals.sample.select(family.parents, slice(_BACKGROUND_ROW_COUNT))
    numbers = np.full(len(values.codes), np.nan) if values.numbers is None else values.numbers
    codes = values.codes.astype(np.uint16)
    return rows.replace(values.parent, codes[:, np.newaxis], numbers[:, np.newaxis])


def _create_probability_axis(max_probability: float) -> Axis:
    high = 1.0 if max_probability > 0.5 else max(1.1 * max_probability, 1e-4)
    return Axis(0.0, high, {tick: f"{100 * tick:g}%" for tick in list_ticks(0, high)})


def _draw_response(
    title: str, values: ParentValues, response: Response, axis: Axis, marginals: Marginals
) -> str:
    model = marginals.model
    if values.numbers is None:
        labels = [model.states[values.parent][state] for state in values.codes]
        return draw_dots(title, labels, response, axis)
    sample = marginals.numbers[values.parent]
    parent_axis = sample.create_axis(*sample.central_range)
    return draw_curves(title, values.numbers, parent_axis, response, axis)
