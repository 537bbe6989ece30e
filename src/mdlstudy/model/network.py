"""A Bayesian network."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy.data.bins import Bins
from mdlstudy.data.rows import Rows
from mdlstudy.data.schema import BaseSchema
from mdlstudy.graph.dag import Dag
from mdlstudy.inference.marginals import MarginalCalculator
from mdlstudy.model.alignment import align_distributions
from mdlstudy.model.base import Model
from mdlstudy.model.distributions.base import ConditionalDistribution, expand_tables
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.encoded import NetworkTransform
from mdlstudy.preprocessing.schema import Schema

if TYPE_CHECKING:
    from mdlstudy.inference.engine import InferenceEngine
    from mdlstudy.model.distributions.regression import NumericRegression
    from mdlstudy.model.values.factorization import Factorization, Family
    from mdlstudy.model.values.formatting import NumberFormat
    from mdlstudy.model.values.mixture import Mixture

_BLOCK_CELLS = 1 << 21  # uniform numbers held at once
_MIN_BLOCK_ROWS = 256


class Network(Model):
    """A `Model` that is one Bayesian network: each variable's distribution given its parents.

    `learn` and `read_network` give one, and you can write your own. Its `names`, `states`,
    `parents` and `tables` are attributes too.

    Parameters
    ----------
    names : tuple of str
        One for each variable.
    states : tuple of tuple of str
        Each variable's states.
    parents : tuple of tuple of int
        Each variable's parents, as indices into `names`.
    tables : tuple of array
        `tables[v]` has a column for each state of `v` and a row for each configuration of
        `parents[v]`, with the last parent changing fastest. They are copied.
    bins : tuple of Bins or None, optional
        As in `Schema`. By default, states that are named like `(2, 3.5]` are bins.

    Attributes
    ----------
    distributions : tuple
        Each variable's conditional distribution: a table, a sparse table, or under "mdl_tree" a
        tree. `tables` shows every one as a full table, which is read-only. A regression
        appears in both as a table of bins, without its weakest parents if it has too many.

    Examples
    --------
    >>> network = mdlstudy.Network(
    ...     names=("rain", "wet"),
    ...     states=(("no", "yes"), ("no", "yes")),
    ...     parents=((), (0,)),
    ...     tables=(np.array([[0.75, 0.25]]), np.array([[1.0, 0.0], [0.5, 0.5]])),
    ... )
    >>> network.query("wet")
    {'no': 0.875, 'yes': 0.125}
    """

    distributions: tuple[ConditionalDistribution, ...]

    def __init__(
        self,
        names: tuple[str, ...],
        states: tuple[tuple[str, ...], ...],
        parents: tuple[tuple[int, ...], ...],
        tables: tuple[FloatArray, ...],
        bins: tuple[Bins | None, ...] | None = None,
    ) -> None:
        self.schema = Schema.of(names, states) if bins is None else Schema(names, states, bins)
        copies = [np.array(table, np.float64) for table in tables]
        self.distributions = _wrap_tables(parents, copies)

    @classmethod
    def from_distributions(
        cls, schema: BaseSchema, distributions: Iterable[ConditionalDistribution]
    ) -> Self:
        """Create the network with one of `distributions` for each variable, in schema order."""
        assert isinstance(schema, Schema)
        network = cls.__new__(cls)
        network.schema = schema
        network.distributions = tuple(distributions)
        return network

    @classmethod
    def from_tables(
        cls, schema: BaseSchema, parents: Sequence[Sequence[int]], tables: Sequence[FloatArray]
    ) -> Self:
        """Create the network in which every distribution is a full table."""
        return cls.from_distributions(schema, _wrap_tables(parents, tables))

    def __repr__(self) -> str:
        return f"<Network of {len(self.names)} variables and {sum(map(len, self.parents))} edges>"

    def _repr_svg_(self) -> str | None:
        """Draw the graph for a notebook."""
        from mdlstudy.model.overview.marginals import Marginals, list_arrows

        families = self.joint_model.families
        return Marginals(self, families).draw_notebook_graph(list_arrows(families))

    @cached_property
    def families(self) -> "tuple[Family, ...]":
        """Each variable's distribution in the form that the network stores."""
        return self.distributions

    @cached_property
    def marginals(self) -> "Mapping[int, NumericRegression]":
        """The distribution of the numbers of each variable whose family gives only its bin."""
        return {}

    @cached_property
    def parents(self) -> tuple[tuple[int, ...], ...]:
        """Each variable's parents, in the order of its table's axes."""
        return tuple([family.parents for family in self.families])

    @cached_property
    def table_parents(self) -> tuple[tuple[int, ...], ...]:
        """The parents in each of `tables`. A large regression's table has only its strongest."""
        return tuple([distribution.parents for distribution in self.distributions])

    def convert_to_tables(self) -> tuple[Network, list[Diagnostic]]:
        """Return the network of `distributions` alone, and what that approximates or omits."""
        return self, []

    @cached_property
    def factorization(self) -> "Factorization":
        """The families, prepared for inference on exact values."""
        # The modules of `values` are imported on use, so that `kl` and `sample` start without them.
        from mdlstudy.model.values.factorization import Factorization

        return Factorization(self.arities, self.families, self.marginals)

    def _create_mixture(self) -> "Mixture":
        from mdlstudy.model.values.mixture import Mixture

        return Mixture([self.factorization], [1.0])

    @property
    def is_tabular(self) -> bool:
        return True

    @property
    def number_formats(self) -> "dict[int, NumberFormat]":
        return {}

    @property
    def tables(self) -> tuple[FloatArray, ...]:
        """Each variable's distribution as a full table. They are read-only."""
        return self._tables

    @cached_property
    def _tables(self) -> tuple[FloatArray, ...]:
        return expand_tables(self.distributions)

    def __getstate__(self) -> dict[str, object]:
        """Omit the cached tables, since a copy of an array is writable."""
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    @cached_property
    def dag(self) -> Dag:
        """The network's graph."""
        return Dag.from_parents(self.parents)

    @cached_property
    def marginal_calculator(self) -> MarginalCalculator:
        """The source of marginals without evidence, which needs no compiled kernel."""
        return MarginalCalculator(self.arities, self.table_parents, self.tables)

    @cached_property
    def _engine(self) -> "InferenceEngine":
        # Imported here, so that `kl` and `sample` start without it.
        from mdlstudy.inference.engine import InferenceEngine

        tables = [distribution.to_stored_table() for distribution in self.distributions]
        return InferenceEngine(self.arities, self.table_parents, tables)

    def align_to_schema(self, schema: BaseSchema) -> Network:
        """Reorder the variables and states as in `schema`. An absent state gets probability 0."""
        distributions = align_distributions(self.distributions, self.schema, schema)
        return Network.from_distributions(schema, distributions)

    def replace_trailing_variables(
        self, schema: Schema, distributions: Sequence[ConditionalDistribution]
    ) -> Self:
        leading_distributions = self.distributions[: len(schema.names) - len(distributions)]
        return self.from_distributions(schema, (*leading_distributions, *distributions))

    def transform_networks(self, schema: Schema, transform: NetworkTransform) -> Self:
        families = transform(self.factorization).families
        return self.from_distributions(schema, cast(Sequence[ConditionalDistribution], families))

    @property
    def interval_network(self) -> "Factorization | None":
        has_uncertainty = any(family.row_counts is not None for family in self.families)
        return self.factorization if has_uncertainty else None

    def exceeds_inference_limit(
        self,
        codes: CodeArray,
        targets: Sequence[int] = (),
        *,
        relative: bool = False,
        max_cells: int = limits.MAX_INFERENCE_CELLS,
    ) -> BoolArray:
        if not needs_elimination(codes, targets):
            return np.zeros(codes.shape[1], np.bool_)
        return self._engine.exceeds_limit(codes, targets, relative, max_cells)

    def compute_log_joint(
        self, codes: CodeArray, targets: Sequence[int] = (), *, relative: bool = False
    ) -> FloatArray:
        if needs_elimination(codes, targets):
            return self._engine.compute_log_joint(codes, targets, relative)
        if self._has_logistic_families_only:
            return self._score_logistic_rows(codes)
        # A lookup for each variable gives the engine's result exactly, five times as fast.
        log_probs = np.zeros(codes.shape[1])
        arities = self.arities
        for distribution in self.distributions:
            log_probs += distribution.log_prob(codes, arities)
        return log_probs[:, None]

    def _sample_missing(
        self, codes: CodeArray, uniforms: FloatArray
    ) -> tuple[CodeArray, FloatArray]:
        return self._engine.sample_missing(codes, uniforms)

    def sample_codes(self, row_count: int, rng: np.random.Generator) -> CodeArray:
        return self.sample_replicates(row_count, [rng])[0]

    def sample_values(self, row_count: int, rng: np.random.Generator) -> Rows:
        return Rows(self.sample_codes(row_count, rng), {})

    def sample_replicates(self, row_count: int, rngs: Sequence[np.random.Generator]) -> CodeArray:
        """Draw one sample from each of `rngs`, with shape (samples, variables, `row_count`).

        A sample depends only on its own generator.
        """
        variable_count = len(self.names)
        order = self.dag.sort_topologically()
        codes = np.zeros((variable_count, len(rngs), row_count), dtype=np.uint16)
        block_rows = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // (variable_count * len(rngs)))
        for start in range(0, row_count, block_rows):
            block = codes[:, :, start : start + block_rows]
            uniforms = np.stack([rng.random((block.shape[2], variable_count)) for rng in rngs])
            for child in order:
                child_uniforms = np.ascontiguousarray(uniforms[:, :, child])
                block[child] = self.distributions[child].sample(block, self.arities, child_uniforms)
        return np.ascontiguousarray(codes.transpose(1, 0, 2))


def needs_elimination(codes: CodeArray, targets: Sequence[int]) -> bool:
    """Test whether there is a target or a missing value, so that table lookups do not suffice."""
    return bool(len(targets) or codes.max(initial=0) == MISSING)


def _wrap_tables(
    parents: Sequence[Sequence[int]], tables: Sequence[FloatArray]
) -> tuple[TableDistribution, ...]:
    return tuple(
        TableDistribution(child, tuple(child_parents), table)
        for child, (child_parents, table) in enumerate(zip(parents, tables, strict=True))
    )
