"""Evidence: rows whose observed cells are matched to the states of a model."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import (
    MISSING,
    BoolArray,
    CodeArray,
    IndexArray,
    IntArray,
)
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.data.rows import Rows
from mdlstudy.data.schema import BaseSchema
from mdlstudy.data.weights import WeightArray

_BLOCK_CELLS = 1 << 19
_MIN_BLOCK_ROWS = 256
_CODES_PER_OUTPUT = 4  # a float64 takes the memory of four codes


class EvidenceColumn(NamedTuple):
    """The cells of one variable, shared with the table or the dataset that they came from."""

    cells: IndexArray
    state_codes: CodeArray | None = None  # by the value of a cell; None if cells are state codes
    blank_code: int | None = None  # the value of a blank cell. An unseen label is not blank.

    def to_indicator(self) -> EvidenceColumn:
        """Return the column whose state is 1 where this one is blank, and 0 elsewhere."""
        return EvidenceColumn((self.cells == self.blank_code).view(np.uint8))


@dataclass(frozen=True, eq=False)
class Evidence:
    """The observed values of each row. They are encoded one block at a time, to save memory."""

    schema: BaseSchema
    columns: Mapping[int, EvidenceColumn]  # by variable; the other variables are unobserved
    has_unseen_label: BoolArray  # for each row: it holds a label that matches no state
    weights: WeightArray | IntArray | None = None  # floats are sampling weights
    diagnostics: tuple[Diagnostic, ...] = ()
    is_query: bool = False  # the one row holds the values of a query, and is not part of a table
    numeric_columns: Mapping[int, NumericColumn] = field(default_factory=dict)

    @classmethod
    def from_dataset(cls, dataset: Dataset, schema: BaseSchema) -> Evidence:
        """Wrap the rows of `dataset`, which must have the model's `schema`."""
        if dataset.schema != schema:
            raise InputError("the dataset has another schema: encode its rows with the model's")
        columns = {
            variable: EvidenceColumn(codes, blank_code=MISSING)
            for variable, codes in enumerate(dataset.codes)
        }
        has_unseen_label = np.zeros(dataset.row_count, np.bool_)
        numeric_columns = dataset.numeric_columns
        return cls(
            schema, columns, has_unseen_label, dataset.weights, numeric_columns=numeric_columns
        )

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.has_unseen_label)

    def append_indicators(
        self, joint_schema: BaseSchema, variables: Sequence[int], hidden: Collection[int]
    ) -> Evidence:
        """Add the missingness indicators of `variables`, with which `joint_schema` ends.

        That of a variable without a column is unobserved, and so is that of a `hidden` variable.
        """
        columns = dict(self.columns)
        for index, variable in enumerate(variables, start=len(self.schema.names)):
            if variable in self.columns and variable not in hidden:
                columns[index] = self.columns[variable].to_indicator()
        return replace(self, schema=joint_schema, columns=columns)

    def iterate_blocks(self, output_width: int = 1) -> Iterator[tuple[slice, CodeArray]]:
        """Yield slices of rows with their codes, sized for `output_width` floats a row."""
        variable_count = len(self.schema.names)
        cells_per_row = max(variable_count, _CODES_PER_OUTPUT * output_width)
        block_rows = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // cells_per_row)
        for start in range(0, self.row_count, block_rows):
            rows = slice(start, min(start + block_rows, self.row_count))
            codes = np.full((variable_count, rows.stop - start), MISSING, np.uint16)
            for variable, (cells, state_codes, _) in self.columns.items():
                block = cells[rows]
                codes[variable] = block if state_codes is None else state_codes.take(block)
            yield rows, codes

    def iterate_rows(
        self, numeric_variables: Collection[int], output_width: int = 1
    ) -> Iterator[tuple[slice, Rows]]:
        """Yield `iterate_blocks` with the numbers of `numeric_variables`, or NaN if unknown."""
        for rows, codes in self.iterate_blocks(output_width):
            numbers = {}
            for variable in numeric_variables:
                if column := self.numeric_columns.get(variable):
                    numbers[variable] = column.dictionary.take(column.indices[rows])
                else:
                    numbers[variable] = np.full(codes.shape[1], np.nan)
            yield rows, Rows(codes, numbers)

    def decode_row(self, codes: CodeArray) -> dict[str, str]:
        """Map the name of each observed variable in one row of `codes` to its state."""
        return {
            variable.name: variable.states[code]
            for variable, code in zip(self.schema.variables, codes.tolist(), strict=True)
            if code != MISSING
        }

    def format_row(self, index: int) -> str:
        """Format a reference to the row at `index`, for an error message."""
        return "the evidence" if self.is_query else f"row {index + 1:,} of the data"
