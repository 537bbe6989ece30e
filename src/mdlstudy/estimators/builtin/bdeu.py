"""The posterior mean under the BDeu prior."""

from dataclasses import dataclass
from math import prod

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.sparse_counts import SparseCounts
from mdlstudy.estimators.base import Estimator
from mdlstudy.inference.compact_tables import SparseTable


@dataclass(frozen=True)
class Bdeu(Estimator):
    """θ(x|u) = (c(u,x) + ess/(q·r)) / (c(u) + ess/q)."""

    ess: float = 1.0

    def smooth_counts(self, counts: FloatArray) -> FloatArray:
        return counts + self.ess / counts.size

    def smooth_sparse_counts(self, counts: SparseCounts) -> SparseTable:
        return SparseTable(counts, np.full(counts.shape[-1], self.ess / prod(counts.shape)))
