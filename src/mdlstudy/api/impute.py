"""`impute`: a table in which every missing cell is filled."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING, CodeArray, IntArray
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.progress import ProgressCallback, report_progress
from mdlstudy.api.evidence import encode_evidence, validate_evidence_options
from mdlstudy.api.networks import ModelSource, load_model
from mdlstudy.api.results import format_notes
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.variables import NumericVariable
from mdlstudy.io.tables.datasets import TableSource, describe_source, read_table
from mdlstudy.io.tables.standard import is_rdatasets_name, read_rdatasets_frame
from mdlstudy.model.imputation import complete_rows
from mdlstudy.model.values.column_format import ColumnFill, ColumnFormat
from mdlstudy.preprocessing.frames import convert_to_pandas
from mdlstudy.preprocessing.matching import match_columns
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.parsing import ParseSettings

if TYPE_CHECKING:
    from pandas import DataFrame


@overload
def impute(
    model: ModelSource,
    data: TableSource,
    *,
    draws: None = None,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> "DataFrame": ...


@overload
def impute(
    model: ModelSource,
    data: TableSource,
    *,
    draws: int,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> "list[DataFrame]": ...


def impute(
    model: ModelSource,
    data: TableSource,
    *,
    draws: int | None = None,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> "DataFrame | list[DataFrame]":
    """Fill every missing cell of a table, from the other cells of its row.

    A number gets its posterior mean, rounded to the column's resolution, and any other cell its
    most probable state. Labels that the model has never seen, and columns that it does not have,
    stay as they are.

    Parameters
    ----------
    model, data, seed, progress, **table_options
        The model, the rows and how to read them. See `predict`.
    draws : int, optional
        Instead of one estimate, make this many joint draws from each row's posterior.

    Returns
    -------
    DataFrame, or a list of `draws` of them
        A copy of `data`, with its index, and with its dtypes wherever they can hold the new values.
        The cells of a file are text. Its `attrs["notes"]` say how the table was read.

    Raises
    ------
    InputError
        If a row with a missing cell is impossible under the model.

    Examples
    --------
    >>> rows = pd.DataFrame({"smoke": ["yes", None], "bronc": [None, "no"]})
    >>> mdlstudy.impute("asia", rows)
      smoke bronc
    0   yes   yes
    1    no    no
    """
    import pandas as pd

    from mdlstudy.api.filled_columns import fill_column

    if isinstance(data, str | os.PathLike) and is_rdatasets_name(os.fspath(data)):
        data = read_rdatasets_frame(os.fspath(data))
    data = convert_to_pandas(data)
    with report_progress(progress):
        imputer = Imputer(model, data, table_options, draws, seed)
    table = imputer.table
    if not isinstance(data, pd.DataFrame):
        texts = {
            name: np.array([label or None for label in column.labels], object).take(column.codes)
            for name, column in table.columns.items()
        }
        data = pd.DataFrame(texts, dtype="str")
    positions = {name: position for position, name in enumerate(table.columns)}
    frames = []
    for fills in imputer.iterate_fills():
        frame = data.copy()
        for name, fill in fills.items():
            column = data.iloc[:, positions[name]]
            frame.isetitem(positions[name], fill_column(column, fill, imputer.model))
        frame.attrs["notes"] = format_notes(imputer.evidence.diagnostics)
        frames.append(frame)
    return frames[0] if draws is None else frames


class Imputer:
    """The values for the missing cells of `data`, whose cells are in `table`."""

    def __init__(
        self,
        model: ModelSource,
        data: TableSource,
        table_options: TableOptions,
        draws: int | None,
        seed: int,
    ) -> None:
        if draws is not None and (not isinstance(draws, int | np.integer) or draws < 1):
            raise InputError(t"{Option('draws')} must be a positive integer; got {draws}")
        if isinstance(data, Dataset):
            raise InputError("a Dataset has no cells to write to: pass a DataFrame or a file")
        self.model = load_model(model)
        self._options = validate_evidence_options(table_options)
        source_name = describe_source(data)
        with prefix_errors(source_name):
            self.table = read_table(data, self._options | {"keep_all_rows": True})
            limits.check_data_shape(self.table.row_count * (draws or 1), len(self.table.columns))
        self.evidence = encode_evidence(self.table, source_name, self.model.schema, self._options)
        self._completions = complete_rows(self.model, self.evidence, seed, draws or 0)

    def iterate_fills(self) -> Iterator[dict[str, ColumnFill]]:
        """Yield, for each draw, the new cells of each column that has missing ones."""
        ignored_names = self.table.resolve_names(self._options.get("ignore", ()))
        names = [name for name in self.table.columns if name not in ignored_names]
        fills_by_name = {}
        for name, variable in match_columns(names, self.model.names).items():
            if variable not in self.evidence.columns:
                continue
            cells, state_codes, blank_code = self.evidence.columns[variable]
            assert state_codes is not None
            if blank_code is not None and state_codes[blank_code] == MISSING:
                rows = np.flatnonzero(cells == blank_code)
                column_format = self._create_format(name, variable, state_codes.take(cells))
                fills_by_name[name] = self._create_fills(variable, rows, column_format)
        for draw in range(len(self._completions)):
            yield {name: fills[draw] for name, fills in fills_by_name.items()}

    def _create_format(self, name: str, variable: int, codes: CodeArray) -> ColumnFormat:
        definition = self.model.schema.variables[variable]
        notation = self.model.schema.notations.get(definition.name, Notation())
        settings = ParseSettings.from_column(self.table, name, self._options)
        settings = settings.apply_notation(notation)
        numbers = None
        if numeric_column := self.evidence.numeric_columns.get(variable):
            numbers = numeric_column.dictionary.take(numeric_column.indices)
        if isinstance(definition, NumericVariable) and definition.bins:
            settings = settings._replace(reference_values=definition.bins.cuts)
        column = self.table.columns[name]
        return ColumnFormat(column, codes, numbers, definition, notation, settings)

    def _create_fills(
        self, variable: int, rows: IntArray, column_format: ColumnFormat
    ) -> list[ColumnFill]:
        codes = np.array([cells.codes[variable][rows] for cells in self._completions])
        texts = np.array(column_format.format_states(), object).take(codes)
        numbers = np.full(codes.shape, np.nan)
        if number_format := self.model.number_formats.get(variable):
            numbers = np.array([cells.numbers[variable][rows] for cells in self._completions])
            is_number = ~np.isnan(numbers)
            distinct_numbers, indices = np.unique(numbers[is_number], return_inverse=True)
            number_texts = column_format.format_numbers(distinct_numbers, number_format)
            texts[is_number] = np.array(number_texts, object).take(indices)
        return [
            ColumnFill(variable, rows, *arrays)
            for arrays in zip(codes, numbers, texts, strict=True)
        ]
