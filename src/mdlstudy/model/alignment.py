"""Match one network's variables and states to another schema's, by name."""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import format_labels
from mdlstudy.data.schema import BaseSchema
from mdlstudy.model.distributions.base import ConditionalDistribution, expand_tables
from mdlstudy.model.distributions.sparse import SparseDistribution
from mdlstudy.model.distributions.table import TableDistribution

_ABSENT = -1


def align_distributions(
    distributions: Sequence[ConditionalDistribution], source: BaseSchema, target: BaseSchema
) -> list[ConditionalDistribution]:
    """Convert `distributions` over the `source` schema to the `target` schema. Trees expand."""
    if unshared_names := sorted(set(target.names) ^ set(source.names)):
        raise InputError(f"only one of the two networks has {format_labels(unshared_names)}")
    target_indices = [target.index_by_name[name] for name in source.names]
    state_indices = [
        _match_states(name, states, target.states[target_index])
        for name, states, target_index in zip(
            source.names, source.states, target_indices, strict=True
        )
    ]
    has_absent_state = any(_ABSENT in indices for indices in state_indices)  # needs exact zeros
    expanded = [
        distribution
        for distribution in distributions
        if has_absent_state or not isinstance(distribution, SparseDistribution)
    ]
    tables = dict(zip(expanded, expand_tables(expanded), strict=True))
    aligned: list[ConditionalDistribution] = []
    for child, name in enumerate(target.names):
        distribution = distributions[source.index_by_name[name]]
        parents = tuple([target_indices[parent] for parent in distribution.parents])
        family = (*distribution.parents, distribution.child)
        if distribution in tables:
            table = _reorder_states(tables[distribution], family, source.arities, state_indices)
            aligned.append(TableDistribution(child, parents, table))
        else:
            assert isinstance(distribution, SparseDistribution)
            family_indices = [state_indices[member] for member in family]
            sparse_table = distribution.table.permute_states(family_indices)
            aligned.append(SparseDistribution(child, parents, sparse_table))
    return aligned


def _match_states(
    name: str, source_states: tuple[str, ...], target_states: tuple[str, ...]
) -> list[int]:
    """Return the index of each target state among `source_states`, or `_ABSENT`."""
    index_by_state = {state: index for index, state in enumerate(source_states)}
    if absent_states := [state for state in target_states if state not in index_by_state]:
        if not set(source_states) < set(target_states):
            raise InputError(
                f"the states of {name!r} do not match: {format_labels(target_states)} against "
                f"{format_labels(source_states)}"
            )
        message = f"the second network lacks the state {format_labels(absent_states)} of {name!r}"
        log_diagnostics([Diagnostic("state_absent", message, (name,), tuple(absent_states))])
    return [index_by_state.get(state, _ABSENT) for state in target_states]


def _reorder_states(
    table: FloatArray, family: Sequence[int], arities: Sequence[int], state_indices: list[list[int]]
) -> FloatArray:
    """Return the table with its axes in the target's state order, and zeros for absent states."""
    table = table.reshape([arities[variable] for variable in family])
    for axis, variable in enumerate(family):
        indices = state_indices[variable]
        if indices != list(range(arities[variable])):
            table = table.take(indices, axis)
            table.swapaxes(0, axis)[np.equal(indices, _ABSENT)] = 0
    return table.reshape(-1, len(state_indices[family[-1]]))
