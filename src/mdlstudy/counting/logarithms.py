"""Tables and sums of logarithms of counts, from which nearly every code length is made."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CountArray, FloatArray
from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy.data.dataset import Dataset

LOG2_E = math.log2(math.e)  # bits per nat
MIN_TABULATED_COUNT = 1 << 16  # tables stop here or at the row count, whatever the frequencies


class LogTable(NamedTuple):
    """The logarithms of one dataset's counts. Those of large or fractional counts are computed."""

    values: FloatArray  # log2 of 0, 1, 2, …, past `max_count` by any arity or the variable count
    max_count: int  # the largest count that is an index of `values`
    count_unit: float  # the weight of one count
    is_complete: bool  # no count exceeds `max_count`


def compute_max_tabulated_count(dataset: Dataset) -> int:
    """Compute the largest count of `dataset` for which a function of counts is tabulated."""
    if dataset.has_sampling_weights:
        return 0
    return min(dataset.size, max(dataset.row_count, MIN_TABULATED_COUNT))


def create_log_table(dataset: Dataset) -> LogTable:
    """Create the table for the counts of `dataset`, in memory proportional to its rows."""
    max_count = compute_max_tabulated_count(dataset)
    values = get_log_table(max_count + max(*dataset.arities, dataset.variable_count))
    return LogTable(values, max_count, dataset.count_unit, is_complete=max_count == dataset.size)


@inlined_kernel
def compute_count_log(count: int, pseudocount: int, log_table: LogTable) -> float:
    """Compute log2(c + `pseudocount`), where c is the weight of `count`."""
    if count <= log_table.max_count:
        return log_table.values[np.uint64(count + pseudocount)]
    return math.log2(count * log_table.count_unit + pseudocount)


@inlined_kernel
def compute_log_term(count: int, pseudocount: int, log_table: LogTable) -> float:
    """Compute c·log2(c + `pseudocount`), where c is the weight of `count`."""
    if log_table.is_complete:  # the compiler can move this test out of a caller's loop
        return count * log_table.values[np.uint64(count + pseudocount)]
    return count * log_table.count_unit * compute_count_log(count, pseudocount, log_table)


def ceil_log2(number: int) -> int:
    """Compute ⌈log2 `number`⌉ exactly."""
    return (number - 1).bit_length()


@lru_cache(maxsize=4)
def get_log_table(max_count: int) -> FloatArray:
    """Return log2 of 0, 1, …, `max_count`, with log 0 = 0 so that 0·log 0 vanishes."""
    log_table = np.zeros(max_count + 1)
    _fill_log_table(log_table)
    return log_table


@kernel
def _fill_log_table(log_table: FloatArray) -> None:
    # NumPy picks its log2 by processor, which would make the last bit differ between nodes.
    for count in range(1, len(log_table)):
        log_table[count] = math.log2(count)


@lru_cache(maxsize=4)
def get_log_factorial_table(length: int) -> FloatArray:
    """Return log2 of 0!, 1!, …, (`length` − 1)!."""
    return np.fromiter(map(math.lgamma, range(1, length + 1)), np.float64, length) * LOG2_E


@inlined_kernel
def sum_weighted_logs(
    weights: FloatArray | CountArray, counts: CountArray, pseudocount: int, log_table: FloatArray
) -> float:
    """Compute Σ weight·log2(count + `pseudocount`) over `weights` and `counts`."""
    shifted_logs = log_table[pseudocount:]
    # Four running sums overlap in the processor, and still add up in one fixed order.
    sum_0 = sum_1 = sum_2 = sum_3 = 0.0
    # Unsigned indices need no check for a negative value.
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    length = np.uint64(len(counts))
    index = np.uint64(0)
    while index + four <= length:
        sum_0 += weights[index] * shifted_logs[counts[index]]
        sum_1 += weights[index + one] * shifted_logs[counts[index + one]]
        sum_2 += weights[index + two] * shifted_logs[counts[index + two]]
        sum_3 += weights[index + three] * shifted_logs[counts[index + three]]
        index += four
    while index < length:
        sum_0 += weights[index] * shifted_logs[counts[index]]
        index += one
    return (sum_0 + sum_1) + (sum_2 + sum_3)


@kernel
def sum_log_rising_factorials(counts: CountArray, count_unit: float, pseudocount: float) -> float:
    """Compute Σ log2(Γ(c + `pseudocount`) / Γ(`pseudocount`)) over the weights c of `counts`."""
    singleton_count = 0  # 1 is the commonest count in a large table, and needs no Γ of its own
    other_count = 0
    unit_count = np.uint32(1 / count_unit)
    nats = 0.0
    for count in counts:
        singleton_count += count == unit_count
        if (count != 0) & (count != unit_count):
            other_count += 1
            nats += math.lgamma(count * count_unit + pseudocount)
    nats += singleton_count * math.log(pseudocount)
    nats -= other_count * math.lgamma(pseudocount)
    return nats * LOG2_E
