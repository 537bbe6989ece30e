"""A table's cells as dictionary-encoded text, before any type is inferred."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IndexArray, IntArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.messages import format_labels
from mdlstudy.preprocessing.labels import normalize_label, normalize_labels
from mdlstudy.preprocessing.notation import DateOrder

_BYTE_VALUES = 256
_DECIMAL_COMMA = re.compile(r"(?m)^\W{0,2}(?:0,\d+|\d[\d. ]*+,(?:\d\d?|\d{4,}))(?![\d,.])")


@dataclass(frozen=True, eq=False)
class Column:
    """Distinct labels, all of which occur, and the index of each row's label."""

    labels: list[str]  # an empty cell has the label ""
    codes: IndexArray
    weights: IntArray | FloatArray | None = None  # frequencies, or as floats sampling weights

    @classmethod
    def from_texts(cls, texts: Sequence[str], codes: IndexArray) -> Column:
        """Create a column from `texts` that may be unnormalized, repeated or unused by `codes`."""
        return _compact_column(normalize_labels(texts), codes)

    @classmethod
    def from_observed_texts(cls, texts: Sequence[str], codes: IndexArray) -> Column:
        """Create a column from `texts` that all occur in `codes`, which saves a pass over rows."""
        labels = normalize_labels(texts)
        if len(set(labels)) < len(labels):
            return _compact_column(labels, codes)
        return cls(labels, codes.astype(np.min_scalar_type(len(labels)), copy=False))

    @property
    def frequencies(self) -> IntArray | None:
        """The number of observations in each row, or None if it is 1, as with sampling weights."""
        if self.weights is None or self.weights.dtype.kind == "f":
            return None
        return self.weights.astype(np.int64, copy=False)

    @cached_property
    def counts(self) -> IntArray:
        """The number of observations of each label."""
        counts = np.bincount(self.codes, self.frequencies, len(self.labels))
        return counts.astype(np.int64, copy=False)

    @property
    def size(self) -> int:
        """The number of observations: the row count, or the sum of the frequencies."""
        return len(self.codes) if self.frequencies is None else int(self.frequencies.sum())

    def select_rows(self, row_mask: BoolArray) -> Column:
        """Return the rows in `row_mask`, without the labels that only other rows have."""
        weights = None if self.weights is None else self.weights[row_mask]
        return _compact_column(self.labels, self.codes[row_mask], weights)

    def clear_labels(self, cleared_labels: Collection[str]) -> Column:
        """Return a copy in which the cells that hold `cleared_labels` are empty."""
        labels = ["" if label in cleared_labels else label for label in self.labels]
        return _compact_column(labels, self.codes, self.weights)

    def get_label_mask(self, label: str) -> BoolArray:
        """Return the mask of the rows that hold `label`."""
        if label not in self.labels:
            return np.zeros(len(self.codes), np.bool_)
        return self.codes == self.labels.index(label)


class TableLayout(NamedTuple):
    """Where a table's cells are in its file. Rows count from 1, and columns from 0."""

    header_row_number: int
    first_row_number: int
    row_numbers: IndexArray  # from the first on, a cell of several lines counts as one
    column_indices: Mapping[str, int]


class TextSource(NamedTuple):
    """The bytes of a delimited text."""

    content: bytes
    encoding: str
    delimiter: str


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, and what their source shows about how to parse them."""

    columns: Mapping[str, Column]
    format_description: str  # such as "utf-8, commas"
    diagnostics: Sequence[Diagnostic] = ()
    _: KW_ONLY
    delimiter: str | None = None  # a hint at the decimal mark
    has_native_missing: bool = False  # the format has a null value, so it needs no `NA`
    quotes_text: bool = False  # as R does, so an unquoted `NA` is not text
    # By column, the labels that look like missing-value markers but are quoted or declared as text.
    literal_labels: Mapping[str, Set[str]] = field(default_factory=dict)
    nominal_columns: Set[str] = frozenset()  # declared to be categorical
    float_columns: Set[str] = frozenset()  # hold typed numbers, whose labels have a decimal point
    # By column, the order in a declared date format. Its labels have been made unambiguous.
    date_orders: Mapping[str, DateOrder] = field(default_factory=dict)
    float32_columns: Set[str] = frozenset()  # hold floats with about seven digits
    percent_columns: Set[str] = frozenset()  # hold fractions that are formatted as percentages
    text_columns: Set[str] = frozenset()  # hold typed strings
    # By column, the ascending labels of an ordered categorical.
    label_orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    weights_name: str | None = None  # the column of weights, if the format declares one
    # For writing the file again. Only the option `keep_all_rows` keeps these.
    layout: TableLayout | None = None
    source: TextSource | None = None

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(next(iter(self.columns.values())).codes)

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether any label starts with a number whose comma cannot separate digit groups."""
        texts = ("\n".join(column.labels) for column in self.columns.values())
        return any("," in text and _DECIMAL_COMMA.search(text) for text in texts)

    def resolve_names(self, requested_names: Iterable[object]) -> list[str]:
        """Normalize the `requested_names` of an option, and reject any that is not a column."""
        names = [normalize_label(str(name)) for name in requested_names]
        for name in names:
            if name not in self.columns:
                raise create_unknown_name_error("column", name, self.columns)
        return names


def check_unique_names(names: Iterable[str], location: str = "") -> None:
    """Reject repeated column `names`, with `location` appended to the message."""
    name_counts = Counter(filter(None, names))
    if repeated_names := [name for name, count in name_counts.items() if count > 1]:
        raise InputError(f"the column name {format_labels(repeated_names)} is repeated{location}")


def remap_codes(codes: IndexArray, new_codes: list[int]) -> IndexArray:
    """Return `new_codes[code]` for each of `codes`, in the narrowest dtype."""
    if codes.dtype == np.uint8 and new_codes == [*range(len(new_codes))]:
        return codes
    max_code = max(new_codes, default=0)
    if codes.itemsize == 1 and len(new_codes) <= _BYTE_VALUES and max_code < _BYTE_VALUES:
        translation = bytes(new_codes).ljust(_BYTE_VALUES)
        return np.frombuffer(codes.tobytes().translate(translation), np.uint8)  # faster than `take`
    return np.array(new_codes, np.min_scalar_type(max_code)).take(codes)


def _compact_column(
    labels: Sequence[str], codes: IndexArray, weights: IntArray | FloatArray | None = None
) -> Column:
    """Create a column, merging equal `labels` and dropping those that `codes` does not use."""
    code_by_label: dict[str, int] = {}
    new_codes = [
        code_by_label.setdefault(label, len(code_by_label)) if is_used else 0
        for label, is_used in zip(labels, _find_used_codes(codes, len(labels)), strict=True)
    ]
    return Column(list(code_by_label), remap_codes(codes, new_codes), weights)


def _find_used_codes(codes: IndexArray, label_count: int) -> list[bool]:
    """Test, for each code below `label_count`, whether it occurs in `codes`."""
    if codes.itemsize == 1 and label_count <= _BYTE_VALUES:
        code_bytes = codes.tobytes()  # a search for one byte usually ends within a few rows
        return [code in code_bytes for code in range(label_count)]
    is_used = np.zeros(label_count, np.bool_)
    is_used[codes] = True
    return is_used.tolist()
