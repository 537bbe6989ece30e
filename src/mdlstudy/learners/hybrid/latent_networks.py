"""A latent-class model as an average, with one network for each class."""

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.data.schema import BaseSchema
from mdlstudy.learners.hybrid.latent_class import IndicatorCoding, LatentClassModel
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.logistic import Dichotomy, NestedLogistic
from mdlstudy.model.distributions.predictor import LinearPredictor, StateFactor, Term
from mdlstudy.model.distributions.regression import CategoricalRegression
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.hybrid.network import Family, create_network
from mdlstudy.model.network import Network

_MIN_CLASS_WEIGHT = 1e-4
_DECIMALS = 3  # of a coefficient; more would only lengthen the file


def convert_to_networks(model: LatentClassModel, schema: BaseSchema) -> Average:
    """Convert each class of `model` that has some weight."""
    classes = np.flatnonzero(model.class_weights >= _MIN_CLASS_WEIGHT)
    slopes = model.slopes.astype(np.float64).round(_DECIMALS)
    intercepts = model.intercepts.astype(np.float64).round(_DECIMALS)
    networks = [
        _create_class_network(model.coding, slopes[:, index], intercepts[index], schema)
        for index in classes
    ]
    return Average(networks, model.class_weights[classes].tolist())


def _create_class_network(
    coding: IndicatorCoding, slopes: FloatArray, intercepts: FloatArray, schema: BaseSchema
) -> Network:
    checkpoint(1.0)
    columns = list(zip(coding.variables.tolist(), coding.ranks.tolist(), strict=True))
    factors = []
    for variable, rank in columns:
        states = coding.ranked_states[variable]
        indicator = np.arange(len(states)) == states[rank]
        factors.append((StateFactor(variable, tuple(indicator.astype(np.float64).tolist())),))
    dichotomies: list[list[Dichotomy]] = [[] for _ in schema.names]
    for column, (variable, rank) in reversed(list(enumerate(columns))):
        terms = tuple(
            Term(slope, factor)
            for slope, factor in zip(slopes[:, column].tolist(), factors, strict=True)
            if slope
        )
        *frequent_states, state = coding.ranked_states[variable][: rank + 1].tolist()
        log_odds = LinearPredictor(float(intercepts[column]), terms)
        dichotomies[variable].append(Dichotomy(tuple(frequent_states), (state,), log_odds))
    families = [
        _create_family(child, NestedLogistic(tuple(child_dichotomies)))
        for child, child_dichotomies in enumerate(dichotomies)
    ]
    return create_network(schema, families, {})


def _create_family(child: int, logistic: NestedLogistic) -> Family:
    if not logistic.dichotomies:
        return TableDistribution(child, (), np.ones((1, 1)))
    parents = {parent for predictor in logistic.predictors for parent in predictor.variables}
    return CategoricalRegression(child, tuple(sorted(parents)), logistic)
