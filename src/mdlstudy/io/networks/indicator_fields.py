"""Missingness indicators in files.

Every format stores them as ordinary variables, so that other programs can use them. A separate
list of links says which variable is the indicator of which column.
"""

import json
import re
from contextlib import suppress
from typing import Any

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.networks.schema_fields import JsonObject
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.indicators import INDICATOR_STATES, MissingIndicators
from mdlstudy.model.network import Network

_COMMENT_PREFIX = "// mdlstudy indicator: "
_COMMENT = re.compile(f"^{_COMMENT_PREFIX}(.*)", re.MULTILINE)


def serialize_links(model: Network | Average) -> list[JsonObject]:
    """List the name of each indicator in `model.joint_model`, with that of its column."""
    if not model.indicators:
        return []
    indicator_names = model.joint_model.names[len(model.names) :]
    return [
        {"name": name, "column": model.names[variable]}
        for name, variable in zip(indicator_names, model.indicators.variables, strict=True)
    ]


def extract_indicators[Joint: (Network, Average)](joint_model: Joint, links: Any) -> Joint:
    """Validate `links`, and convert the last variables of `joint_model` to indicators."""
    if links == []:
        return joint_model
    schema = joint_model.schema
    if not isinstance(links, list) or not all(isinstance(link, dict) for link in links):
        raise InputError('"indicators" must be a list of objects with a "name" and a "column"')
    data_count = len(schema.names) - len(links)
    data_names = schema.names[:data_count]
    columns = [link.get("column") for link in links]
    if tuple(link.get("name") for link in links) != schema.names[data_count:]:
        raise InputError('"indicators" must name the last variables, in their order')
    if not all(column in data_names for column in columns) or len(set(columns)) < len(columns):
        raise InputError('each of "indicators" needs a different variable as its "column"')
    if set(schema.states[data_count:]) != {INDICATOR_STATES}:
        raise InputError(f"an indicator must have the states {', '.join(INDICATOR_STATES)}")
    networks = (
        [joint_model] if isinstance(joint_model, Network) else joint_model.list_stored_networks()
    )
    families = networks[0].families[data_count:]
    distributions = tuple(
        family for family in families if isinstance(family, ConditionalDistribution)
    )
    if len(distributions) < len(families):
        raise InputError('an indicator cannot have a "regression"')
    for network in networks:
        if any(max(parents, default=0) >= data_count for parents in network.parents[:data_count]):
            raise InputError("an indicator can be a parent only of another indicator")
        if network.families[data_count:] != distributions:
            raise InputError("an indicator must have the same family in every network")
    data_schema = schema.replace_variables(schema.variables[:data_count])
    indicators = MissingIndicators(tuple(map(data_names.index, columns)), distributions)
    return joint_model.replace_trailing_variables(data_schema, ()).replace_indicators(indicators)


def format_link_comments(network: Network) -> str:
    """Format the links of `network` as comment lines for BIF or DOT."""
    return "".join(f"{_COMMENT_PREFIX}{json.dumps(link)}\n" for link in serialize_links(network))


def strip_link_comments(text: str) -> str:
    """Remove the comments that `format_link_comments` wrote from `text`."""
    return _COMMENT.sub("", text)


def apply_link_comments(joint_network: Network, text: str) -> Network:
    """Extract the indicators that `text` links. Links that an edit has broken are only comments."""
    with suppress(ValueError, RecursionError):  # an InputError is a ValueError
        return extract_indicators(joint_network, [*map(json.loads, _COMMENT.findall(text))])
    return joint_network
