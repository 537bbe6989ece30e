"""A truth as one sample shows it: with reordered columns, hidden variables, or numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mdlstudy._runtime.arrays import MISSING, FloatArray
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.truth import BaseTruth, KlEstimate, ReferenceSample, Truth
from mdlstudy.graph.ancestral import project_dag
from mdlstudy.learners.renumbering import Renumbering
from mdlstudy.model.base import Model

if TYPE_CHECKING:
    from mdlstudy.simulate.gaussian import GaussianNetwork

# These truths draw or evaluate a reference sample for each training sample, so it is smaller.
_REFERENCE_SIZE = 20_000


class ReorderedTruth(Truth):
    """`source` with the variable `order[i]` at index i. It shares the marginals of `source`."""

    def __init__(self, source: Truth, order: Sequence[int]) -> None:
        schema = source.network.schema
        schema = schema.replace_variables(schema.variables[variable] for variable in order)
        super().__init__(source.network.align_to_schema(schema))
        self._source = source
        self._order = list(order)
        if self.lattice and source.lattice:  # computing the entropies takes longer than a search
            source_masks = [0]
            for variable in order:
                source_masks += [mask | 1 << variable for mask in source_masks]
            self.lattice.entropies = [source.lattice.entropies[mask] for mask in source_masks]

    @cached_property
    def entropy(self) -> float:
        return self._source.entropy

    def get_family_marginal(self, child: int, parents: Sequence[int]) -> FloatArray:
        source_parents = [self._order[parent] for parent in parents]
        sorted_parents = sorted(source_parents)
        marginal = self._source.get_family_marginal(self._order[child], sorted_parents)
        shape = [self._source.network.arities[parent] for parent in sorted_parents]
        axes = [*map(sorted_parents.index, source_parents), len(parents)]
        return marginal.reshape(*shape, -1).transpose(axes).reshape(marginal.shape)

    @cached_property
    def reference_sample(self) -> ReferenceSample:
        codes, log_probs = self._source.reference_sample
        return ReferenceSample(codes[self._order], log_probs)


class MarginalTruth(BaseTruth):
    """The distribution of the `observed` variables of `source`, in that order."""

    has_hidden_variables = True

    def __init__(self, source: Truth, observed: Sequence[int]) -> None:
        self.dag = project_dag(source.dag, observed)
        self._source = source
        self._observed = list(observed)

    def estimate_kl(self, model: Model) -> KlEstimate:
        return self._reference_sample.estimate_kl(model)

    @cached_property
    def _reference_sample(self) -> ReferenceSample:
        codes = self._source.reference_sample.codes[:, :_REFERENCE_SIZE]
        incomplete_codes = np.full(codes.shape, MISSING, np.uint16)
        incomplete_codes[self._observed] = codes[self._observed]
        log_probs = self._source.network.compute_log_joint(incomplete_codes)[:, 0]
        return ReferenceSample(codes[self._observed], log_probs)


class NumericTruth(BaseTruth):
    """The `observed` variables of `network`, in that order, which `training` is a sample of.

    `rng_key` is the seed and key of the sample on which KL is estimated.
    """

    def __init__(
        self,
        network: "GaussianNetwork",
        observed: Sequence[int],
        training: Dataset,
        rng_key: tuple[int, ...],
    ) -> None:
        self.has_hidden_variables = len(observed) < len(network.names)
        if self.has_hidden_variables:
            self.dag = project_dag(network.dag, observed)
        else:
            self.dag = Renumbering(observed).renumber_graph(network.dag)
        self._network = network
        self._observed = observed
        self._training = training
        self._rng_key = rng_key

    def estimate_kl(self, model: Model) -> KlEstimate:
        # Imported on use, since most jobs have no numbers.
        from mdlstudy.evaluation.densities import compute_log_densities

        rows, true_log_densities = self._reference_sample
        log_densities = compute_log_densities(model, rows, self._training)
        return KlEstimate.from_log_ratios(true_log_densities - log_densities)

    @cached_property
    def _reference_sample(self) -> tuple[Dataset, FloatArray]:
        values = self._network.sample_values(_REFERENCE_SIZE, create_rng(*self._rng_key))
        rows = self._network.to_dataset(values).select_variables(self._observed)
        if self.has_hidden_variables:
            return rows, self._network.compute_marginal_log_densities(values, self._observed)
        return rows, self._network.compute_log_densities(values)
