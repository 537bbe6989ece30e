"""A binary variable that is true where a number is on one side of a threshold."""

from dataclasses import dataclass
from typing import Self

from mdlstudy.model.distributions.logistic import Dichotomy, NestedLogistic
from mdlstudy.model.distributions.predictor import LinearPredictor, RampFactor, Term
from mdlstudy.model.distributions.regression import CategoricalRegression
from mdlstudy.model.distributions.transform import PowerTransform

# The log odds keep falling past the threshold, which leads tempered particles into a far tail.
_NATS_PER_STEP = 200.0
_MAX_STEPS = 1e9


@dataclass(frozen=True, eq=False)
class ThresholdIndicator(CategoricalRegression):
    """A logistic regression that is so steep at `edge` as to be a step on its parent's grid."""

    edge: float  # halfway between two grid points

    @classmethod
    def create(cls, child: int, parent: int, edge: float, resolution: float, sign: int) -> Self:
        """Create the indicator of `sign`·(number − `edge`) > 0. It is false for a label."""
        transform = PowerTransform(1.0, edge, resolution)
        ramp = RampFactor(parent, transform, -_MAX_STEPS, _MAX_STEPS, 0.0, -sign * _MAX_STEPS)
        log_odds = LinearPredictor(0.0, (Term(sign * _NATS_PER_STEP, (ramp,)),))
        return cls(child, (parent,), NestedLogistic((Dichotomy((0,), (1,), log_odds),)), edge)
