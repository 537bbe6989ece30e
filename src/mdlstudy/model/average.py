"""A weighted average of networks."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from math import log2
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy.data.rows import Rows
from mdlstudy.data.schema import BaseSchema
from mdlstudy.inference.shared_tables import SharedTables
from mdlstudy.model.base import Model
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.encoded import NetworkTransform
from mdlstudy.model.network import Network, needs_elimination
from mdlstudy.preprocessing.schema import Schema

if TYPE_CHECKING:
    from mdlstudy.model.values.factorization import Factorization
    from mdlstudy.model.values.formatting import NumberFormat
    from mdlstudy.model.values.mixture import Mixture

_BLOCK_CELLS = 1 << 18
_MIN_BLOCK_ROWS = 256


class SharedDistributions(NamedTuple):
    """The distributions of several networks, with each shared one listed once."""

    distributions: list[ConditionalDistribution]
    indices: IntArray  # into `distributions`, with shape (network_count, variable_count)


class Average(Model):
    """A `Model` that is a weighted average of networks, as `learn(average=True)` gives.

    A row comes from one of its `networks`, in proportion to their `weights`.

    Parameters
    ----------
    networks : list of Network
        With the same variables and states.
    weights : list of float
        They are normalised to sum to one.

    Examples
    --------
    >>> average = mdlstudy.learn(mdlstudy.sample("asia", rows=100), average=True).network
    >>> isinstance(average, mdlstudy.Average), round(float(average.weights.sum()), 9)
    (True, 1.0)
    """

    best_network: Network | None = None  # of a learned average; it serves only for intervals

    def __init__(self, networks: Sequence[Network], weights: Sequence[float]) -> None:
        self.schema = networks[0].schema
        self.networks = networks
        self.weights = np.divide(weights, sum(weights))
        self.weights.setflags(write=False)

    @classmethod
    def from_averages(cls, averages: Sequence[Average]) -> Average:
        """Merge `averages` into one, with equal weight for each."""
        networks = [network for average in averages for network in average.networks]
        weights = [weight for average in averages for weight in average.weights.tolist()]
        return cls(networks, weights)

    def __repr__(self) -> str:
        return f"<Average of {len(self.networks)} networks of {len(self.names)} variables>"

    def _repr_svg_(self) -> str | None:
        """Draw the average's distributions on the graph of its heaviest network, for a notebook."""
        from mdlstudy.model.overview.marginals import Marginals, list_arrows

        network = self.joint_model.networks[int(self.weights.argmax())]
        caption = ["The edges are those of the network with the most weight in the average."]
        return Marginals(self).draw_notebook_graph(list_arrows(network.families), caption)

    def align_to_schema(self, schema: BaseSchema) -> Average:
        """Reorder the variables and states of every network as in `schema`."""
        networks = [network.align_to_schema(schema) for network in self.networks]
        return Average(networks, self.weights.tolist())

    def replace_trailing_variables(
        self, schema: Schema, distributions: Sequence[ConditionalDistribution]
    ) -> Self:
        return self._map_networks(
            lambda network: network.replace_trailing_variables(schema, distributions)
        )

    def transform_networks(self, schema: Schema, transform: NetworkTransform) -> Self:
        return self._map_networks(lambda network: network.transform_networks(schema, transform))

    def _map_networks(self, convert: Callable[[Network], Network]) -> Self:
        average = type(self)([*map(convert, self.networks)], self.weights.tolist())
        if self.best_network:
            average.best_network = convert(self.best_network)
        return average

    def list_stored_networks(self) -> list[Network]:
        """List `networks`, and then `best_network` if there is one."""
        return [*self.networks, *filter(None, [self.best_network])]

    @property
    def interval_network(self) -> "Factorization | None":
        return self.best_network.interval_network if self.best_network else None

    def _create_mixture(self) -> "Mixture":
        from mdlstudy.model.values.mixture import Mixture

        return Mixture([network.factorization for network in self.networks], self.weights.tolist())

    @property
    def is_tabular(self) -> bool:
        return all(network.is_tabular for network in self.networks)

    @property
    def number_formats(self) -> "dict[int, NumberFormat]":
        return self.networks[0].number_formats

    @cached_property
    def shared_distributions(self) -> SharedDistributions:
        """The networks' distinct distribution objects, in order of first use."""
        index_by_distribution: dict[ConditionalDistribution, int] = {}  # hashed by identity
        indices = [
            [
                index_by_distribution.setdefault(distribution, len(index_by_distribution))
                for distribution in network.distributions
            ]
            for network in self.networks
        ]
        return SharedDistributions(list(index_by_distribution), np.array(indices))

    @cached_property
    def _shared_tables(self) -> SharedTables:
        distributions, indices = self.shared_distributions
        families = [(*distribution.parents, distribution.child) for distribution in distributions]
        tables = [distribution.to_stored_table() for distribution in distributions]
        return SharedTables(self.arities, families, tables, indices)

    @cached_property
    def _log_weights(self) -> list[float]:
        return [log2(weight) if weight else -np.inf for weight in self.weights.tolist()]

    def exceeds_inference_limit(
        self,
        codes: CodeArray,
        targets: Sequence[int] = (),
        *,
        relative: bool = False,
        max_cells: int = limits.MAX_INFERENCE_CELLS,
    ) -> BoolArray:
        masks = (
            network.exceeds_inference_limit(codes, targets, max_cells=max_cells)
            for network in self.networks
        )
        return reduce(np.logical_or, masks)

    def compute_log_joint(
        self, codes: CodeArray, targets: Sequence[int] = (), *, relative: bool = False
    ) -> FloatArray:
        if needs_elimination(codes, targets):
            return reduce(np.logaddexp2, self._iterate_weighted_log_joints(codes, targets))
        if self._has_logistic_families_only:
            return self._score_logistic_rows(codes)
        distribution_count = len(self.shared_distributions.distributions)
        block_rows = max(_BLOCK_CELLS // distribution_count, _MIN_BLOCK_ROWS)
        log_joint = np.empty((codes.shape[1], 1))
        for start in range(0, codes.shape[1], block_rows):
            rows = slice(start, start + block_rows)
            network_log_probs = self._shared_tables.compute_log_probs(codes[:, rows])
            terms = map(np.add, network_log_probs, self._log_weights, strict=True)
            log_joint[rows, 0] = reduce(np.logaddexp2, terms)
        return log_joint

    def _iterate_weighted_log_joints(
        self, codes: CodeArray, targets: Sequence[int]
    ) -> Iterator[FloatArray]:
        """Yield each network's term. Evidence reweights the networks, so none may be relative."""
        for network, log_weight in zip(self.networks, self._log_weights, strict=True):
            yield network.compute_log_joint(codes, targets) + log_weight

    def _sample_missing(
        self, codes: CodeArray, uniforms: FloatArray
    ) -> tuple[CodeArray, FloatArray]:
        """A row's first uniform number selects a network, and is then rescaled for reuse."""
        log_probs = self.compute_log_joint(codes)[:, 0]
        missing_counts = np.count_nonzero(codes == MISSING, axis=0)
        rows = np.flatnonzero((missing_counts > 0) & (log_probs > -np.inf))
        first_uniforms = (np.cumsum(missing_counts) - missing_counts)[rows]
        uniforms = uniforms.copy()
        remainders = uniforms[first_uniforms]
        network_indices = np.full(len(missing_counts), -1)
        terms = self._iterate_weighted_log_joints(codes.take(rows, axis=1), ())
        for network_index, term in enumerate(terms):
            posterior = np.exp2(term[:, 0] - log_probs[rows])
            # A later network overrides this choice while the remainder is not yet negative.
            is_selected = (posterior > 0) & (remainders >= 0)
            network_indices[rows[is_selected]] = network_index
            clipped_remainders = np.minimum(remainders[is_selected], posterior[is_selected])
            uniforms[first_uniforms[is_selected]] = clipped_remainders / posterior[is_selected]
            remainders -= posterior
        completed_codes = codes.copy()
        for network_index in np.unique(network_indices[rows]).tolist():
            is_selected = network_indices == network_index
            row_uniforms = uniforms[np.repeat(is_selected, missing_counts)]
            network = self.networks[network_index]
            network_codes, _ = network._sample_missing(codes[:, is_selected], row_uniforms)
            completed_codes[:, is_selected] = network_codes
        return completed_codes, log_probs

    def sample_codes(self, row_count: int, rng: np.random.Generator) -> CodeArray:
        def sample_network(network: Network, network_rows: int) -> Rows:
            return Rows(network.sample_codes(network_rows, rng), {})

        return np.asarray(self._sample_networks(sample_network, row_count, rng).codes)

    def sample_values(self, row_count: int, rng: np.random.Generator) -> Rows:
        def sample_network(network: Network, network_rows: int) -> Rows:
            return network.sample_values(network_rows, rng)

        return self._sample_networks(sample_network, row_count, rng)

    def _sample_networks(
        self, sample: Callable[[Network, int], Rows], row_count: int, rng: np.random.Generator
    ) -> Rows:
        row_counts = rng.multinomial(row_count, self.weights).tolist()
        samples = [
            sample(network, network_rows)
            for network, network_rows in zip(self.networks, row_counts, strict=True)
            if network_rows
        ]
        return Rows.concatenate(samples).select_rows(rng.permutation(row_count))


def require_model(value: object) -> Network | Average:
    """Return `value` if it is a model, and reject anything else, such as the result of `learn`."""
    if not isinstance(value, Network | Average):
        raise TypeError(
            "expected a model, such as learn's .network or one from from_pgmpy, not "
            + type(value).__name__
        )
    return value


def require_network(value: object, name: str = "this model") -> Network:
    """Return `value` if it is a single network. An error refers to it as `name`."""
    model = require_model(value)
    if isinstance(model, Average):
        raise InputError(f"{name} holds an average of networks, and one network is needed here")
    return model
