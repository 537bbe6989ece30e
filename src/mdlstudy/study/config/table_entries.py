"""An entry of the key `data`: a `file`, any `target`, and table options."""

from collections.abc import Mapping
from typing import Any, cast

from mdlstudy.preprocessing.options import TableOptions

_STUDY_KEYS = ("file", "target")


def get_table_options(entry: Mapping[str, Any]) -> TableOptions:
    """Return the keys of `entry` that say how to read its file."""
    options = {key: value for key, value in entry.items() if key not in _STUDY_KEYS}
    return cast(TableOptions, options)
