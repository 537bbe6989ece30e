"""A reader for XDSL, the format of GeNIe and SMILE: nodes with tables, and deterministic nodes."""

import logging
import re
from xml.etree.ElementTree import Element

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy.io.networks.builder import NetworkBuilder, create_unsupported_node_error
from mdlstudy.io.networks.xml_elements import find_single_child, get_text, parse_xml
from mdlstudy.model.network import Network

_LAST_KNOWN_AGRUM_VERSION = (3, 3, 1)


def parse_xdsl(content: bytes) -> tuple[Network, list[Diagnostic]]:
    """Parse the `content` of an XDSL file. A diagnostic reports pyAgrum's order of parents."""
    root = parse_xml(content, "smile")
    nodes = find_single_child(root, "nodes", "the file")
    builder = NetworkBuilder()
    for node in nodes:
        _add_variable(builder, node)
    if root.find("dynamic") is not None:
        raise InputError("this network is dynamic: unroll it in GeNIe, and save the result")
    parent_lists = [node.findtext("parents", "").split() for node in nodes]
    application = _get_application(root)
    diagnostics = []
    if any(len(parents) > 1 for parents in parent_lists) and _has_reversed_parents(application):
        parent_lists = [parents[::-1] for parents in parent_lists]
        diagnostics.append(_create_parent_order_diagnostic(application))
    for node, parents in zip(nodes, parent_lists, strict=True):
        _add_table(builder, node, parents)
    return builder.build_network(), diagnostics


def _get_id(element: Element) -> str:
    identifier = element.get("id")
    if identifier is None:
        raise InputError(f"a <{element.tag}> has no id")
    return identifier


def _add_variable(builder: NetworkBuilder, node: Element) -> None:
    name = _get_id(node)
    if node.tag not in ("cpt", "deterministic"):
        raise create_unsupported_node_error(name, node.tag)
    if node.get("dynamic"):
        raise create_unsupported_node_error(name, "dynamic")
    builder.add_variable(name, list(map(_get_id, node.findall("state"))))


def _get_application(root: Element) -> str:
    """Return the name and version of the program that wrote the file, if it is recorded."""
    genie_extension = root.find("extensions/genie")
    return "" if genie_extension is None else genie_extension.get("app", "")


def _has_reversed_parents(application: str) -> bool:
    """Test whether `application` is pyAgrum, in whose tables the first parent changes fastest.

    In GeNIe's the last parent does. Either order gives valid tables, so a version of pyAgrum that
    may have changed its order is rejected.
    """
    if not application.startswith("aGrUM"):
        return False
    version = tuple(map(int, re.findall("[0-9]{1,9}", application)[:3]))
    if not version or version > _LAST_KNOWN_AGRUM_VERSION:
        raise InputError(
            f"{application} wrote this, and its order of parents may not be GeNIe's: "
            "save the network from pyAgrum as .bifxml or .net"
        )
    return True


def _create_parent_order_diagnostic(application: str) -> Diagnostic:
    message = (
        f"{application} wrote this XDSL file, so parents are read in its order and not GeNIe's"
    )
    return Diagnostic("parent_order_reversed", message, values=(application,), level=logging.INFO)


def _add_table(builder: NetworkBuilder, node: Element, parents: list[str]) -> None:
    child = _get_id(node)
    if node.tag == "cpt":
        numbers = get_text(find_single_child(node, "probabilities", repr(child))).split()
        table = builder.parse_table(child, parents, numbers)
    else:
        outcomes = get_text(find_single_child(node, "resultingstates", repr(child))).split()
        table = _create_deterministic_table(builder, child, parents, outcomes)
    builder.set_table(child, parents, table)


def _create_deterministic_table(
    builder: NetworkBuilder, child: str, parents: list[str], outcomes: list[str]
) -> FloatArray:
    """Create the table in which each row gives probability 1 to its state in `outcomes`."""
    table = np.zeros(builder.get_table_shape(child, parents))
    if len(outcomes) != len(table):
        raise InputError(f"{child!r} needs {len(table)} resulting states, not {len(outcomes)}")
    index_by_state = {state: index for index, state in enumerate(builder.get_states(child))}
    for row_index, state in enumerate(outcomes):
        if state not in index_by_state:
            raise create_unknown_name_error(f"state of {child!r},", state, index_by_state)
        table[row_index, index_by_state[state]] = 1
    return table
