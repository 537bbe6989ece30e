"""The full conditional probability table."""

from collections.abc import Sequence
from dataclasses import dataclass

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.model.distributions.categorical import CategoricalDistribution


@dataclass(frozen=True, eq=False)
class TableDistribution(CategoricalDistribution):
    """A distribution with one context for each configuration of the parents."""

    probabilities: FloatArray

    def find_contexts(self, codes: CodeArray, arities: Sequence[int]) -> IntArray:
        return compute_configurations(codes, arities, self.parents)

    def to_table(self) -> FloatArray:
        return self.probabilities
