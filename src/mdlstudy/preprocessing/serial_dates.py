"""Rejection of dates that meet serial numbers, whose epoch differs between programs."""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.preprocessing.date_parsing import is_date_or_time
from mdlstudy.preprocessing.notation import Magnitudes
from mdlstudy.preprocessing.number_parsing import is_number

# In a workbook, these are days of 1902 and 2099. Other numbers are more likely codes, such as -99.
_MIN_SERIAL_NUMBER = 1000
_MAX_SERIAL_NUMBER = 73_050


def reject_serial_numbers(labels: Sequence[str], days: FloatArray) -> None:
    """Reject `labels` of a date variable that have no value in `days` and may be serial numbers."""
    if serial_labels := [*filter(_is_serial_number, _list_unparsed_labels(labels, days))]:
        raise InputError(
            t"{min(serial_labels)!r} is a number, but the variable holds dates: if it is a "
            t"workbook's serial number, format the column as dates; if it marks a missing value, "
            t"pass {Option('na')}"
        )


def reject_dates(labels: Sequence[str], values: FloatArray, magnitudes: Magnitudes | None) -> None:
    """Reject dates in place of all `values`, if `magnitudes` may be those of serial numbers."""
    if magnitudes is None or not _MIN_SERIAL_NUMBER <= magnitudes.high <= _MAX_SERIAL_NUMBER:
        return
    if np.isnan(values).all() and (date_labels := [*filter(is_date_or_time, labels)]):
        raise InputError(
            f"{min(date_labels)!r} is a date, but the variable holds numbers: if those were a "
            f"workbook's serial numbers, format the training column as dates and learn again"
        )


def _list_unparsed_labels(labels: Sequence[str], values: FloatArray) -> list[str]:
    return [labels[index] for index in np.flatnonzero(np.isnan(values)).tolist()]


def _is_serial_number(label: str) -> bool:
    integer_part = label.replace(",", ".").partition(".")[0]
    if not integer_part.isdecimal() or not is_number(label):
        return False
    return _MIN_SERIAL_NUMBER <= float(integer_part) <= _MAX_SERIAL_NUMBER
