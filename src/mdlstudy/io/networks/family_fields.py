"""The fields of a JSON document that describe a family: `parents`, and its distribution."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from mdlstudy._runtime.errors import InputError, create_unknown_name_error, prefix_errors
from mdlstudy.io.networks.probabilities import parse_table
from mdlstudy.io.networks.regression_fields import (
    parse_marginal,
    parse_regression,
    serialize_regression,
)
from mdlstudy.io.networks.schema_fields import JsonObject, parse_name_list
from mdlstudy.io.networks.sparse_fields import parse_sparse_table, serialize_sparse_table
from mdlstudy.io.networks.tree_fields import parse_tree, serialize_tree
from mdlstudy.io.networks.uncertainty_fields import parse_uncertainty, serialize_uncertainty
from mdlstudy.model.distributions.regression import NumericRegression, Regression
from mdlstudy.model.distributions.sparse import SparseDistribution
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import TreeDistribution
from mdlstudy.model.hybrid.network import Family, create_network
from mdlstudy.model.network import Network
from mdlstudy.preprocessing.schema import Schema

_DISTRIBUTION_KEYS = ("table", "tree", "sparse", "regression")


class StoredFamily(NamedTuple):
    """A variable's distribution, and that of the numbers in its bins if it needs one."""

    distribution: Family
    marginal: NumericRegression | None


def list_families(network: Network) -> list[StoredFamily]:
    """List what a file stores for each variable of `network`."""
    return [
        StoredFamily(family, network.marginals.get(family.child)) for family in network.families
    ]


def assemble_network(families: Sequence[StoredFamily], schema: Schema) -> Network:
    """Create the network of `families`. A parent whose numbers are read must have some."""
    marginals = {child: family.marginal for child, family in enumerate(families) if family.marginal}
    for family, _ in families:
        for parent in sorted(family.numeric_parents) if isinstance(family, Regression) else ():
            if parent in marginals or isinstance(families[parent].distribution, NumericRegression):
                continue
            raise InputError(
                f"the regression of {schema.names[family.child]!r} reads the numbers of "
                f'{schema.names[parent]!r}, which has no "marginal" and no numeric "regression"'
            )
    return create_network(schema, [family.distribution for family in families], marginals)


def serialize_marginal(marginal: NumericRegression | None, schema: Schema) -> JsonObject:
    """Create the field for `marginal`, if there is one."""
    return {"marginal": serialize_regression(marginal, schema)} if marginal else {}


def parse_optional_marginal(
    entry: JsonObject, child: int, schema: Schema
) -> NumericRegression | None:
    """Validate and convert the `marginal` of `entry`, if it has one."""
    return parse_marginal(entry["marginal"], child, schema) if "marginal" in entry else None


def parse_family(
    entry: JsonObject,
    child: int,
    parents: tuple[int, ...],
    schema: Schema,
    default_marginal: NumericRegression | None = None,
) -> StoredFamily:
    """Validate the distribution and the marginal in `entry`."""
    distribution = _parse_distribution(entry, child, parents, schema)
    with prefix_errors(f"the family of {schema.names[child]!r}"):
        distribution = parse_uncertainty(entry, distribution)
    marginal = parse_optional_marginal(entry, child, schema)
    if not isinstance(distribution, NumericRegression):
        return StoredFamily(distribution, marginal or default_marginal)
    if marginal:
        raise InputError(
            f'{schema.names[child]!r} has both a numeric "regression" and a "marginal": keep one'
        )
    return StoredFamily(distribution, None)


def serialize_family(distribution: Family, schema: Schema) -> JsonObject:
    """Create the fields for `distribution`, with the names in `schema`."""
    return _serialize_distribution(distribution, schema) | serialize_uncertainty(distribution)


def _serialize_distribution(distribution: Family, schema: Schema) -> JsonObject:
    parent_names = [schema.names[parent] for parent in distribution.parents]
    if isinstance(distribution, Regression):
        return {"parents": parent_names, "regression": serialize_regression(distribution, schema)}
    if isinstance(distribution, TreeDistribution):
        return {"parents": parent_names, "tree": serialize_tree(distribution, schema)}
    if isinstance(distribution, SparseDistribution):
        return {"parents": parent_names, "sparse": serialize_sparse_table(distribution.table)}
    return {"parents": parent_names, "table": distribution.to_table().tolist()}


def parse_parents(entry: JsonObject, child: int, schema: Schema) -> tuple[int, ...]:
    """Validate the `parents` of `child` in `entry`, and convert them to indices into `schema`."""
    parent_names = parse_name_list(entry, "parents", schema.names[child])
    try:
        return tuple([schema.index_by_name[name] for name in parent_names])
    except KeyError as error:
        raise create_unknown_name_error("variable", error.args[0], schema.names) from None


def _parse_distribution(
    entry: JsonObject, child: int, parents: tuple[int, ...], schema: Schema
) -> Family:
    """Validate the distribution in `entry`, and create P(`child` | `parents`)."""
    name = schema.names[child]
    keys = [key for key in _DISTRIBUTION_KEYS if key in entry]
    if len(keys) > 1:
        raise InputError(f'{name!r} has both a "{keys[0]}" and a "{keys[1]}": keep one')
    if "regression" in entry:
        return parse_regression(entry["regression"], child, parents, schema)
    if "sparse" in entry:
        return parse_sparse_table(entry["sparse"], child, parents, schema)
    if "tree" in entry:
        return parse_tree(entry["tree"], child, parents, schema)
    row_count = prod([schema.arities[parent] for parent in parents])
    table = parse_table(entry.get("table"), name, (row_count, schema.arities[child]))
    return TableDistribution(child, parents, table)
