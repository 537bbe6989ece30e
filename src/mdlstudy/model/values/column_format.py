"""States and numbers as text, in the notation of the other cells of a table's column."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import MISSING, CodeArray, FloatArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy.data.variables import NumericKind, Variable
from mdlstudy.model.values.formatting import NumberFormat
from mdlstudy.preprocessing.date_style import infer_date_style
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.number_style import infer_number_style
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.state_values import parse_states
from mdlstudy.preprocessing.table import Column
from mdlstudy.preprocessing.value_parsing import parse_values

_MAX_EXAMPLE_COUNT = 64  # of the labels from which a style is inferred
_SECONDS_PER_DAY = 86_400
_HOURS_PER_DAY = 24
_CASE_FUNCTIONS: tuple[Callable[[str], str], ...] = (str, str.upper, str.lower, str.title)


class ColumnFill(NamedTuple):
    """New cells for some `rows` of the column of `variable`."""

    variable: int
    rows: IntArray
    codes: CodeArray
    numbers: FloatArray  # NaN for a cell that is a state
    texts: NDArray[Any]  # of str


class ColumnFormat:
    """The notation of `column`, whose rows were read with `settings` as `codes` and `numbers`."""

    def __init__(
        self,
        column: Column,
        codes: CodeArray,
        numbers: FloatArray | None,
        variable: Variable,
        notation: Notation,
        settings: ParseSettings,
    ) -> None:
        _, first_rows = np.unique(column.codes, return_index=True)
        order = np.argsort(-column.counts, kind="stable")
        self._labels = [column.labels[index] for index in order]  # the most frequent first
        self._codes = codes[first_rows[order]]
        self._numbers = None if numbers is None else numbers[first_rows[order]]
        self._variable = variable
        self._notation = notation
        self._settings = settings

    def format_states(self) -> list[str]:
        """Return a text for each state: its label in the column, or else one like those."""
        states = self._variable.states
        label_by_code: dict[int, str] = {}
        for label, code in zip(self._labels, self._codes.tolist(), strict=True):
            if code != MISSING:
                label_by_code.setdefault(code, label)
        if self._numbers is not None:  # a number does not stand for its bin
            bin_codes = set(self._codes[~np.isnan(self._numbers)].tolist())
            label_by_code = {code: label_by_code[code] for code in label_by_code.keys() - bin_codes}
        if len(label_by_code) == len(states):
            return [label_by_code[code] for code in range(len(states))]
        convert_case = max(
            _CASE_FUNCTIONS,
            key=lambda convert: sum(
                convert(states[code]) == label for code, label in label_by_code.items()
            ),
        )
        texts = [*map(convert_case, states)]
        if len(set(texts)) < len(texts):
            texts = [*states]
        if any(states[code] != label for code, label in label_by_code.items()):
            self._restyle_numeric_states(texts)
        return [label_by_code.get(code, text) for code, text in enumerate(texts)]

    def _restyle_numeric_states(self, texts: list[str]) -> None:
        parsed = parse_states(self._variable.states, ParseSettings.from_notation(self._notation))
        if parsed is None or self._numbers is not None:
            return
        codes = np.flatnonzero(~np.isnan(parsed.values))
        label_numbers = np.append(parsed.values, np.nan).take(self._codes, mode="clip")
        styled_texts = self._imitate(parsed.values[codes], label_numbers, parsed.kind, parsed.unit)
        for code, text in zip(codes.tolist(), styled_texts, strict=True):
            texts[code] = text or texts[code]

    def format_numbers(self, numbers: FloatArray, number_format: NumberFormat) -> list[str]:
        """Format `numbers` on the grid. Plain text replaces any that would be misread."""
        assert self._numbers is not None
        numbers = number_format.trim_digits(numbers)
        plain_texts = number_format.format(numbers)
        if self._prefers_comma and not number_format.is_date:
            plain_texts = [text.replace(".", ",") for text in plain_texts]
        kind = number_format.variable.kind
        texts = self._imitate(numbers, self._numbers, kind, number_format.unit)
        return [text or plain_text for text, plain_text in zip(texts, plain_texts, strict=True)]

    @property
    def _prefers_comma(self) -> bool:
        settings = self._settings
        if settings.has_typed_floats:
            return False
        if settings.decimal_mark:
            return settings.decimal_mark == "comma"
        return settings.has_decimal_commas or settings.stored_decimal_mark == "comma"

    def _imitate(
        self, numbers: FloatArray, label_numbers: FloatArray, kind: NumericKind, unit: str
    ) -> list[str]:
        """Format `numbers` like the labels, with "" for any that would not be read back."""
        indices = np.flatnonzero(~np.isnan(label_numbers))
        if not len(indices):
            return [""] * len(numbers)
        # Examples from the whole range show digit groups and signs.
        indices = indices[label_numbers[indices].argsort(kind="stable")]
        positions = np.linspace(0, len(indices) - 1, min(len(indices), _MAX_EXAMPLE_COUNT))
        indices = indices[positions.round().astype(np.int64)]
        labels = [self._labels[index] for index in indices]
        examples = label_numbers[indices]
        if kind == "date" or any(":" in label for label in labels):
            units_per_day = _HOURS_PER_DAY if unit == "hour" else 1
            texts, tolerance = _imitate_dates(numbers, labels, examples, units_per_day)
        else:
            style = infer_number_style(labels, examples.tolist(), prefers_comma=self._prefers_comma)
            texts = [style.format(number) if style else "" for number in numbers.tolist()]
            tolerance = 0.0
        with suppress(InputError):
            values = parse_values([*texts, *labels], kind, unit, self._settings)[: len(texts)]
            is_exact = np.isclose(values, numbers, rtol=1e-12, atol=tolerance)
            return np.where(is_exact, np.array(texts, object), "").tolist()
        return [""] * len(numbers)


def _imitate_dates(
    numbers: FloatArray, labels: Sequence[str], examples: FloatArray, units_per_day: int
) -> tuple[list[str], float]:
    """Format `numbers` like the `labels` of `examples`. Also return the largest truncation."""
    seconds_per_unit = _SECONDS_PER_DAY / units_per_day
    milliseconds = (np.append(examples, numbers) * seconds_per_unit * 1e3).round()
    dates = milliseconds.clip(-6e13, 2.5e14).astype("datetime64[ms]").tolist()  # years 68 to 9892
    style = infer_date_style(labels, dates[: len(labels)])
    # A clock shows no days, so a coarser precision would hide a duration that it cannot write.
    max_seconds = np.inf if units_per_day == 1 else 60
    tolerance = min(style.precision_seconds, max_seconds) * 0.999 / seconds_per_unit
    return [*map(style.format, dates[len(labels) :])], tolerance
