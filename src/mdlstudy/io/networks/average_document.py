"""Conversion between an average of networks and its JSON document.

Each variable lists its distinct families once, and each network selects one of them by index.
"""

from collections.abc import Collection
from typing import Any

from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy.io.networks.family_fields import (
    StoredFamily,
    assemble_network,
    list_families,
    parse_family,
    parse_optional_marginal,
    parse_parents,
    serialize_family,
    serialize_marginal,
)
from mdlstudy.io.networks.format_versions import MIN_AVERAGE_VERSION, select_version
from mdlstudy.io.networks.schema_fields import JsonObject, parse_schema, serialize_variable
from mdlstudy.model.average import Average
from mdlstudy.model.network import Network
from mdlstudy.preprocessing.schema import Schema

_MAX_WEIGHT = 1e300  # so that the sum of the weights is finite


def to_document(average: Average) -> JsonObject:
    """Convert `average` to a document, in the lowest format version that holds it."""
    schema = average.schema
    indices_by_child: list[dict[StoredFamily, int]] = [{} for _ in schema.names]
    selections = [
        [
            indices.setdefault(family, len(indices))  # distributions are hashed by identity
            for indices, family in zip(indices_by_child, list_families(network), strict=True)
        ]
        for network in average.list_stored_networks()
    ]
    variable_entries = [
        serialize_variable(schema, child) | _serialize_families(families, schema)
        for child, families in enumerate(indices_by_child)
    ]
    family_entries = [family for entry in variable_entries for family in entry["families"]]
    best_fields = {"best_network": {"families": selections.pop()}} if average.best_network else {}
    network_entries = [
        {"weight": weight, "families": selection}
        for weight, selection in zip(average.weights.tolist(), selections, strict=True)
    ]
    version = max(MIN_AVERAGE_VERSION, select_version(variable_entries + family_entries))
    return {
        "format": version,
        "variables": variable_entries,
        "networks": network_entries,
    } | best_fields


def _serialize_families(families: Collection[StoredFamily], schema: Schema) -> JsonObject:
    """Create a variable's `families`, and the `marginal` that is their default."""
    default_marginal = next(filter(None, (family.marginal for family in families)), None)
    entries = [
        serialize_family(distribution, schema)
        | serialize_marginal(None if marginal is default_marginal else marginal, schema)
        for distribution, marginal in families
    ]
    return serialize_marginal(default_marginal, schema) | {"families": entries}


def from_document(document: JsonObject) -> Average:
    """Validate `document`, which has the key `networks`, and create its average."""
    for key in ("variables", "networks"):
        if not _is_nonempty_list(document.get(key), dict):
            raise InputError(f'"{key}" must be a list of one or more objects')
    schema = parse_schema(document["variables"], infer_bins=False)
    families_by_child = [
        _parse_families(entry, child, schema) for child, entry in enumerate(document["variables"])
    ]
    networks = []
    weights = []
    for network_number, entry in enumerate(document["networks"], start=1):
        with prefix_errors(f"network {network_number}"):
            networks.append(_parse_network(entry, families_by_child, schema))
            _check_numbers_match(networks[-1], networks[0])
            weights.append(_parse_weight(entry))
    average = Average(networks, weights)
    if "best_network" in document:
        entry = document["best_network"]
        with prefix_errors('"best_network"'):
            fields = entry if isinstance(entry, dict) else {}
            average.best_network = _parse_network(fields, families_by_child, schema)
            _check_numbers_match(average.best_network, networks[0])
    return average


def _check_numbers_match(network: Network, first_network: Network) -> None:
    if network.number_formats.keys() != first_network.number_formats.keys():
        raise InputError("it must have numbers for the same variables as network 1")


def _parse_families(variable_entry: JsonObject, child: int, schema: Schema) -> list[StoredFamily]:
    if not _is_nonempty_list(variable_entry.get("families"), dict):
        raise InputError(
            f'{schema.names[child]!r} needs "families": '
            'a list of objects with "parents" and a "table" or another form'
        )
    marginal = parse_optional_marginal(variable_entry, child, schema)
    return [
        parse_family(entry, child, parse_parents(entry, child, schema), schema, marginal)
        for entry in variable_entry["families"]
    ]


def _parse_network(
    entry: JsonObject, families_by_child: list[list[StoredFamily]], schema: Schema
) -> Network:
    family_indices: Any = entry.get("families")
    if not _is_nonempty_list(family_indices, int) or len(family_indices) != len(schema.names):
        raise InputError('"families" must have an index for each variable')
    families = []
    for child, family_index in enumerate(family_indices):
        candidates = families_by_child[child]
        if not 0 <= family_index < len(candidates):
            raise InputError(f"{schema.names[child]!r} has no family with the index {family_index}")
        families.append(candidates[family_index])
    network = assemble_network(families, schema)
    network.dag.check_acyclic(schema.names)
    return network


def _parse_weight(entry: JsonObject) -> float:
    weight: Any = entry.get("weight")
    if type(weight) not in (int, float) or not 0 < weight <= _MAX_WEIGHT:
        raise InputError(f'"weight" must be a number above 0 and at most {_MAX_WEIGHT:g}')
    return float(weight)


def _is_nonempty_list(value: object, element_type: type) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return all(type(element) is element_type for element in value)
