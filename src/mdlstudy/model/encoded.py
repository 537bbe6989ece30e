"""What a model computes on encoded rows.

`codes` has shape (variable_count, row_count), with `MISSING` for each missing value. The cost of a
row depends only on its own missing values; see `inference.engine`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.indicators import MissingIndicators
from mdlstudy.preprocessing.schema import Schema

if TYPE_CHECKING:
    from mdlstudy.model.values.factorization import Factorization
    from mdlstudy.model.values.formatting import NumberFormat
    from mdlstudy.model.values.mixture import Mixture

type NetworkTransform = Callable[[Factorization], Factorization]


class EncodedModel(ABC):
    """Inference and sampling on state indices. Its subclass `Model` also takes raw values."""

    schema: Schema
    indicators: MissingIndicators | None = None  # methods that take `codes` ignore them

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each variable."""
        return self.schema.names

    @property
    def states(self) -> tuple[tuple[str, ...], ...]:
        """The states of each variable."""
        return self.schema.states

    @property
    def arities(self) -> tuple[int, ...]:
        """The number of states of each variable."""
        return self.schema.arities

    @property
    @abstractmethod
    def is_tabular(self) -> bool:
        """Whether the model is nothing but tables of states, so that codes alone describe a row."""

    @cached_property
    def mixture(self) -> "Mixture":
        """The model as networks on exact values."""
        return self._create_mixture()

    @abstractmethod
    def _create_mixture(self) -> "Mixture":
        """Implement `mixture`."""

    @property
    @abstractmethod
    def number_formats(self) -> "dict[int, NumberFormat]":
        """The format of each variable for which the model has numbers, and not only bins."""

    @cached_property
    def _has_logistic_families_only(self) -> bool:
        """Whether the model has regressions but no numbers, so that codes give exact values."""
        return not self.is_tabular and not self.number_formats

    def _score_logistic_rows(self, codes: CodeArray) -> FloatArray:
        """Compute `compute_log_joint` of complete rows from the families, and not their tables."""
        from mdlstudy.model.values.inference import compute_posteriors
        from mdlstudy.model.values.question import Question

        answer = compute_posteriors(self.mixture, Rows(codes, {}), Question())
        return answer.estimate.log_evidence[:, np.newaxis] / np.log(2)

    @cached_property
    def _extended_model(self) -> Self:
        assert self.indicators
        schema = self.indicators.extend_schema(self.schema)
        return self.replace_trailing_variables(schema, self.indicators.distributions)

    @property
    def joint_model(self) -> Self:
        """The model whose variables are these, followed by the `indicators` as ordinary ones."""
        return self._extended_model if self.indicators else self

    def replace_indicators(self, indicators: MissingIndicators | None) -> Self:
        """Return the same distribution of the data variables, with other `indicators`."""
        model = self.replace_trailing_variables(self.schema, ())
        model.indicators = indicators
        return model

    @abstractmethod
    def replace_trailing_variables(
        self, schema: Schema, distributions: Sequence[ConditionalDistribution]
    ) -> Self:
        """Return a model over `schema`, without indicators, that ends with these `distributions`.

        Its other variables are the first ones of this model, and keep their distributions.
        """

    @abstractmethod
    def transform_networks(self, schema: Schema, transform: NetworkTransform) -> Self:
        """Return a model over `schema`, without indicators, of each network's `transform`."""

    @property
    @abstractmethod
    def interval_network(self) -> "Factorization | None":
        """The network whose uncertain parameters give intervals, if the model has one."""

    def compute_posterior(self, codes: CodeArray, targets: Sequence[int]) -> FloatArray:
        """Return P(targets | each row's other observed cells), shaped as `compute_log_joint`.

        A row whose evidence is impossible gets NaN.
        """
        log_joint = self.compute_log_joint(codes, targets, relative=True)
        with np.errstate(invalid="ignore"):
            log_joint -= log_joint.max(axis=1, keepdims=True)
        probabilities = np.exp2(log_joint, out=log_joint)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def sample_missing(
        self, codes: CodeArray, uniforms: FloatArray
    ) -> tuple[CodeArray, FloatArray]:
        """Draw the missing values of each row jointly, from their exact posterior.

        Parameters
        ----------
        codes : array of uint16
            It is not modified.
        uniforms : array of float
            A number in [0, 1) for each missing value, row after row. A row's draw depends only on
            its own numbers.

        Returns
        -------
        completed_codes : array of uint16
            `codes`, with a state for each missing value.
        log_probs : array of float
            log₂ P(the observed cells) of each row.

        Raises
        ------
        LimitError
            Before any work, if a row exceeds the inference limit.
        InputError
            If a row's observed cells have probability zero.
        """
        uniforms = np.require(uniforms, np.float64, ["C", "W"])
        missing_count = np.count_nonzero(codes == MISSING)
        if uniforms.shape != (missing_count,):
            raise InputError(
                f"uniforms must have one number for each of the {missing_count:,} missing values; "
                f"got shape {uniforms.shape}"
            )
        exceeds_limit = self.exceeds_inference_limit(codes)
        if exceeds_limit.any():
            with prefix_errors(f"row {exceeds_limit.argmax() + 1:,}"):
                raise limits.create_inference_limit_error()
        completed_codes, log_probs = self._sample_missing(codes, uniforms)
        is_impossible = log_probs == -np.inf
        if is_impossible.any():
            raise InputError(f"row {is_impossible.argmax() + 1:,} is impossible under this model")
        return completed_codes, log_probs

    @abstractmethod
    def exceeds_inference_limit(
        self,
        codes: CodeArray,
        targets: Sequence[int] = (),
        *,
        relative: bool = False,
        max_cells: int = limits.MAX_INFERENCE_CELLS,
    ) -> BoolArray:
        """Test which rows need over `max_cells` cells in `compute_log_joint` or `sample_missing`.

        This only plans the elimination, so it is fast. `max_cells` may be lowered, but not raised.
        """

    @abstractmethod
    def compute_log_joint(
        self, codes: CodeArray, targets: Sequence[int] = (), *, relative: bool = False
    ) -> FloatArray:
        """Return log₂ P(targets, each row's other observed cells), with missing values summed out.

        The shape is (row_count, configurations of `targets`), with the last target changing
        fastest; without targets there is one column. The targets' own cells are never read. If
        `relative`, a row may be off by a finite constant, which saves work. A row that exceeds the
        inference limit raises LimitError when it is reached.
        """

    @abstractmethod
    def _sample_missing(
        self, codes: CodeArray, uniforms: FloatArray
    ) -> tuple[CodeArray, FloatArray]:
        """Implement `sample_missing` for validated arguments."""

    @abstractmethod
    def sample_codes(self, row_count: int, rng: np.random.Generator) -> CodeArray:
        """Draw `row_count` independent rows."""

    @abstractmethod
    def sample_values(self, row_count: int, rng: np.random.Generator) -> Rows:
        """Draw `row_count` independent rows, with numbers for the variables that have them."""
