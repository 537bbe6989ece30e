"""Sequential normalised maximum likelihood (Silander, Roos and Myllymäki)."""

from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.estimators.base import Estimator


@dataclass(frozen=True)
class Snml(Estimator):
    """θ(x|u) ∝ (c + 1)·(1 + 1/c)^c for c = c(u,x), which is 1 where c = 0."""

    def smooth_counts(self, counts: FloatArray) -> FloatArray:
        return (counts + 1) * np.exp(counts * np.log1p(1 / np.maximum(counts, 1)))
