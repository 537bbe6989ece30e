"""A small network with every kind of family, and its joint distribution by literal enumeration."""

import math
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import norm

from mdlstudy.data.bins import Bins
from mdlstudy.data.variables import CategoricalVariable, NumericVariable
from mdlstudy.model.distributions.logistic import Dichotomy, NestedLogistic
from mdlstudy.model.distributions.noise import NormalMixture
from mdlstudy.model.distributions.number import NumberGrid, NumberRegression
from mdlstudy.model.distributions.predictor import LinearPredictor, RampFactor, StateFactor, Term
from mdlstudy.model.distributions.regression import CategoricalRegression, NumericRegression
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.transform import PowerTransform
from mdlstudy.model.hybrid.network import HybridNetwork
from mdlstudy.preprocessing.schema import Schema

NUMBERS = range(9)
SIZE_TABLE = np.array([[0.5, 0.3, 0.2], [0.1, 0.3, 0.6]])


def create_numeric_variable(name, cuts, labels=()):
    bins = Bins(tuple(map(float, cuts)))
    return NumericVariable(name, (*bins.labels, *labels), bins=bins)


def create_line(variable):
    return RampFactor(variable, PowerTransform(), -1e6, 1e6, 0.0, 4.0)


def create_normal_regression(child, variable, grid, location, deviation, gate=(), spike=None):
    gate = NestedLogistic(gate)
    variables = location.variables.union(*(predictor.variables for predictor in gate.predictors))
    noise = NormalMixture(deviations=(deviation,))
    number = NumberRegression(
        grid, PowerTransform(), location, LinearPredictor(0.0), (0.0, 0.0), noise
    )
    return NumericRegression(child, tuple(sorted(variables)), variable, gate, spike, number)


def create_example(slope=0.8):
    """Create group -> size (a table of bins), both -> dose (a number), and dose -> grade."""
    size = create_numeric_variable("size", [2, 5])
    dose = create_numeric_variable("dose", [3], ["refused"])
    variables = [
        CategoricalVariable("group", ("a", "b")),
        size,
        dose,
        CategoricalVariable("grade", ("low", "mid", "top")),
    ]
    grid = NumberGrid(1.0, 0.0, 8.0)
    is_b = StateFactor(0, (0.0, 1.0))
    gate = (
        Dichotomy((0,), (1, 2), LinearPredictor(-1.0, (Term(-1.0, (is_b,)),))),
        Dichotomy((1,), (2,), LinearPredictor(0.5)),
    )
    location = LinearPredictor(1.0, (Term(slope, (create_line(1),)),))
    grade_choices = (
        Dichotomy((0,), (1, 2), LinearPredictor(-2.0, (Term(0.6, (create_line(2),)),))),
        Dichotomy((1,), (2,), LinearPredictor(-1.0, (Term(0.3, (create_line(2), is_b)),))),
    )
    families = [
        TableDistribution(0, (), np.array([[0.3, 0.7]])),
        TableDistribution(1, (0,), SIZE_TABLE),
        create_normal_regression(2, dose, grid, location, 1.0, gate, spike=0.0),
        CategoricalRegression(3, (0, 2), NestedLogistic(grade_choices)),
    ]
    marginal = create_normal_regression(1, size, grid, LinearPredictor(4.0), 2.0)
    return HybridNetwork(Schema.from_variables(variables), families, {1: marginal})


def enumerate_example(slope=0.8):
    """List every row of `create_example` that is within the grid, with its probability `p`."""

    def compute_normal(number, mean, deviation):
        lower = -math.inf if number == 0 else number - 0.5
        upper = math.inf if number == 8 else number + 0.5
        return norm.cdf(upper, mean, deviation) - norm.cdf(lower, mean, deviation)

    def compute_sigmoid(log_odds):
        return 1 / (1 + math.exp(-log_odds))

    size_probabilities = np.array([compute_normal(size, 4, 2) for size in NUMBERS])
    rows = []
    for group, size, dose in product((0, 1), NUMBERS, [*NUMBERS, "refused"]):
        size_bin = size // 3
        p = (0.3, 0.7)[group] * SIZE_TABLE[group, size_bin] * size_probabilities[size]
        p /= size_probabilities[3 * size_bin : 3 * size_bin + 3].sum()
        p_special = compute_sigmoid(-1 - group)
        if dose == "refused":
            p *= p_special * (1 - compute_sigmoid(0.5))
        else:
            p_spike = p_special * compute_sigmoid(0.5) * (dose == 0)
            p *= (1 - p_special) * compute_normal(dose, 1 + slope * size, 1) + p_spike
        value = 4 if dose == "refused" else dose
        p_high = compute_sigmoid(-2 + 0.6 * value)
        p_top = compute_sigmoid(-1 + 0.3 * value * group)
        grades = {"low": 1 - p_high, "mid": p_high * (1 - p_top), "top": p_high * p_top}
        rows += [("ab"[group], size, dose, grade, p * q) for grade, q in grades.items()]
    return pd.DataFrame(rows, columns=["group", "size", "dose", "grade", "p"])
