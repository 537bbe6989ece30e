"""The treatment, the control and the outcome of `effect`, matched to the cells of a dataset."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import MISSING, CodeArray, FloatArray
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.variables import NumericVariable
from mdlstudy.learners.effects.sample import Group
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.matching import find_variable
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.schema import Schema
from mdlstudy.preprocessing.state_values import parse_states


class Contrast(NamedTuple):
    """What is compared, with the group and the outcome of each row."""

    treatment: int
    outcome: int
    treatment_text: str
    control_text: str
    outcome_text: str
    is_probability: bool  # the outcome is the indicator of a state
    groups: CodeArray
    outcomes: FloatArray  # NaN if unknown


def list_possible_names(assignment: str) -> list[str]:
    """List the names that `NAME` or `NAME=VALUE` may hold, the longest first."""
    if not isinstance(assignment, str):
        raise InputError(f"write a treatment or an outcome as 'NAME=VALUE'; got {assignment!r}")
    parts = assignment.split("=")
    return [normalize_label("=".join(parts[:count])) for count in range(len(parts), 0, -1)]


def resolve_contrast(dataset: Dataset, treatment: str, control: object, outcome: str) -> Contrast:
    """Match the arguments of `effect` to the variables and the states of `dataset`."""
    schema = dataset.schema
    assert isinstance(schema, Schema)
    with prefix_errors(t"{Option('treatment')}"):
        treatment_index, value = _split_assignment(treatment, schema)
        treated_state = _find_state(schema, treatment_index, value)
    control_state = _find_control_state(schema, treatment_index, treated_state, control)
    with prefix_errors(t"{Option('outcome')}"):
        outcome_index, value = _split_assignment(outcome, schema)
        if outcome_index == treatment_index:
            raise InputError(f"{schema.names[outcome_index]!r} is also the treatment")
        if value is None:
            outcome_text = schema.names[outcome_index]
            outcomes = _get_numbers(dataset, schema, outcome_index)
        else:
            event_state = _find_state(schema, outcome_index, value)
            outcome_text = _format_state(schema, outcome_index, event_state)
            outcomes = _compute_indicators(dataset, outcome_index, event_state)
    groups = np.full(dataset.row_count, Group.EXCLUDED, np.uint16)
    groups[dataset.codes[treatment_index] == treated_state] = Group.TREATED
    groups[dataset.codes[treatment_index] == control_state] = Group.CONTROL
    groups[np.isnan(outcomes)] = Group.EXCLUDED
    return Contrast(
        treatment_index,
        outcome_index,
        _format_state(schema, treatment_index, treated_state),
        _format_state(schema, treatment_index, control_state),
        outcome_text,
        value is not None,
        groups,
        outcomes,
    )


def _split_assignment(assignment: str, schema: Schema) -> tuple[int, str | None]:
    """Return the variable with the longest name that starts `assignment`, and the value if any."""
    names = list_possible_names(assignment)
    name = next((name for name in names if name in schema.names), names[-1])
    value_parts = assignment.split("=")[name.count("=") + 1 :]
    return find_variable(name, schema), "=".join(value_parts) if value_parts else None


def _find_state(schema: Schema, variable: int, value: object) -> int:
    """Return the state that `value` stands for. Unlike in a query, no nearest one is taken."""
    name = schema.names[variable]
    if variable in schema.unbinned_variables:
        raise InputError(
            t"{name!r} is numeric: pass {Option('cut')} to divide it into ranges, or "
            t"{Option('keep')} to make each value a state"
        )
    states = schema.states[variable]
    if value is not None:
        evidence = schema.encoder.encode_values({variable: value}, {})
        _, codes = next(evidence.iterate_blocks())
        is_rounded = any(diagnostic.kind == "values_rounded" for diagnostic in evidence.diagnostics)
        if codes[variable, 0] != MISSING and not is_rounded:
            return int(codes[variable, 0])
    raise InputError(f"give {name!r} one of its values, as NAME=VALUE: {format_labels(states)}")


def _find_control_state(schema: Schema, variable: int, treated_state: int, control: object) -> int:
    states = schema.states[variable]
    name = schema.names[variable]
    if control is None:
        other_states = [label for label in states if label and label != states[treated_state]]
        if not other_states:
            raise InputError(f"the treatment {name!r} has no other value to compare with")
        if len(other_states) > 1:
            raise InputError(
                t"the treatment {name!r} has several other values: pass {Option('control')} with "
                t"one of {format_labels(other_states)}"
            )
        return states.index(other_states[0])
    if isinstance(control, str) and control not in states:
        control = control.removeprefix(f"{name}=")
    with prefix_errors(t"{Option('control')}"):
        control_state = _find_state(schema, variable, control)
        if control_state == treated_state:
            raise InputError(f"{states[control_state]!r} is also the treatment's value")
    return control_state


def _format_state(schema: Schema, variable: int, state: int) -> str:
    return f"{schema.names[variable]}={schema.states[variable][state]}"


def _get_numbers(dataset: Dataset, schema: Schema, index: int) -> FloatArray:
    """Return each row's number, also for a variable with so few that they are its states."""
    variable = schema.variables[index]
    if isinstance(variable, NumericVariable):
        if variable.kind == "date":
            raise InputError(f"{variable.name!r} holds dates: convert them to a duration")
        if index in dataset.numeric_columns:
            return dataset.numeric_columns[index].values
    notation = schema.notations.get(variable.name, Notation())
    parsed = parse_states(variable.states, ParseSettings.from_notation(notation))
    if parsed is None or parsed.kind == "date":
        raise InputError(
            f"{variable.name!r} is not numeric: give it one of its values, as NAME=VALUE: "
            f"{format_labels(variable.states)}"
        )
    return _map_states(dataset.codes[index], parsed.values)


def _compute_indicators(dataset: Dataset, variable: int, event_state: int) -> FloatArray:
    states = dataset.schema.states[variable]
    indicators = np.array([0.0 if state else np.nan for state in states])
    indicators[event_state] = 1.0
    return _map_states(dataset.codes[variable], indicators)


def _map_states(codes: CodeArray, state_values: FloatArray) -> FloatArray:
    """Return the value of each of `codes`, and NaN for `MISSING`."""
    return np.append(state_values, np.nan).take(codes, mode="clip")
