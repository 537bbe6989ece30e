"""The variables that `effect` may adjust for, from tiers or from a structure."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.graph.dag import Dag


class Covariates(NamedTuple):
    """Variables that the treatment cannot affect."""

    candidates: list[int]
    required: Sequence[int] = ()  # those of `candidates` that are always adjusted for


def find_tier_covariates(
    tier_by_variable: Mapping[int, int], treatment: int, outcome: int, names: Sequence[str]
) -> Covariates:
    """Find the variables of earlier tiers than `treatment`. Reject any of unknown order."""
    if treatment not in tier_by_variable:
        raise InputError(t"{Option('tiers')} must list the treatment {names[treatment]!r}")
    treatment_tier = tier_by_variable[treatment]
    tiers = [tier_by_variable.get(variable, treatment_tier) for variable in range(len(names))]
    if tiers[outcome] < treatment_tier:
        raise InputError(
            t"{Option('tiers')} puts the outcome {names[outcome]!r} before the treatment "
            t"{names[treatment]!r}"
        )
    unordered_names = [
        names[variable]
        for variable, tier in enumerate(tiers)
        if tier == treatment_tier and variable not in (treatment, outcome)
    ]
    if unordered_names:
        raise InputError(
            t"{Option('tiers')} must put every variable before or after the treatment "
            t"{names[treatment]!r}, since a cause of it is adjusted for and a consequence is not; "
            t"it leaves the order open for {format_labels(unordered_names)}"
        )
    return Covariates([variable for variable, tier in enumerate(tiers) if tier < treatment_tier])


def find_dag_covariates(dag: Dag, treatment: int, outcome: int, names: Sequence[str]) -> Covariates:
    """Find the ancestors of `treatment` or `outcome` that do not descend from `treatment`.

    The treatment's parents are required. They block every back-door path, whatever else is added.
    """
    if dag.has_path(outcome, treatment):
        raise InputError(
            t"in {Option('structure')}, the outcome {names[outcome]!r} is a cause of the treatment "
            t"{names[treatment]!r}"
        )
    candidates = [
        variable
        for variable in dag.get_ancestral_set([treatment, outcome])
        if variable not in (treatment, outcome) and not dag.has_path(treatment, variable)
    ]
    return Covariates(candidates, dag.get_parents(treatment))
