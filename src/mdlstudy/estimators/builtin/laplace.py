"""Laplace's rule, which the paper uses."""

from dataclasses import dataclass

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.estimators.base import Estimator


@dataclass(frozen=True)
class Laplace(Estimator):
    """θ(x|u) = (c(u,x) + 1) / (c(u) + r)."""

    def smooth_counts(self, counts: FloatArray) -> FloatArray:
        return counts + 1
