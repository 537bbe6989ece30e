"""A reader for XMLBIF 0.3."""

from mdlstudy.io.networks.builder import NetworkBuilder, create_unsupported_node_error
from mdlstudy.io.networks.xml_elements import find_single_child, get_text, parse_xml
from mdlstudy.model.network import Network


def parse_xmlbif(content: bytes) -> Network:
    """Parse the `content` of an XMLBIF file."""
    network_element = find_single_child(parse_xml(content, "BIF"), "NETWORK", "the file")
    builder = NetworkBuilder()
    for variable_number, element in enumerate(network_element.findall("VARIABLE"), start=1):
        name = get_text(find_single_child(element, "NAME", f"variable {variable_number}"))
        node_kind = element.get("TYPE", "nature").lower()
        if node_kind not in ("nature", "chance"):
            raise create_unsupported_node_error(name, node_kind)
        builder.add_variable(name, list(map(get_text, element.findall("OUTCOME"))))
    for definition_number, element in enumerate(network_element.findall("DEFINITION"), start=1):
        child = get_text(find_single_child(element, "FOR", f"definition {definition_number}"))
        parents = list(map(get_text, element.findall("GIVEN")))
        table_element = find_single_child(element, "TABLE", f"the definition of {child!r}")
        table = builder.parse_table(child, parents, get_text(table_element).split())
        builder.set_table(child, parents, table)
    builder.check_tables("<DEFINITION>")
    return builder.build_network()
