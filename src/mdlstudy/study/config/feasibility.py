"""Checks of a study against the limits, which run before any job starts."""

from collections.abc import Iterator
from functools import cache

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, LimitError, prefix_errors
from mdlstudy.graph.constraints import Constraints
from mdlstudy.io.tables.standard import resolve_table_path
from mdlstudy.search.strategies import SampledSearch
from mdlstudy.simulate.truths import read_true_network
from mdlstudy.study.config.baselines import ORACLE_NAMES, create_feasible_baselines
from mdlstudy.study.config.searches import is_exhaustive
from mdlstudy.study.config.study import Study

_MAX_CHECKED_TRUTHS = 2000  # a later truth that is too large fails the job that draws it
_TABLE_PLACEHOLDER_ARITIES = {"its tables": (2, 2)}  # planning reads no table


def check_feasibility(study: Study) -> list[str]:
    """Reject a `study` that is past a limit. Return a note for each baseline that it omits."""
    for table in study.inputs.tables:
        resolve_table_path(table["file"])  # a standard table may not be installed
    labels_by_note: dict[str, list[str]] = {}
    for label, arities in (get_truth_arities(study) or _TABLE_PLACEHOLDER_ARITIES).items():
        with prefix_errors(f"study {study.name} ({label})"):
            _check_learners(study, arities)
            _check_random_truths(study)
            _check_corruption(study, len(arities))
        for note in _describe_omitted_baselines(study, arities):
            labels_by_note.setdefault(note, []).append(label)
    return [
        f"{study.name} ({', '.join(labels)}): {note}" for note, labels in labels_by_note.items()
    ]


def get_truth_arities(study: Study) -> dict[str, tuple[int, ...]]:
    """Map each network of `study` to its arities. Random truths have one entry, of upper bounds."""
    if truths := study.inputs.random_truths:
        return {f"{truths.variables} variables": (truths.max_arity,) * truths.variables}
    return {network: _read_network_arities(network) for network in study.inputs.networks}


@cache
def _read_network_arities(network: str) -> tuple[int, ...]:
    """Read the arities of `network`. A numeric variable gets at least two bins."""
    schema = read_true_network(network).schema
    return tuple(
        2 if variable in schema.unbinned_variables else arity
        for variable, arity in enumerate(schema.arities)
    )


def _check_corruption(study: Study, variable_count: int) -> None:
    hidden_count = (study.corruption or {}).get("hidden", 0)
    if not hidden_count:
        return
    if hidden_count > variable_count - 2:
        raise InputError(f"corruption.hidden must leave two variables; got {hidden_count}")
    truths = study.inputs.random_truths
    if truths and truths.distribution == "mixed":
        raise InputError("corruption.hidden needs categorical or Gaussian truths, not mixed ones")


def _check_learners(study: Study, arities: tuple[int, ...]) -> None:
    max_cells = study.max_cells or limits.MAX_TABLE_CELLS
    constraints = Constraints.from_limits(len(arities), study.max_parents, max_cells=max_cells)
    limits.check_local_search_size(len(arities))
    if max(arities) > max_cells:
        raise LimitError(f"a variable has {max(arities)} states, and max_cells is {max_cells}")
    if isinstance(study.search, SampledSearch):  # the oracles use it, whatever the criteria
        study.search.check_candidates(arities, constraints)
    for learner in study.learners.values():
        learner.check(arities, constraints)


def _check_random_truths(study: Study) -> None:
    """Reject a random truth with too large a table. Draw structures only if one is possible."""
    truths = study.inputs.random_truths
    if not truths:
        return
    truth_count = study.inputs.count
    max_edges = truth_count - 1 if truths.edges is None else truths.edges
    max_parents = min(truths.variables - 1, max_edges, truths.max_parents or max_edges)
    if truths.max_arity ** (max_parents + 1) > limits.MAX_TABLE_CELLS:
        for truth_index in range(min(truth_count, _MAX_CHECKED_TRUTHS)):
            truths.generate_shape(truth_index, study.seed)


def _describe_omitted_baselines(study: Study, arities: tuple[int, ...]) -> Iterator[str]:
    feasible_baselines = create_feasible_baselines(study.baselines, arities)
    for name in sorted(set(study.baselines) - {*feasible_baselines, *ORACLE_NAMES}):
        yield f"`{name}` is left out, as it is past the limits"
    if set(ORACLE_NAMES).isdisjoint(study.baselines):
        return
    if not is_exhaustive(study.candidates):
        yield "`min` and `max` are left out, as local search does not consider every candidate"
    elif study.candidates == "all" and not limits.can_build_lattice(arities):
        yield "`min` and `max` are left out, as there are too many families to compute their errors"
