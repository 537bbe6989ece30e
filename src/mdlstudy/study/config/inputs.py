"""Parsers of the keys `truths` and `data`, which define what a study learns from."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.networks.standard import STANDARD_NETWORKS
from mdlstudy.io.tables.standard import STANDARD_TABLE_NAMES, is_rdatasets_name
from mdlstudy.preprocessing.options import validate_options
from mdlstudy.simulate.gaussian import GAUSSIAN_NETWORKS
from mdlstudy.simulate.truths import RandomTruths
from mdlstudy.study.config.paths import resolve_source
from mdlstudy.study.config.study import Inputs
from mdlstudy.study.config.table_entries import get_table_options


def parse_tables(entries: Sequence[str | dict[str, Any]]) -> Inputs:
    """Parse the key `data`. Each entry is a source, or a mapping of `file` and its options."""
    mappings = [entry if isinstance(entry, dict) else {"file": entry} for entry in entries]
    for mapping in mappings:
        validate_options(get_table_options(mapping))
    tables = [
        mapping | {"file": file} for mapping in mappings for file in _resolve_table(mapping["file"])
    ]
    _check_distinct_files([table["file"] for table in tables], "tables")
    return Inputs(len(tables), tables=tables, patterns=[mapping["file"] for mapping in mappings])


def _resolve_table(source: str) -> list[str]:
    if is_rdatasets_name(source):
        return [source]
    return resolve_source(source, "table", STANDARD_TABLE_NAMES)


def parse_truths(settings: Mapping[str, Any]) -> Inputs:
    """Parse the key `truths`, which has either `networks` or the settings of random truths."""
    if "networks" in settings:
        return _parse_networks(settings["networks"])
    return _parse_random_truths(dict(settings))


def _parse_networks(patterns: list[str]) -> Inputs:
    networks = [
        network
        for pattern in patterns
        for network in resolve_source(pattern, "network", [*STANDARD_NETWORKS, *GAUSSIAN_NETWORKS])
    ]
    _check_distinct_files(networks, "networks")
    return Inputs(len(networks), networks=networks, patterns=patterns)


def _parse_random_truths(settings: dict[str, Any]) -> Inputs:
    truth_count = settings.pop("count")
    has_whole_cycles = settings.pop("whole_cycles", False)
    random_truths = RandomTruths(**settings)
    if has_whole_cycles and random_truths.edges is None:
        truth_count += -truth_count % random_truths.cycle_length
    return Inputs(truth_count, random_truths=random_truths)


def _check_distinct_files(files: list[str], kind: str) -> None:
    seen_paths = set()
    for path in map(PurePath, files):
        if path in seen_paths:
            raise InputError(f"two of the {kind} are the same file, {path}")
        seen_paths.add(path)
