"""The record, in a result, of the bins that were chosen during learning."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from mdlstudy.learners.result import LearningResult


def record_quantile_bins(result: LearningResult, variables: Collection[int]) -> LearningResult:
    """Add a diagnostic for each of `variables`, which were cut at their quantiles."""
    return _prepend_diagnostics(result, variables, "quantile_bins") if variables else result


def record_learned_bins(result: LearningResult, variables: Collection[int]) -> LearningResult:
    """Mark `variables` as those whose cuts were learned, and add a diagnostic for each."""
    result = _prepend_diagnostics(result, variables, "learned_bins")
    return replace(result, discretized_variables=tuple(variables))


def _prepend_diagnostics(
    result: LearningResult,
    variables: Collection[int],
    kind: Literal["quantile_bins", "learned_bins"],
) -> LearningResult:
    from mdlstudy.preprocessing.cuts import create_bins_diagnostic  # imports all the parsers

    schema = result.dataset.schema
    diagnostics = [create_bins_diagnostic(schema.variables[index], kind) for index in variables]
    return replace(result, diagnostics=(*diagnostics, *result.diagnostics))
