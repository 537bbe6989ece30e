"""The Krichevsky-Trofimov estimator: the posterior mean under Jeffreys' prior."""

from dataclasses import dataclass

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.estimators.base import Estimator


@dataclass(frozen=True)
class KrichevskyTrofimov(Estimator):
    """θ(x|u) = (c(u,x) + ½) / (c(u) + r/2)."""

    def smooth_counts(self, counts: FloatArray) -> FloatArray:
        return counts + 0.5
