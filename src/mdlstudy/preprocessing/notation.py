"""The parsing decisions that a model stores for each column."""

from typing import Literal, NamedTuple

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]
TimeFormat = Literal["h:mm", "mm:ss"]  # of a time with two fields, such as `58:12`
DurationUnit = Literal["day", "hour", "minute", "second"]  # of a number without a unit
PercentScale = Literal["fraction", "points"]  # without its sign, 50% is 0.5 or 50
ValueType = Literal["boolean", "number"]


class Magnitudes(NamedTuple):
    """The range of most of a column's nonzero absolute values."""

    low: float
    high: float


class Notation(NamedTuple):
    """How a column was written in the training table. A default means that nothing was decided."""

    missing_markers: tuple[str, ...] = ()  # those that the user named
    unit: str = ""  # of the variable's values and cuts
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    latest_year: int | None = None  # that two digits can stand for
    time_format: TimeFormat | None = None
    magnitudes: Magnitudes | None = None  # of a numeric variable
    is_float32: bool = False  # the cuts were chosen from values with about seven digits
    is_measurement: bool = False  # the states are values, and any other value has a nearest one
    value_type: ValueType | None = None  # of the states, unless they are text
