"""Evidence and interventions, reduced to a model and one row of plain observations."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.data.rows import Rows
from mdlstudy.data.variables import CategoricalVariable
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.scenarios.caveats import (
    describe_absent_paths,
    describe_extrapolation,
    describe_interventions,
)
from mdlstudy.model.scenarios.conditions import (
    EQUALS,
    LIKELIHOOD,
    Condition,
    ConditionSource,
    parse_conditions,
)
from mdlstudy.model.scenarios.intervention import apply_interventions
from mdlstudy.model.scenarios.soft_evidence import create_virtual_children, format_condition
from mdlstudy.model.values.factorization import Factorization, Family
from mdlstudy.preprocessing.evidence import Evidence, EvidenceColumn
from mdlstudy.preprocessing.options import TableOptions


class Scenario[AnyModel: EncodedModel](NamedTuple):
    """One case. `joint_model` has the data variables, the indicators, and then virtual children."""

    model: AnyModel  # after the interventions
    joint_model: AnyModel
    evidence: Evidence  # of `joint_model`, with the values that were set
    intervened_variables: list[int]
    soft_conditions: list[Condition]  # the ranges and likelihoods
    diagnostics: tuple[Diagnostic, ...]

    @property
    def cells(self) -> Rows:
        """The one row of `evidence`."""
        return next(self.evidence.iterate_rows(self.joint_model.number_formats))[1]


def create_scenario[AnyModel: EncodedModel](
    model: AnyModel,
    given: ConditionSource,
    do: ConditionSource,
    options: TableOptions,
    targets: Sequence[int] | None = None,
) -> Scenario[AnyModel]:
    """Apply `do` and then `given` to `model`, and log the diagnostics.

    Without `targets`, the scenario is right for every variable, as sampling needs.
    """
    conditions = parse_conditions(given, model.schema, "given")
    settings = parse_conditions(do, model.schema, "do")
    for variable, operator, _ in settings:
        if operator != EQUALS:
            raise InputError(
                t"{Option('do')} needs one value for {model.names[variable]!r}, and not a range or "
                t"likelihoods"
            )
    assignments = [*(item for item in conditions if item.operator == EQUALS), *settings]
    soft_conditions = [condition for condition in conditions if condition.operator != EQUALS]
    _check_distinct(model, targets or (), assignments, soft_conditions)
    values = {variable: value for variable, _, value in assignments}
    evidence = model.schema.encoder.encode_values(values, options)
    intervened_variables = [setting.variable for setting in settings]
    _, cells = next(evidence.iterate_rows(model.number_formats))
    intervened_model = apply_interventions(model, intervened_variables, cells)
    diagnostics = evidence.diagnostics
    if model.interval_network:  # it was learned
        diagnostics += (
            *describe_interventions(model, intervened_variables),
            *describe_absent_paths(intervened_model, intervened_variables, targets or ()),
            *describe_extrapolation(model, cells),
        )
    model = intervened_model
    joint_model, evidence = _observe_conditions(model, evidence, soft_conditions, options, targets)
    log_diagnostics(diagnostics)
    return Scenario(
        model, joint_model, evidence, intervened_variables, soft_conditions, diagnostics
    )


def _check_distinct(
    model: EncodedModel,
    targets: Sequence[int],
    assignments: Sequence[Condition],
    soft_conditions: Sequence[Condition],
) -> None:
    """Reject a variable that is named twice. Only a target may also have soft conditions."""
    assigned = [assignment.variable for assignment in assignments]
    constrained = {condition.variable for condition in soft_conditions}
    for variables in ([*targets, *assigned], [*assigned, *constrained]):
        for index, variable in enumerate(variables):
            if variable in variables[:index]:
                name = model.names[variable]
                raise InputError(f"{name!r} is named twice among targets and evidence")


def _observe_conditions[AnyModel: EncodedModel](
    model: AnyModel,
    evidence: Evidence,
    conditions: Sequence[Condition],
    options: TableOptions,
    targets: Collection[int] | None,
) -> tuple[AnyModel, Evidence]:
    """Return the joint model with virtual children for `conditions`, and its evidence."""
    joint_model = model.joint_model
    states = {}
    if model.indicators:
        variables = model.indicators.variables
        evidence = evidence.append_indicators(joint_model.schema, variables, targets or ())
        ranged = {item.variable for item in conditions if item.operator != LIKELIHOOD}
        indices = enumerate(variables, start=len(model.names))
        states = {index: 0 for index, variable in indices if variable in ranged}  # not blank
    if not conditions:
        return joint_model, evidence
    schema_variables = list(joint_model.schema.variables)
    children: list[Family] = []
    for variable in sorted({condition.variable for condition in conditions}):
        group = [condition for condition in conditions if condition.variable == variable]
        name = " and ".join(format_condition(condition, model.schema) for condition in group)
        needs_numbers = targets is None or variable in targets
        for child in create_virtual_children(model, group, options, needs_numbers):
            index = len(schema_variables)
            children.append(replace(child, child=index))
            schema_variables.append(CategoricalVariable(f"({name})", ("false", "true")))
            states[index] = 1
    schema = joint_model.schema.replace_variables(schema_variables)

    def append_children(network: Factorization) -> Factorization:
        return Factorization(schema.arities, [*network.families, *children], network.marginals)

    columns = {
        index: EvidenceColumn(np.full(1, state, np.uint8)) for index, state in states.items()
    }
    evidence = replace(evidence, schema=schema, columns={**evidence.columns, **columns})
    return joint_model.transform_networks(schema, append_children), evidence
