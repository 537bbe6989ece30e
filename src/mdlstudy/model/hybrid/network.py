"""A network in which each family is a table or a regression."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

from numpy.random import Generator

from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy.data.rows import Rows
from mdlstudy.data.schema import BaseSchema
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.regression import NumericRegression
from mdlstudy.model.encoded import NetworkTransform
from mdlstudy.model.hybrid.binning import Binner, describe_binning
from mdlstudy.model.network import Network
from mdlstudy.model.values.factorization import Family
from mdlstudy.model.values.formatting import NumberFormat
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.schema import Schema

__all__ = ["Family", "HybridNetwork", "create_network"]


class HybridNetwork(Network):
    """A `Network` with one of `families` for each variable of `schema`.

    Where a numeric variable's family gives only its bin, its entry of `marginals` gives the
    distribution of the numbers within each bin. `distributions` are tables of bins, and so are
    what the methods on codes alone work with.
    """

    def __init__(
        self,
        schema: BaseSchema,
        families: Iterable[Family],
        marginals: Mapping[int, NumericRegression],
    ) -> None:
        assert isinstance(schema, Schema)
        self.schema = schema
        self.families = tuple(families)
        self.marginals = marginals

    @property
    def is_tabular(self) -> bool:
        return False

    @property
    def number_formats(self) -> dict[int, NumberFormat]:
        formats = {}
        for index, regression in self.factorization.regressions.items():
            unit = self.schema.notations.get(self.names[index], Notation()).unit
            formats[index] = NumberFormat(regression.variable, unit, regression.number.grid)
        return formats

    @cached_property
    def _binned_families(self) -> tuple[ConditionalDistribution, ...]:
        return tuple(Binner(self.factorization).convert_families())

    @cached_property
    def distributions(self) -> tuple[ConditionalDistribution, ...]:  # type: ignore[override]
        """Each family as a table. The first use logs which ones are approximate."""
        network, diagnostics = self.convert_to_tables()
        log_diagnostics(diagnostics)
        return network.distributions

    def convert_to_tables(self) -> tuple[Network, list[Diagnostic]]:
        network = Network.from_distributions(self.schema, self._binned_families)
        network.indicators = self.indicators
        return network, describe_binning(self.names, self.factorization, self._binned_families)

    def replace_trailing_variables(
        self, schema: Schema, distributions: Sequence[ConditionalDistribution]
    ) -> Self:
        leading_families = self.families[: len(schema.names) - len(distributions)]
        return type(self)(schema, (*leading_families, *distributions), self.marginals)

    def transform_networks(self, schema: Schema, transform: NetworkTransform) -> Self:
        network = transform(self.factorization)
        return type(self)(schema, network.families, network.marginals)

    def sample_values(self, row_count: int, rng: Generator) -> Rows:
        return self.factorization.sample(row_count, rng)


def create_network(
    schema: BaseSchema, families: Iterable[Family], marginals: Mapping[int, NumericRegression]
) -> Network:
    """Create a `HybridNetwork`, or a plain one if there are only tables of states."""
    families = tuple(families)
    tables = [family for family in families if isinstance(family, ConditionalDistribution)]
    if len(tables) == len(families) and not marginals:
        return Network.from_distributions(schema, tables)
    return HybridNetwork(schema, families, marginals)
