"""The versions of the JSON format. Every version stays readable.

1. Names, states, parents and tables. States that are named like `(2, 3.5]` are bins.
2. Adds explicit cuts, units, missing-value markers, and averages of networks.
3. Adds decision trees, sparse tables, regressions, decimal marks, date orders, centuries and time
   formats.

A file is written in the lowest version that holds its model, which older releases can read too.
"""

from collections.abc import Iterable

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.networks.schema_fields import JsonObject

LATEST_VERSION = 3
MIN_AVERAGE_VERSION = 2

_VERSION_BY_KEY = {
    "cuts": 2,
    "dates": 2,
    "unit": 2,
    "na": 2,
    "tree": 3,
    "sparse": 3,
    "regression": 3,
    "decimal": 3,
    "date_order": 3,
    "latest_year": 3,
    "time_format": 3,
}


def select_version(entries: Iterable[JsonObject]) -> int:
    """Return the lowest version that has every key of the variable and family `entries`."""
    return max(_VERSION_BY_KEY.get(key, 1) for key in set().union(*entries))


def parse_version(document: object) -> int:
    """Return the `format` of `document`. Reject an unknown version, and any other JSON value."""
    if not isinstance(document, dict) or "format" not in document:
        raise InputError('this is not a network: expected {"format": 2, "variables": [...]}')
    version = document["format"]
    if version not in range(1, LATEST_VERSION + 1):
        raise InputError(f"format {version!r} is unknown: this release reads 1 to {LATEST_VERSION}")
    return int(version)
