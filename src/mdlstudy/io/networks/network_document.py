"""Conversion between a network and its JSON document."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.networks.family_fields import (
    assemble_network,
    list_families,
    parse_family,
    parse_parents,
    serialize_family,
    serialize_marginal,
)
from mdlstudy.io.networks.format_versions import parse_version, select_version
from mdlstudy.io.networks.schema_fields import JsonObject, parse_schema, serialize_variable
from mdlstudy.model.network import Network


def to_document(network: Network) -> JsonObject:
    """Convert `network` to a document, in the lowest format version that holds it."""
    schema = network.schema
    entries = [
        serialize_variable(schema, variable)
        | serialize_family(distribution, schema)
        | serialize_marginal(marginal, schema)
        for variable, (distribution, marginal) in enumerate(list_families(network))
    ]
    return {"format": select_version(entries), "variables": entries}


def from_document(document: Any) -> Network:
    """Validate `document` and create its network."""
    version = parse_version(document)
    entries = document.get("variables")
    if not isinstance(entries, list):
        raise InputError('"variables" must list at least one variable')
    return parse_variable_entries(entries, infer_bins=version == 1)


def parse_variable_entries(entries: list[Any], *, infer_bins: bool) -> Network:
    """Validate the `entries` of a document's `variables` and create their network.

    With `infer_bins`, a variable without `cuts` has bins if its states are named like `(2, 3.5]`.
    """
    schema = parse_schema(entries, infer_bins=infer_bins)
    parents = [parse_parents(entry, child, schema) for child, entry in enumerate(entries)]
    _check_acyclic(parents, schema.names)
    families = [
        parse_family(entry, child, parents[child], schema) for child, entry in enumerate(entries)
    ]
    return assemble_network(families, schema)


def _check_acyclic(parents: Sequence[tuple[int, ...]], names: Sequence[str]) -> None:
    """Reject a cycle in linear time. The bit sets of a `Dag` are quadratic in the variables."""
    try:
        TopologicalSorter(dict(enumerate(parents))).prepare()
    except CycleError as error:
        cycle = " -> ".join(names[variable] for variable in error.args[1])
        raise InputError(f"the edges form a cycle: {cycle}") from None
