"""The form of each family of a result, and the number of parameters that those forms have."""

from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Literal

from mdlstudy.learners.result import LearningResult
from mdlstudy.model.distributions.base import ConditionalDistribution

if TYPE_CHECKING:  # imported on use, since most jobs of a study have only tables
    from mdlstudy.model.hybrid.network import HybridNetwork

type Form = Literal["table", "regression"]


def list_forms(result: LearningResult) -> list[Form]:
    """List the form of each family of the result's single network."""
    network = _get_hybrid_network(result)
    if network is None:
        return ["table"] * result.dataset.variable_count
    return [
        "table" if isinstance(family, ConditionalDistribution) else "regression"
        for family in network.families
    ]


def count_parameters(result: LearningResult) -> int:
    """Count the coefficients of the regressions, and the free probabilities of full tables."""
    arities = result.dataset.arities
    network = _get_hybrid_network(result)
    if network is None:
        return result.dominant_dag.count_parameters(arities)
    parameter_count = sum(marginal.parameter_count for marginal in network.marginals.values())
    for family in network.families:
        if isinstance(family, ConditionalDistribution):
            configuration_count = prod(arities[parent] for parent in family.parents)
            parameter_count += configuration_count * (arities[family.child] - 1)
        else:
            parameter_count += family.parameter_count
    return parameter_count


def _get_hybrid_network(result: LearningResult) -> HybridNetwork | None:
    if type(result) is LearningResult:  # only a `HybridResult` has regressions
        return None
    from mdlstudy.model.hybrid.network import HybridNetwork

    if result.is_average:
        result = replace(result, explicit_model=None)
    return result.model if isinstance(result.model, HybridNetwork) else None
