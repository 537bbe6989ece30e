"""The ordered variables of a dataset or a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from mdlstudy._runtime.arrays import CodeArray
from mdlstudy.data.bins import Bins
from mdlstudy.data.variables import NumericVariable, Variable, get_sort_key, is_ordered

if TYPE_CHECKING:
    from pandas import CategoricalDtype, DataFrame


class BaseSchema(ABC):
    """An immutable sequence of variables. Its subclass `Schema` can also encode new rows."""

    variables: tuple[Variable, ...]

    @abstractmethod
    def replace_variables(self, variables: Iterable[Variable]) -> Self:
        """Return a copy with other `variables`."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseSchema) and self.variables == other.variables

    def __hash__(self) -> int:
        return hash(self.variables)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each variable."""
        return tuple([variable.name for variable in self.variables])

    @cached_property
    def states(self) -> tuple[tuple[str, ...], ...]:
        """The states of each variable."""
        return tuple([variable.states for variable in self.variables])

    @cached_property
    def bins(self) -> tuple[Bins | None, ...]:
        """The bins of each variable, or None if it has none."""
        return tuple(
            variable.bins if isinstance(variable, NumericVariable) else None
            for variable in self.variables
        )

    @cached_property
    def arities(self) -> tuple[int, ...]:
        """The number of states of each variable."""
        return tuple(map(len, self.states))

    @cached_property
    def index_by_name(self) -> dict[str, int]:
        """The index of each variable."""
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def unbinned_variables(self) -> dict[int, NumericVariable]:
        """The numeric variables that have no bins, by index."""
        return {
            index: variable
            for index, variable in enumerate(self.variables)
            if isinstance(variable, NumericVariable) and variable.bins is None
        }

    def replace_bins(self, bins_by_index: Mapping[int, Bins]) -> Self:
        """Return a copy in which these numeric variables have other bins."""
        if not bins_by_index:
            return self
        variables = list(self.variables)
        for index, bins in bins_by_index.items():
            variable = variables[index]
            assert isinstance(variable, NumericVariable)
            variables[index] = variable.replace_bins(bins)
        return self.replace_variables(variables)

    def sort_by_name(self) -> Self:
        """Return a copy with the variables in the order that a table's columns are given."""
        variables = sorted(self.variables, key=lambda variable: get_sort_key(variable.name))
        return self.replace_variables(variables)

    def decode_to_frame(self, codes: CodeArray) -> "DataFrame":
        """Convert `codes` to categorical columns, with every state as a category."""
        import pandas as pd

        signed_codes = codes.view(np.int16)  # `MISSING` becomes −1, which is pandas' missing code
        columns = {
            name: pd.Categorical.from_codes(column_codes, dtype=dtype, validate=False)
            for name, dtype, column_codes in zip(
                self.names, self._dtypes, signed_codes, strict=True
            )
        }
        return pd.DataFrame(columns, copy=False)

    @cached_property
    def _dtypes(self) -> list["CategoricalDtype"]:
        import pandas as pd

        keys = [(variable.states, is_ordered(variable)) for variable in self.variables]
        dtype_by_key = {key: pd.CategoricalDtype(list(key[0]), ordered=key[1]) for key in set(keys)}
        return [dtype_by_key[key] for key in keys]
