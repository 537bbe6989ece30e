"""The input and the output that the parsers of numbers and dates share."""

from typing import NamedTuple

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.variables import NumericKind
from mdlstudy.preprocessing.centuries import POSIX_LATEST_YEAR
from mdlstudy.preprocessing.notation import (
    DateOrder,
    DecimalMark,
    DurationUnit,
    Magnitudes,
    Notation,
    PercentScale,
    TimeFormat,
)
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Table


class ParseSettings(NamedTuple):
    """Everything apart from a column's labels that determines how they are parsed."""

    # The user's options, which always apply.
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    latest_year: int | None = None
    time_format: TimeFormat | None = None
    percent_scale: PercentScale | None = None
    duration_unit: DurationUnit | None = None
    # The decisions made for the training column, which apply where the labels have two readings.
    stored_decimal_mark: DecimalMark | None = None
    stored_date_order: DateOrder | None = None
    stored_latest_year: int | None = None  # without either, the current year affects the century
    stored_time_format: TimeFormat | None = None
    magnitudes: Magnitudes | None = None
    # Hints at the decimal mark. A stored one that `reference_values` contradict is an error.
    delimiter: str | None = None
    has_decimal_commas: bool = False  # somewhere in the table
    reference_values: tuple[float, ...] = ()  # of the expected magnitude, such as cuts
    has_typed_floats: bool = False  # their labels have a decimal point, whatever the decimal mark
    is_float32: bool = False  # the column is, or its training column was

    @classmethod
    def from_options(cls, options: TableOptions, delimiter: str | None = None) -> ParseSettings:
        """Create the settings for a table with this `delimiter` that is read with `options`."""
        return cls(
            decimal_mark=options.get("decimal"),
            date_order=options.get("date_order"),
            latest_year=options.get("latest_year"),
            time_format=options.get("time_format"),
            percent_scale=options.get("percent"),
            duration_unit=options.get("duration_unit"),
            delimiter=delimiter,
        )

    @classmethod
    def from_column(cls, table: Table, name: str, options: TableOptions) -> ParseSettings:
        """Create the settings for the column `name` of `table`, which is read with `options`."""
        settings = cls.from_options(options, table.delimiter)
        if name in table.percent_columns and not settings.percent_scale:
            settings = settings._replace(percent_scale="fraction")
        return settings._replace(
            has_decimal_commas=table.has_decimal_commas,
            has_typed_floats=name in table.float_columns,
            is_float32=name in table.float32_columns,
        )

    @classmethod
    def from_notation(cls, notation: Notation) -> ParseSettings:
        """Create the settings that parse the labels of a training column as they were parsed."""
        settings = cls(notation.decimal_mark, notation.date_order, time_format=notation.time_format)
        return settings.apply_notation(notation)

    def apply_notation(self, notation: Notation) -> ParseSettings:
        """Return the settings for new rows of a column that had `notation` in training."""
        return self._replace(
            stored_decimal_mark=notation.decimal_mark,
            stored_date_order=notation.date_order,
            stored_latest_year=notation.latest_year or POSIX_LATEST_YEAR,
            stored_time_format=notation.time_format,
            magnitudes=notation.magnitudes,
            is_float32=self.is_float32 or notation.is_float32,
        )

    @property
    def expects_decimal_comma(self) -> bool:
        """Whether the option, or else the delimiter, indicates a decimal comma."""
        if self.decimal_mark:
            return self.decimal_mark == "comma"
        return self.delimiter == ";"

    @property
    def has_comma_hint(self) -> bool:
        """Whether the delimiter or the table's other numbers suggest a decimal comma."""
        return self.delimiter == ";" or self.has_decimal_commas

    @property
    def suspects_grouping_points(self) -> bool:
        """Whether anything could show that the point in `1.234` separates digit groups."""
        return self.has_comma_hint or self.stored_decimal_mark == "comma" or bool(self.magnitudes)


class ParsedValues(NamedTuple):
    """The value of each label of a column, and the decisions that parsing them took."""

    values: FloatArray  # NaN for a label that has none
    kind: NumericKind = "number"
    unit: str = ""
    decimal_mark: DecimalMark | None = None  # None for integers and for plain decimal points
    date_order: DateOrder | None = None  # None unless the order of day and month was decided
    latest_year: int | None = None  # for two-digit years in new rows
    time_format: TimeFormat | None = None  # None unless a time has two fields

    @property
    def notation(self) -> Notation:
        """The decisions that a model stores."""
        return Notation(
            unit=self.unit,
            decimal_mark=self.decimal_mark,
            date_order=self.date_order,
            latest_year=self.latest_year,
            time_format=self.time_format,
        )
