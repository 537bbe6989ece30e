"""The entries of the keys `criteria` and `learners`: specifications, or mappings with a `name`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.specification import expand_sweep, format_specification, parse_specification
from mdlstudy.learners.base import Learner
from mdlstudy.learners.program import Program
from mdlstudy.learners.python import PythonLearner
from mdlstudy.learners.raw_data import RawDataLearner
from mdlstudy.learners.registry import parse_learner, parse_user_learner
from mdlstudy.search.strategies import SearchStrategy

type Entry = str | dict[str, Any]


def expand_entries(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Expand each list of option values, and map each hypothesis's name to its entry."""
    entry_by_name: dict[str, Entry] = {}
    for entry in entries:
        for expanded_entry in _expand_entry(entry):
            name = get_entry_name(expanded_entry)
            if entry_by_name.setdefault(name, expanded_entry) != expanded_entry:
                raise InputError(f"two methods have the name {name!r}")
    return entry_by_name


def _expand_entry(entry: Entry) -> Iterator[Entry]:
    """Yield the entry of each value. A display name gets the options that vary."""
    if isinstance(entry, str):
        yield from expand_sweep(entry)
        return
    if "command" in entry:
        yield entry
        return
    key = "criterion" if "criterion" in entry else "function"
    specifications = expand_sweep(entry[key])
    all_options = [parse_specification(specification)[1] for specification in specifications]
    for specification, options in zip(specifications, all_options, strict=True):
        varying_options = {
            option: value
            for option, value in options.items()
            if any(other[option] != value for other in all_options)
        }
        name = format_specification(entry["name"], varying_options)
        yield entry | {"name": name, key: specification}


def get_entry_name(entry: Entry) -> str:
    """Return the name that `entry` has in the column `hypothesis`."""
    return entry if isinstance(entry, str) else entry["name"]


def create_criterion_learner(entry: Entry, search: SearchStrategy | None = None) -> Learner:
    """Create the learner of an expanded `entry` of `criteria`."""
    return parse_learner(entry if isinstance(entry, str) else entry["criterion"], search)


def create_user_learner(entry: Entry, timeout: float | None = None) -> Learner:
    """Create the learner of an expanded `entry` of `learners`."""
    fields: dict[str, Any] = {"function": entry} if isinstance(entry, str) else entry
    if "command" in fields:
        with prefix_errors(f"learner {fields['name']}"):
            source = Program(fields["name"], fields["command"])
    else:
        source = fields["function"]
    learner = parse_user_learner(source, fields.get("fit"))
    assert isinstance(learner, PythonLearner)
    if fields.get("raw_data"):
        return RawDataLearner(
            learner.function, refits_networks=True, timeout=timeout, estimator=learner.estimator
        )
    return replace(learner, timeout=timeout)
