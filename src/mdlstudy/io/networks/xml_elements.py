"""Helpers for the two XML formats, XMLBIF and XDSL."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mdlstudy._runtime.errors import InputError


def parse_xml(content: bytes, root_tag: str) -> Element:
    """Parse `content` in its declared encoding, remove namespaces, and check for `root_tag`."""
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:  # the last two: encodings
        raise InputError(f"cannot be read as XML: {error}") from None
    if root.tag.startswith("{"):
        for element in root.iter():
            _, _, element.tag = element.tag.rpartition("}")
    if root.tag != root_tag:
        raise InputError(f"expected <{root_tag}> as the root element, not <{root.tag}>")
    return root


def find_single_child(parent: Element, tag: str, parent_description: str) -> Element:
    """Find the only child of `parent` with this `tag`. An error uses `parent_description`."""
    children = parent.findall(tag)
    if len(children) != 1:
        raise InputError(f"{parent_description} needs one <{tag}>, and has {len(children)}")
    return children[0]


def get_text(element: Element) -> str:
    """Return the text of `element`, without the whitespace around it."""
    return (element.text or "").strip()
