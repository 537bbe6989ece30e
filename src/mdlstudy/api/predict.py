"""`predict`: the posterior of one variable in every row of a table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.progress import ProgressCallback, report_progress
from mdlstudy.api.evidence import read_evidence
from mdlstudy.api.networks import ModelSource, load_model
from mdlstudy.api.results import format_notes
from mdlstudy.io.tables.datasets import TableSource
from mdlstudy.model.queries import iterate_answers, needs_sampling
from mdlstudy.model.values.question import Question
from mdlstudy.preprocessing.frames import convert_to_pandas
from mdlstudy.preprocessing.matching import find_variable
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions

if TYPE_CHECKING:
    from pandas import DataFrame

_INTERVAL_LEVELS = (0.025, 0.975)
_NUMBER_COLUMNS = ("predicted", "low", "high")


def predict(
    model: ModelSource,
    data: TableSource,
    target: str,
    *,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> "DataFrame":
    """Predict one variable in each row, from the row's other cells.

    Columns are matched to variables by name. Missing values,
    absent columns and labels that the model has never seen are summed out. A blank cell is
    evidence if the model has learned that it depends on other columns. The target's column is never
    read, and may be absent.

    Parameters
    ----------
    model : Model, path or str
        A model, its file, or a standard name such as "alarm".
    data : DataFrame, path or Dataset
        Raw rows, in any form that `learn` reads.
    target : str
        Any variable of the model.
    seed : int
        Fixes the draws, in rows where inference is not exact.
    progress : function, optional
        Called with the completed fraction.
    **table_options
        How to read the table. See `learn`; the model has fixed `missing`, `bins`, `cut` and `keep`.

    Returns
    -------
    DataFrame
        One row for each input row, with its index: `predicted`, the most probable state, and
        `p(STATE)` for each state. `predicted` has the type of the target's column in `data`, or
        else in training. For a number, a date or a duration it is the mean, followed by `low` and
        `high`, a 95% interval. If any row was sampled, the last columns are `standard_error` and,
        for a number, `mean_standard_error`, as in `Posterior`. Its `attrs["notes"]` say how the
        table was read.

    Raises
    ------
    InputError
        If a row is impossible under the model. The message names the row, counting from 1.

    Examples
    --------
    >>> rows = pd.DataFrame({"smoke": ["yes", "no"], "xray": ["yes", None]})
    >>> mdlstudy.predict("asia", rows, target="lung").round(3)
      predicted  p(yes)  p(no)
    0       yes   0.646  0.354
    1        no   0.010  0.990
    """
    import pandas as pd

    from mdlstudy.api.predicted_values import decode_predictions

    data = convert_to_pandas(data)
    with report_progress(progress):
        predictor = Predictor(model, data, target, table_options, seed)
        values = np.empty((len(predictor.column_names), predictor.evidence.row_count))
        for rows, columns in predictor.iterate_blocks():
            values[:, rows] = columns
    is_frame = isinstance(data, pd.DataFrame)
    if number_format := predictor.number_format:
        leading_columns = [*map(number_format.convert, values[: len(_NUMBER_COLUMNS)])]
    else:
        target_column = data.get(target) if is_frame else None
        codes = values[0].astype(np.int16)
        leading_columns = [
            decode_predictions(codes, predictor.variable, predictor.notation, target_column)
        ]
    start = len(leading_columns)
    index = data.index if is_frame else None
    frame = pd.DataFrame(values[start:].T, index, predictor.column_names[start:], copy=False)
    for position, column in enumerate(leading_columns):
        frame.insert(position, predictor.column_names[position], column)
    frame.attrs["notes"] = format_notes(predictor.evidence.diagnostics)
    return frame


class Predictor:
    """A source of predictions in blocks of rows, so that a file can be written incrementally."""

    def __init__(
        self,
        model: ModelSource,
        data: TableSource,
        target: str,
        table_options: TableOptions,
        seed: int = 0,
    ) -> None:
        self._model = load_model(model)
        schema = self._model.schema
        target_index = find_variable(target, schema)
        self.variable = schema.variables[target_index]
        self.notation = schema.notations.get(self.variable.name, Notation())
        self.number_format = self._model.number_formats.get(target_index)
        self.evidence = read_evidence(data, schema, table_options, target_index=target_index)
        levels = _INTERVAL_LEVELS if self.number_format else ()
        self._question = Question([target_index], levels, seed)
        self._is_sampled = needs_sampling(self._model, self.evidence, self._question)

    @property
    def column_names(self) -> list[str]:
        """The name of each column of `iterate_blocks`."""
        names = [*_NUMBER_COLUMNS] if self.number_format else ["predicted"]
        names += [f"p({state})" for state in self.variable.states]
        if self._is_sampled:
            names.append("standard_error")
        if self._is_sampled and self.number_format:
            names.append("mean_standard_error")
        return names

    def iterate_blocks(self) -> Iterator[tuple[slice, list[NDArray[Any]]]]:
        """Yield consecutive rows with their columns. A predicted state is its index."""
        for rows, answer in iterate_answers(self._model, self.evidence, self._question):
            _, probabilities, means, quantiles = answer.estimate
            if self.number_format:
                columns = [means, *self.number_format.round_quantiles(quantiles).T]
            else:
                columns = [probabilities.argmax(axis=1)]
            columns += list(probabilities.T)
            if self._is_sampled:
                columns.append(answer.probability_errors)
            if self._is_sampled and self.number_format:
                columns.append(answer.mean_errors)
            yield rows, columns

    def iterate_text_blocks(self) -> Iterator[list[NDArray[Any]]]:
        """Yield the columns of `iterate_blocks`, with dates and durations as text."""
        number_format = self.number_format
        for _, columns in self.iterate_blocks():
            if number_format and number_format.is_temporal:
                for index in range(len(_NUMBER_COLUMNS)):
                    columns[index] = np.array(number_format.format(columns[index]))
            yield columns
