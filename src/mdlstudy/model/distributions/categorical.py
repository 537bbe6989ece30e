"""Conditional distributions in which the parents select one of several probability vectors."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy.model.distributions.base import ConditionalDistribution


class CategoricalDistribution(ConditionalDistribution):
    """Its `probabilities` have a row for each context and a column for each state of the child."""

    probabilities: FloatArray

    def __post_init__(self) -> None:
        self.probabilities.setflags(write=False)  # models cache what they derive from them

    @abstractmethod
    def find_contexts(self, codes: CodeArray, arities: Sequence[int]) -> IntArray:
        """Return the row of `probabilities` that each observation's parents select."""

    @property
    def parameter_count(self) -> int:
        context_count, state_count = self.probabilities.shape
        return context_count * (state_count - 1)

    @np.errstate(divide="ignore")
    def log_prob(self, codes: CodeArray, arities: Sequence[int]) -> FloatArray:
        cells = self.find_contexts(codes, arities)
        cells *= arities[self.child]
        cells += codes[self.child]
        return np.log2(self.probabilities).take(cells)

    def sample(self, codes: CodeArray, arities: Sequence[int], uniforms: FloatArray) -> CodeArray:
        """Invert the cumulative distribution, so a state of probability zero is never drawn."""
        contexts = self.find_contexts(codes, arities)
        states = np.zeros(contexts.shape, np.uint16)
        for thresholds in self._thresholds:
            states += uniforms >= thresholds[contexts]
        return states

    @cached_property
    def _thresholds(self) -> FloatArray:
        """The cumulative probabilities of all states but the last: shape (states − 1, contexts)."""
        cumulative = self.probabilities.cumsum(axis=1)
        return (cumulative[:, :-1] / cumulative[:, -1:]).T.copy()
