"""Networks on exact values with their weights. A family that they share is evaluated once."""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import MISSING, FloatArray, IntArray
from mdlstudy.data.rows import Rows
from mdlstudy.inference.shared_tables import SharedTables
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.regression import Regression
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.shared_logistics import SharedLogistics, is_compilable
from mdlstudy.model.values.within_bins import WithinBins


class Mixture:
    """`networks` over the same variables, with `weights` that sum to 1."""

    def __init__(self, networks: Sequence[Factorization], weights: Sequence[float]) -> None:
        self.networks = networks
        self.log_weights = [math.log(weight) if weight else -math.inf for weight in weights]

    @cached_property
    def has_only_tables(self) -> bool:
        """Whether every family is a table, and all the networks have the same marginals."""
        return all(
            network.marginals == self.networks[0].marginals
            and all(isinstance(family, ConditionalDistribution) for family in network.families)
            for network in self.networks
        )

    @cached_property
    def shared_families(self) -> SharedFamilies:
        """The distinct families of the networks."""
        return SharedFamilies(self.networks)


class SharedFamilies:
    """The distinct factors of the probabilities of `networks`: families, and numbers in bins."""

    def __init__(self, networks: Sequence[Factorization]) -> None:
        arities = networks[0].arities
        families = dict.fromkeys(family for network in networks for family in network.families)
        tables = [family for family in families if isinstance(family, ConditionalDistribution)]
        regressions = [family for family in families if isinstance(family, Regression)]
        logistics = [*filter(is_compilable, regressions)]
        marginals = dict.fromkeys(
            marginal for network in networks for marginal in network.marginals.values()
        )
        self._tables = None
        if tables:
            self._tables = SharedTables(
                arities,
                [(*table.parents, table.child) for table in tables],
                [table.to_stored_table() for table in tables],
                np.arange(len(tables))[:, np.newaxis],
            )
        self._logistics = SharedLogistics(logistics) if logistics else None
        other_regressions = [family for family in regressions if not is_compilable(family)]
        self._others: list[Regression | WithinBins] = [
            *other_regressions,
            *map(WithinBins, marginals),
        ]
        family_keys = [*tables, *logistics, *other_regressions]
        marginal_keys = [*marginals, None]  # the last factor is the constant 1
        self._family_indices = _find_indices(
            family_keys, (network.families for network in networks)
        )
        self._marginal_indices = len(family_keys) + _find_indices(
            marginal_keys, (map(network.marginals.get, range(len(arities))) for network in networks)
        )
        self._has_marginals = bool(marginals)
        self.factor_count = len(family_keys) + len(marginal_keys)

    def compute_log_factors(self, rows: Rows) -> FloatArray:
        """Return ln of each factor in each row. It is arbitrary if a cell is unknown."""
        codes = np.asarray(rows.codes)
        codes = np.where(codes == MISSING, 0, codes)
        rows = Rows(codes, rows.numbers)
        blocks = []
        if self._tables:
            blocks.append(self._tables.compute_log_probs(codes) * math.log(2))
        if self._logistics:
            blocks.append(self._logistics.compute_log_probs(rows))
        blocks += [factor.compute_log_probs(rows) for factor in self._others]
        return np.vstack([*blocks, np.zeros(codes.shape[1])])

    def select_network(self, log_factors: FloatArray, network_index: int) -> FloatArray:
        """Return ln P(variable | parents) in one network, by variable and row."""
        log_probs = log_factors[self._family_indices[network_index]]
        if self._has_marginals:
            log_probs += log_factors[self._marginal_indices[network_index]]
        return log_probs


def _find_indices(keys: Sequence[Hashable], groups: Iterable[Iterable[Hashable]]) -> IntArray:
    index_by_key = {key: index for index, key in enumerate(keys)}
    return np.array([[index_by_key[key] for key in group] for group in groups])
