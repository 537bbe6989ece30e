"""Interventions: each variable that is set loses its parents, and keeps one value."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mdlstudy._runtime.arrays import MISSING
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.logistic import Dichotomy, NestedLogistic
from mdlstudy.model.distributions.noise import NormalMixture
from mdlstudy.model.distributions.number import NumberGrid, NumberRegression
from mdlstudy.model.distributions.predictor import LinearPredictor
from mdlstudy.model.distributions.regression import NumericRegression
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.transform import PowerTransform
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.values.factorization import Factorization

_POINT_LOG_SCALE = -10.0  # in steps of the grid


def apply_interventions[AnyModel: EncodedModel](
    model: AnyModel, variables: Collection[int], cells: Rows
) -> AnyModel:
    """Set each of `variables` to its value in the one row of `cells`."""
    if not variables:
        return model
    tables = {}
    point_masses = {}
    for variable in variables:
        state = int(cells.codes[variable][0])
        if state == MISSING:
            raise InputError(t"{Option('do')} needs a value for {model.names[variable]!r}")
        tables[variable] = _create_constant_table(variable, state, model.arities[variable])
        if variable in cells.numbers:
            number = float(cells.numbers[variable][0])
            if point_mass := _fix_number(model, variable, state, number):
                point_masses[variable] = point_mass

    def cut_parents(network: Factorization) -> Factorization:
        families = [tables.get(family.child, family) for family in network.families]
        marginals = {**network.marginals, **point_masses}
        for variable in (tables.keys() & network.regressions.keys()) - marginals.keys():
            name = model.names[variable]
            raise InputError(t"{Option('do')} needs a number for {name!r}, and not a bin")
        return Factorization(network.arities, families, marginals)

    indicators = model.indicators
    if indicators:  # a value that is set is never blank
        pairs = zip(indicators.variables, indicators.distributions, strict=True)
        distributions = tuple(
            _create_constant_table(table.child, 0, 2) if variable in tables else table
            for variable, table in pairs
        )
        indicators = replace(indicators, distributions=distributions)
    return model.transform_networks(model.schema, cut_parents).replace_indicators(indicators)


def _create_constant_table(child: int, state: int, arity: int) -> TableDistribution:
    return TableDistribution(child, (), np.eye(1, arity, state))


def _fix_number(
    model: EncodedModel, variable: int, state: int, number: float
) -> NumericRegression | None:
    """Create the distribution within bins that gives only `number`, or None for a whole bin."""
    regression = model.mixture.networks[0].regressions[variable]
    label_states = regression.variable.label_states
    resolution = regression.number.grid.resolution
    if state in label_states:
        number = regression.number.grid.lower  # it is never drawn
    elif math.isnan(number):
        return None
    point = NumberRegression(
        NumberGrid(resolution, number, number),
        PowerTransform(1.0, number, resolution),
        LinearPredictor(0.0),
        LinearPredictor(_POINT_LOG_SCALE),
        (_POINT_LOG_SCALE, _POINT_LOG_SCALE),
        NormalMixture(),
    )
    # The table chooses the state, so the gate's probabilities cancel.
    dichotomies = tuple(
        Dichotomy(tuple(range(label_class)), (label_class,), LinearPredictor(0.0))
        for label_class in range(len(label_states), 0, -1)
    )
    gate = NestedLogistic(dichotomies)
    return NumericRegression(variable, (), regression.variable, gate, None, point)
