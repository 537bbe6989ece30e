"""Rows with their exact numbers: the input of a regression."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray


class Rows(NamedTuple):
    """The cells of some rows, by variable. Their arrays need only broadcast against each other."""

    codes: Mapping[int, CodeArray] | CodeArray
    numbers: Mapping[int, FloatArray]  # of the numeric variables; NaN for a cell that is a label

    @classmethod
    def concatenate(cls, blocks: Sequence[Rows]) -> Rows:
        """Join `blocks`, whose `codes` have the shape (variable_count, row_count)."""
        numbers = {
            variable: np.concatenate([block.numbers[variable] for block in blocks])
            for variable in blocks[0].numbers
        }
        return cls(np.hstack([np.asarray(block.codes) for block in blocks]), numbers)

    @property
    def row_count(self) -> int:
        """The number of rows. `codes` must have the shape (variable_count, row_count)."""
        return len(self.codes[0])

    def select_rows(self, index: Any) -> Rows:
        """Return the rows at `index`. `codes` must have the shape (variable_count, row_count)."""
        numbers = {variable: values[index] for variable, values in self.numbers.items()}
        return Rows(np.ascontiguousarray(np.asarray(self.codes)[:, index]), numbers)

    def select(self, variables: Iterable[int], index: Any) -> Rows:
        """Return the cells of `variables`, with each array indexed by `index`."""
        codes = {variable: self.codes[variable][index] for variable in variables}
        numbers = {key: values[index] for key, values in self.numbers.items() if key in codes}
        return Rows(codes, numbers)

    def replace(self, variable: int, codes: CodeArray, numbers: FloatArray | None) -> Rows:
        """Return a copy with other cells for `variable`. `codes` must be a mapping."""
        assert isinstance(self.codes, Mapping)
        new_numbers = self.numbers if numbers is None else {**self.numbers, variable: numbers}
        return Rows({**self.codes, variable: codes}, new_numbers)
