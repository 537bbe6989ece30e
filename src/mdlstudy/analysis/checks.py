"""Checks: each statistic of each claim, measured by sample size and by complexity band."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdlstudy.analysis.bootstrap import (
    DISJOINT_BANDS,
    MissingResultsError,
    StudyBootstrap,
    compute_percentile_interval,
)
from mdlstudy.analysis.claims import CLAIMS, ClaimPart, Statistic

POOLED_LABEL = "pooled"


class CheckResult(NamedTuple):
    """The verdict on one statistic, with its estimate and 95% interval."""

    verdict: str
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


class _SizeRange(NamedTuple):
    """The sample sizes of one check."""

    label: str
    size_slice: slice
    is_decisive: bool


_UNTESTED = CheckResult("untested")
_NO_SIZES = _SizeRange("none", slice(0), is_decisive=True)


def check_statistic(statistic: Statistic, study: StudyBootstrap | None) -> CheckResult:
    """Test `statistic`: it holds or fails if its whole interval is on one side of the threshold."""
    if study is None or not len(study.truth_bits):
        return _UNTESTED
    try:
        interval = compute_percentile_interval(statistic.measure(study))
    except MissingResultsError:
        return _UNTESTED
    sign = 1 if statistic.side == "above" else -1
    bounds = np.array([interval.low, interval.high])
    # Rounding keeps floating-point noise from moving a bound off the threshold.
    margins = np.round(sign * (bounds - statistic.threshold), 9)
    if margins.min() > 0:
        return CheckResult("holds", *interval)
    if margins.max() <= 0:
        return CheckResult("fails", *interval)
    return CheckResult("unclear", *interval)


def run_checks(
    designs: Mapping[str, Mapping[str, StudyBootstrap | None]], *, include_other_bands: bool = False
) -> pd.DataFrame:
    """Check each part of each claim in each of `designs` that lists the part's source.

    A design maps a source to its study, or to None if the config lacks that study. In the result,
    `main` marks the band and sizes that the part is about as a whole, and `decides` every check
    that counts towards the verdict.
    """
    return pd.DataFrame(
        {"claim": number, "design": design, "part": letter, "says": part.wording} | row
        for number, claim in CLAIMS.items()
        for design, study_by_source in designs.items()
        for letter, part in zip(ascii_lowercase, claim.parts, strict=False)
        if part.source in study_by_source
        for row in _check_part(part, study_by_source[part.source], include_other_bands)
    )


def _check_part(
    part: ClaimPart, study: StudyBootstrap | None, include_other_bands: bool
) -> Iterator[dict[str, Any]]:
    size_ranges = [] if study is None else _list_size_ranges(part, list(study.sample_sizes))
    if study is None or not size_ranges:
        yield from _check_subset(part, None, part.band, _NO_SIZES, is_main=True)
        return
    bands = [part.band]
    if include_other_bands:
        bands += [band for band in DISJOINT_BANDS if band != part.band]
    for band in bands:
        for size_range in size_ranges:
            subset = study.select(band, size_range.size_slice)
            is_main = band == part.band and size_range is size_ranges[0]
            yield from _check_subset(part, subset, band, size_range, is_main=is_main)


def _check_subset(
    part: ClaimPart,
    subset: StudyBootstrap | None,
    band: str,
    size_range: _SizeRange,
    *,
    is_main: bool,
) -> Iterator[dict[str, Any]]:
    for number, statistic in enumerate(part.statistics, start=1):
        yield {
            "band": band,
            "sizes": size_range.label,
            "main": is_main,
            "decides": band == part.band and size_range.is_decisive and part.is_decisive,
            "number": number,
            "added": statistic.is_added,
            **check_statistic(statistic, subset)._asdict(),
            "side": statistic.side,
            "threshold": statistic.threshold,
            "statistic": statistic.description,
        }


def _list_size_ranges(part: ClaimPart, sample_sizes: Sequence[int]) -> list[_SizeRange]:
    """List the sample sizes at which to check `part`, with those of the main check first."""
    if part.size_scope == "change":
        return _list_change_ranges(sample_sizes)
    single_sizes = [
        _SizeRange(f"{size:,}", slice(index, index + 1), is_decisive=True)
        for index, size in enumerate(sample_sizes)
    ]
    if part.size_scope == "largest":
        *smaller, largest = single_sizes
        return [largest, *(size_range._replace(is_decisive=False) for size_range in smaller)]
    if len(sample_sizes) == 1:
        return single_sizes
    return [_SizeRange(POOLED_LABEL, slice(None), is_decisive=True), *single_sizes]


def _list_change_ranges(sample_sizes: Sequence[int]) -> list[_SizeRange]:
    """List the range from the smallest size to the largest, and then any steps within it."""
    if len(sample_sizes) < 2:
        return []
    label = f"{sample_sizes[0]:,} to {sample_sizes[-1]:,}"
    size_ranges = [_SizeRange(label, slice(None), is_decisive=True)]
    if len(sample_sizes) > 2:
        size_ranges += [
            _SizeRange(f"{smaller:,} to {larger:,}", slice(index, index + 2), is_decisive=False)
            for index, (smaller, larger) in enumerate(pairwise(sample_sizes))
        ]
    return size_ranges
