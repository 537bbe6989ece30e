"""Encoded rows: the input of every criterion, estimator and learner."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import (
    MISSING,
    BoolArray,
    CodeArray,
    FloatArray,
    IndexArray,
    IntArray,
)
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.data.schema import BaseSchema
from mdlstudy.data.sparse_counts import Counts, count_cells
from mdlstudy.data.weight_type import WeightType
from mdlstudy.data.weights import WeightArray, compute_count_unit, normalize_weights

if TYPE_CHECKING:
    from pandas import DataFrame


class NumericColumn(NamedTuple):
    """The values of a numeric variable, dictionary-encoded, since most columns repeat values."""

    dictionary: FloatArray  # NaN stands for a cell that is missing or holds a label
    indices: IndexArray  # of each row's value in `dictionary`

    @property
    def values(self) -> FloatArray:
        """Each row's value."""
        return self.dictionary.take(self.indices)


class Dataset:
    """Rows whose cells are already state indices.

    Every function that takes a table also takes one of these, and uses it unchanged.

    Parameters
    ----------
    schema : Schema
        The variables and their states.
    codes : array of int, shape (variables, rows)
        The index of each variable's state in each row, or 65535 for a missing value.
    weights : array, shape (rows,), optional
        A positive weight for each row.
    weight_type : {"frequency", "sampling"}, optional
        Whether a weight is the number of observations that its row stands for, or a survey weight.
        By default, integers are frequencies and fractions are sampling weights.
    numeric_columns : mapping, optional
        The exact values of numeric variables, by index. `Schema.encode` supplies them.
    nullable_variables : list of int, optional
        The variables that may have missing values, in addition to those that have some.

    Attributes
    ----------
    variables, rows : int
        The shape of `codes`.
    size : int
        N, the sample size: the number of rows, the sum of their frequencies, or the rounded
        effective size of their sampling weights.

    Examples
    --------
    >>> schema = mdlstudy.Schema.of(["a", "b"], [["no", "yes"], ["no", "yes"]])
    >>> data = mdlstudy.Dataset(schema, [[0, 1, 1], [0, 0, 1]], weights=[40, 10, 50])
    >>> data.size
    100
    >>> data.counts(child=1, parents=[0]).tolist()
    [[40, 0], [10, 50]]
    """

    def __init__(
        self,
        schema: BaseSchema,
        codes: CodeArray,
        weights: WeightArray | IntArray | None = None,
        *,
        weight_type: WeightType | None = None,
        numeric_columns: Mapping[int, NumericColumn] | None = None,
        nullable_variables: Iterable[int] = (),
    ) -> None:
        codes = np.asarray(codes)
        incomplete_variables = _check_codes(codes, schema)
        self.schema = schema
        self.arities = schema.arities
        self.codes: CodeArray = np.require(codes, np.uint16, ["C", "W"])
        self.variable_count: int = codes.shape[0]
        self.row_count: int = codes.shape[1]
        self.weights: WeightArray | None = None
        self.size = self.row_count
        if weights is not None:
            self.weights = normalize_weights(weights, self.row_count, weight_type)
        if self.weights is not None:
            self.size = round(float(self.weights.sum()))
        self.numeric_columns = numeric_columns or {}
        # A subset of the rows inherits these, so that every fold of a table is treated alike.
        self.nullable_variables = tuple(sorted({*nullable_variables, *incomplete_variables}))

    @property
    def variables(self) -> int:
        """The number of variables."""
        return self.variable_count

    @property
    def rows(self) -> int:
        """The number of rows."""
        return self.row_count

    @property
    def has_sampling_weights(self) -> bool:
        """Whether each row is one observation with a real weight, which makes counts fractional."""
        return self.weights is not None and self.weights.dtype.kind == "f"

    @property
    def effective_weights(self) -> FloatArray:
        """A weight for each row, whose sum is the sample size before it is rounded to `size`."""
        if self.weights is None:
            return np.ones(self.row_count)
        return self.weights.astype(np.float64)

    @property
    def count_unit(self) -> float:
        """The weight of one count in kernels, which count in integers."""
        return compute_count_unit(self.row_count) if self.has_sampling_weights else 1.0

    def select_rows(
        self, rows: IntArray | BoolArray, weights: WeightArray | IntArray | None = None
    ) -> Dataset:
        """Return the `rows` with these indices or this mask, with new `weights` if given."""
        indices = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        is_sampling = weights is None and self.has_sampling_weights
        if weights is None and self.weights is not None:
            weights = self.weights[indices]
        numeric_columns = {
            variable: NumericColumn(column.dictionary, column.indices.take(indices))
            for variable, column in self.numeric_columns.items()
        }
        return Dataset(
            self.schema,
            self.codes.take(indices, axis=1),
            weights,
            weight_type="sampling" if is_sampling else None,
            numeric_columns=numeric_columns,
            nullable_variables=self.nullable_variables,
        )

    def select_variables(self, variables: Sequence[int]) -> Dataset:
        """Return the same rows with only these `variables`, in this order."""
        new_indices = {variable: index for index, variable in enumerate(variables)}
        numeric_columns = {
            new_indices[variable]: column
            for variable, column in self.numeric_columns.items()
            if variable in new_indices
        }
        nullable_variables = new_indices.keys() & self.nullable_variables
        return Dataset(
            self.schema.replace_variables(self.schema.variables[index] for index in variables),
            self.codes[list(variables)],
            self.weights,
            numeric_columns=numeric_columns,
            nullable_variables=[new_indices[variable] for variable in nullable_variables],
        )

    def to_frame(self) -> "DataFrame":
        """Convert the rows to categorical columns, and floats for the variables without bins."""
        frame = self.schema.decode_to_frame(self.codes)
        for index, variable in self.schema.unbinned_variables.items():
            frame[variable.name] = self.numeric_columns[index].values
        return frame

    def get_table_shape(self, child: int, parents: Sequence[int]) -> list[int]:
        """Return the shape of a family's `counts`, or reject a table that is past the limit."""
        shape = [self.arities[variable] for variable in (*parents, child)]
        cell_count = prod(shape)
        if cell_count > limits.MAX_SPARSE_TABLE_CELLS:
            raise LimitError(
                f"a family of {len(parents)} parents needs a table of {cell_count:,} cells; "
                f"the limit is {limits.MAX_SPARSE_TABLE_CELLS:,}"
            )
        return shape

    def counts(self, child: int, parents: Sequence[int]) -> IntArray | FloatArray:
        """Count the rows where the family is observed. The axes are `parents`, then `child`."""
        shape = self.get_table_shape(child, parents)
        cells, weights = self._find_observed_cells((*parents, child))
        counts = np.bincount(cells, weights, prod(shape)).reshape(shape)
        return counts if self.has_sampling_weights else counts.astype(np.int64, copy=False)

    def count_family(self, child: int, parents: Sequence[int]) -> Counts:
        """Return `counts` as estimators take them: floats, and sparse for many-state variables."""
        shape = self.get_table_shape(child, parents)
        return count_cells(shape, *self._find_observed_cells((*parents, child)))

    def _find_observed_cells(self, family: tuple[int, ...]) -> tuple[IntArray, WeightArray | None]:
        """Return the table cell and the weight of each row in which `family` is observed."""
        cells = compute_configurations(self.codes, self.arities, family)
        weights = self.weights
        if nullable_members := [member for member in self.nullable_variables if member in family]:
            is_observed = (self.codes[nullable_members] != MISSING).all(axis=0)
            cells = cells[is_observed]
            weights = None if weights is None else weights[is_observed]
        return cells, weights


def _check_codes(codes: NDArray[Any], schema: BaseSchema) -> list[int]:
    """Validate `codes`, since kernels check no index. Return the variables with missing values."""
    arities = schema.arities
    if codes.ndim != 2 or len(codes) != len(arities) or not codes.size:
        raise InputError(
            f"codes must have shape ({len(arities)}, row_count >= 1); got {codes.shape}"
        )
    if codes.dtype.kind not in "iu" or (codes.dtype.kind == "i" and codes.min() < 0):
        raise InputError("codes must be non-negative integers")
    is_out_of_range = codes.max(axis=1) >= arities
    if not is_out_of_range.any():
        return []
    incomplete_variables = np.flatnonzero(is_out_of_range).tolist()
    for variable in incomplete_variables:
        is_invalid = codes[variable] >= arities[variable]
        is_invalid &= codes[variable] != np.uint16(MISSING)
        if is_invalid.any():
            raise InputError(
                f"codes of {schema.names[variable]!r} must be less than its {arities[variable]} "
                f"states; got {codes[variable, is_invalid.argmax()]}"
            )
    return incomplete_variables
