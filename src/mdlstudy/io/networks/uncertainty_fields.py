"""The optional fields `row_counts` and `uncertainty` of a family."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy.io.networks.schema_fields import JsonObject
from mdlstudy.model.distributions.categorical import CategoricalDistribution
from mdlstudy.model.distributions.predictor import LinearPredictor
from mdlstudy.model.distributions.regression import Regression
from mdlstudy.model.distributions.uncertainty import PredictorUncertainty, get_group_factor
from mdlstudy.model.values.factorization import Family

_MAX_NUMBER = 1e20


def serialize_uncertainty(family: Family) -> JsonObject:
    """Create the fields for the uncertainty of `family`, if it has any."""
    if family.row_counts is None:
        return {}
    counts = [int(count) if count.is_integer() else count for count in family.row_counts.tolist()]
    if not isinstance(family, Regression):
        return {"row_counts": counts}
    return {"row_counts": counts, "uncertainty": [*map(_serialize_predictor, family.uncertainties)]}


def _serialize_predictor(uncertainty: PredictorUncertainty) -> JsonObject:
    factor, group_deviations = uncertainty
    fields = {"covariance_factor": factor[np.triu_indices(len(factor))].tolist()}
    if group_deviations is not None:
        fields["group_deviations"] = group_deviations.tolist()
    return fields


def parse_uncertainty(entry: JsonObject, family: Family) -> Family:
    """Validate the uncertainty in `entry`, if there is any, and return `family` with it."""
    if isinstance(family, CategoricalDistribution) and "row_counts" in entry:
        row_counts = _parse_numbers(entry, "row_counts", len(family.probabilities), 0)
        return replace(family, row_counts=row_counts)
    if not isinstance(family, Regression) or not entry.keys() & {"row_counts", "uncertainty"}:
        return family
    family = replace(family, row_counts=_parse_numbers(entry, "row_counts", 1, 0))
    entries = entry.get("uncertainty")
    predictors = family.predictors
    if not isinstance(entries, list) or [*map(type, entries)] != [dict] * len(predictors):
        raise InputError(f'"uncertainty" must list {len(predictors)} objects, one for a predictor')
    return replace(
        family, uncertainties=tuple(map(_parse_predictor, entries, predictors, strict=True))
    )


def _parse_predictor(fields: JsonObject, predictor: LinearPredictor) -> PredictorUncertainty:
    size = predictor.parameter_count
    group_deviations = None
    if "group_deviations" in fields:
        group = get_group_factor(predictor)
        if group is None:
            raise InputError('"group_deviations" need a last term [1, FACTOR] with "values"')
        group_deviations = _parse_numbers(fields, "group_deviations", len(group.values), 0)
        size -= 1
    values = _parse_numbers(fields, "covariance_factor", size * (size + 1) // 2, -_MAX_NUMBER)
    factor = np.zeros((size, size))
    factor[np.triu_indices(size)] = values
    return PredictorUncertainty(factor, group_deviations)


def _parse_numbers(fields: JsonObject, key: str, count: int, minimum: float) -> FloatArray:
    values: Any = fields.get(key)
    is_valid = (
        isinstance(values, list)
        and len(values) == count
        and all(type(value) in (int, float) and minimum <= value <= _MAX_NUMBER for value in values)
    )
    if not is_valid:
        raise InputError(f'"{key}" must list {count:,} numbers from {minimum:g} to {_MAX_NUMBER:g}')
    return np.array(values, np.float64)
