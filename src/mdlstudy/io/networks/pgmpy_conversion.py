"""Conversion between networks and pgmpy's models."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.package_data import find_package_data
from mdlstudy.io.networks.indicator_fields import extract_indicators, serialize_links
from mdlstudy.io.networks.network_document import parse_variable_entries
from mdlstudy.model.average import require_network
from mdlstudy.model.network import Network

_LINK_ATTRIBUTE = "indicator_of"  # of an indicator's node: the name of its column


def from_pgmpy(model: Any) -> Network:
    """Convert a pgmpy model to a network. Names and states become strings.

    Parameters
    ----------
    model : pgmpy.models.DiscreteBayesianNetwork
        It needs a `TabularCPD` for every node. States that are named like `(2, 3.5]` are bins.

    Returns
    -------
    Network

    Examples
    --------
    >>> from pgmpy.factors.discrete import TabularCPD
    >>> from pgmpy.models import DiscreteBayesianNetwork
    >>> model = DiscreteBayesianNetwork()
    >>> model.add_node("coin")
    >>> model.add_cpds(TabularCPD("coin", 2, [[0.25], [0.75]]))
    >>> mdlstudy.from_pgmpy(model).tables
    (array([[0.25, 0.75]]),)
    """
    cpd_by_node = {cpd.variable: cpd for cpd in model.get_cpds()}
    entries = []
    for node in model.nodes:
        if node not in cpd_by_node:
            raise InputError(f"{node!r} has no table")
        cpd = cpd_by_node[node]
        _, *parents = cpd.variables
        if set(parents) != set(model.get_parents(node)):
            raise InputError(f"the table of {node!r} does not match its parents in the graph")
        entries.append(
            {
                "name": str(node),
                "states": [str(state) for state in cpd.state_names[node]],
                "parents": [str(parent) for parent in parents],
                "table": _convert_cpd(cpd, cpd_by_node),
            }
        )
    links = [
        {"name": str(node), "column": column}
        for node, column in model.nodes(data=_LINK_ATTRIBUTE)
        if column is not None
    ]
    indicator_names = {link["name"] for link in links}
    entries.sort(key=lambda entry: entry["name"] in indicator_names)
    return extract_indicators(parse_variable_entries(entries, infer_bins=True), links)


def _convert_cpd(cpd: Any, cpd_by_node: Mapping[Hashable, Any]) -> FloatArray:
    """Convert `cpd` to a table, with each parent's states in the order of that parent's own CPD."""
    values = np.asarray(cpd.values)
    for axis, member in enumerate(cpd.variables):
        axis_states = cpd.state_names[member]
        declared_states = cpd_by_node.get(member, cpd).state_names[member]
        if set(axis_states) != set(declared_states):
            raise InputError(f"the tables of {cpd.variable!r} and {member!r} name different states")
        values = values.take([axis_states.index(state) for state in declared_states], axis)
    return values.reshape(len(values), -1).T


def to_pgmpy(network: Network) -> Any:
    """Convert a network to a pgmpy model.

    Parameters
    ----------
    network : Network
        Its names and states are unchanged. A decision tree or a regression becomes a table, and
        numbers become their bins. A column whose blanks are evidence gets a second node, such as
        "income_missing".

    Returns
    -------
    pgmpy.models.DiscreteBayesianNetwork

    Examples
    --------
    >>> model = mdlstudy.to_pgmpy(mdlstudy.read_network("asia"))
    >>> model.get_parents("lung")
    ['smoke']
    """
    links = serialize_links(require_network(network))
    network, diagnostics = network.convert_to_tables()
    log_diagnostics(diagnostics)
    network = network.joint_model
    find_package_data("pgmpy", needed_by="to_pgmpy")  # for its error, which says how to install it
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    names = network.names
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(names)
    for link in links:
        model.nodes[link["name"]][_LINK_ATTRIBUTE] = link["column"]
    for child, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        model.add_edges_from([(names[parent], names[child]) for parent in parents])
        state_names = {names[member]: list(network.states[member]) for member in (child, *parents)}
        cpd = TabularCPD(
            names[child],
            network.arities[child],
            table.T,
            evidence=[names[parent] for parent in parents],
            evidence_card=[network.arities[parent] for parent in parents],
            state_names=state_names,
        )
        model.add_cpds(cpd)
    return model
