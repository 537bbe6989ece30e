"""Expansion of the key `sweep` into the settings of each point."""

import json
from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import product
from math import prod
from typing import Any, NamedTuple

from mdlstudy._runtime.errors import LimitError
from mdlstudy.study.config.paths import to_file_name

_MAX_POINT_COUNT = 1000


class SweepPoint(NamedTuple):
    """One combination of the swept values. An entry without a sweep has a single point."""

    name: str  # such as `mine@truths.edges=3`
    swept_values: dict[str, str]  # as the tables show them
    settings: dict[str, Any]  # the study's entry, with the swept values substituted


def iterate_sweep_points(study_name: str, entry: Mapping[str, Any]) -> Iterator[SweepPoint]:
    """Yield each point of an `entry` of `studies:`."""
    sweep = entry.get("sweep", {})
    if prod(map(len, sweep.values())) > _MAX_POINT_COUNT:
        raise LimitError(
            f"in the config, studies.{study_name}: a sweep has at most {_MAX_POINT_COUNT} points"
        )
    for values in product(*sweep.values()):
        settings = deepcopy({key: value for key, value in entry.items() if key != "sweep"})
        swept_values = {}
        for key, value in zip(sweep, values, strict=True):
            _set_dotted_key(settings, key, deepcopy(value))
            swept_values[key] = value if isinstance(value, str) else json.dumps(value)
        yield SweepPoint(_format_point_name(study_name, swept_values), swept_values, settings)


def _set_dotted_key(settings: dict[str, Any], dotted_key: str, value: Any) -> None:
    outer_key, _, inner_key = dotted_key.partition(".")
    if not inner_key:
        settings[outer_key] = value
        return
    if not isinstance(settings.get(outer_key), dict):
        settings[outer_key] = {}
    settings[outer_key] = settings[outer_key] | {inner_key: value}


def _format_point_name(study_name: str, swept_values: Mapping[str, str]) -> str:
    assignments = ",".join(f"{key}={to_file_name(text)}" for key, text in swept_values.items())
    return f"{study_name}@{assignments}" if assignments else study_name
