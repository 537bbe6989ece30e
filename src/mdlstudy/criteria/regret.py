"""The multinomial regret of normalised maximum likelihood."""

import math

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy.counting.logarithms import LOG2_E, MIN_TABULATED_COUNT, LogTable

type RegretCache = NDArray[np.void]  # a direct-mapped hash table of `_CACHE_ENTRY`

_CACHE_ENTRY = np.dtype(
    [("draw_count", np.int64), ("outcome_count", np.float64), ("bits", np.float64)], align=True
)
_MIN_CACHE_ENTRIES = 2000
_MAX_CACHE_ENTRIES = 65_520
_HASH_MULTIPLIER = 7919
_RESCALE_THRESHOLD = 2.0**200
_NEGLIGIBLE_FRACTION = 1e-19
_MAX_STIRLING_ARGUMENT = 1e6  # above it, rounding error exceeds the correction


def create_regret_cache(expected_entry_count: int) -> RegretCache:
    """Create an empty cache for about `expected_entry_count` results of `get_regret`."""
    entry_count = min(max(expected_entry_count, _MIN_CACHE_ENTRIES), _MAX_CACHE_ENTRIES)
    return np.zeros(entry_count | 1, dtype=_CACHE_ENTRY)  # odd, so that multiples of 2 spread out


@inlined_kernel
def get_count_regret(
    count: int, outcome_count: float, log_table: LogTable, cache: RegretCache
) -> float:
    """Return the regret of the weight of `count`, interpolated if that is fractional."""
    if count <= log_table.max_count:
        return get_regret(count, outcome_count, cache)
    weight = count * log_table.count_unit
    if weight > MIN_TABULATED_COUNT:
        return approximate_regret(weight, outcome_count)
    draw_count = int(weight)
    lower_bits = get_regret(draw_count, outcome_count, cache)
    upper_bits = get_regret(draw_count + 1, outcome_count, cache)
    return lower_bits + (weight - draw_count) * (upper_bits - lower_bits)


@kernel
def approximate_regret(draw_count: float, outcome_count: float) -> float:
    """Approximate `compute_regret` in constant time, for a `draw_count` above 65,536.

    This is Szpankowski and Weinberger's formula for s ∝ m, less the error of Stirling's formula for
    Γ(s/2), which matters when s is small.
    """
    if outcome_count == 1:
        return 0.0
    ratio = outcome_count / draw_count
    excess = 2 / ratio / (1 + math.sqrt(1 + 4 / ratio))  # the saddle point, minus 1
    nats = draw_count * (math.log(ratio) + (ratio + 2) * math.log1p(excess) - 1 / (1 + excess))
    nats -= math.log(1 + excess + 2 / ratio) / 2
    half = outcome_count / 2
    if half < _MAX_STIRLING_ARGUMENT:
        stirling = (half - 0.5) * math.log(half) - half + math.log(math.tau) / 2
        nats -= math.lgamma(half) - stirling
    return nats * LOG2_E


@kernel
def get_regret(draw_count: int, outcome_count: float, cache: RegretCache) -> float:
    """Return `compute_regret(draw_count, outcome_count)`, from `cache` if it is there."""
    key_hash = draw_count + int(outcome_count % 2.0**32) * _HASH_MULTIPLIER
    entry = cache[key_hash % len(cache)]
    if entry["draw_count"] != draw_count or entry["outcome_count"] != outcome_count:
        entry["draw_count"] = draw_count
        entry["outcome_count"] = outcome_count
        entry["bits"] = compute_regret(draw_count, outcome_count)
    return entry["bits"]


@kernel
def compute_regret(draw_count: int, outcome_count: float) -> float:
    """Compute log2 of the normaliser C(m, s), for m = `draw_count` and s = `outcome_count`.

    C(m, s) = Σ_k m(m−1)…(m−k+1) · (s−1)s…(s+k−2) / (m^k·k!), for k from 0 to m.

    This finite sum equals Kontkanen and Myllymäki's recurrence, which takes s steps: too many
    when s counts the cells of a table. Its terms rise and then fall, and the sum stops where they
    no longer change a double, after about √(m·s) of them.
    """
    term = 1.0
    total = 1.0
    log_scale = 0.0  # of the factor by which `term` and `total` have been divided
    for k in range(1, draw_count + 1):
        term *= (draw_count - k + 1) / draw_count * ((outcome_count + k - 2) / k)
        total += term
        if term < total * _NEGLIGIBLE_FRACTION:
            break
        if total > _RESCALE_THRESHOLD:
            log_scale += math.log2(total)
            term /= total
            total = 1.0
    return log_scale + math.log2(total)
