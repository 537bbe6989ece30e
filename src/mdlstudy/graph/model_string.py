"""DAGs by variable name: bnlearn's model strings, `[H][B|H][J|H:B]`, and mappings to parents.

A name that holds one of `[]|:"` is written in double quotes, with its own quotes doubled.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph

_UNQUOTED_NAME = r'[^\[\]|:"]+'
_NAME = rf'\s*+"(?:[^"]|"")*+"\s*+|{_UNQUOTED_NAME}'
_FAMILY = re.compile(rf"\s*\[((?:{_NAME})(?:\|(?:{_NAME})(?::(?:{_NAME}))*)?)\]\s*")


def format_model_string(dag: Digraph, names: tuple[str, ...]) -> str:
    """Format `dag` as a model string, with variables and parents in the order of `names`."""
    quoted_names = _quote_names(names)
    return "".join(
        f"[{quoted_names[child]}|{':'.join([quoted_names[parent] for parent in parents])}]"
        if parents
        else f"[{quoted_names[child]}]"
        for child, parents in enumerate(dag.parents)
    )


@lru_cache(maxsize=16)
def _quote_names(names: tuple[str, ...]) -> list[str]:
    return [_quote_name(name) for name in names]


def _quote_name(name: str) -> str:
    if re.fullmatch(_UNQUOTED_NAME, name) and name == name.strip():
        return name
    return '"' + name.replace('"', '""') + '"'


def _unquote_name(name: str) -> str:
    name = name.strip()
    return name[1:-1].replace('""', '"') if name.startswith('"') else name


def parse_model_string(text: str) -> dict[str, list[str]]:
    """Parse a model string into the names of each variable's parents."""
    parent_names: dict[str, list[str]] = {}
    offset = 0
    while offset < len(text) or not parent_names:
        match = _FAMILY.match(text, offset)
        if not match:
            raise InputError(
                f"cannot read the structure at character {offset + 1} ({text[offset:][:30]!r}): "
                "write it as [A][B|A][C|A:B]"
            )
        child, *parents = map(_unquote_name, re.findall(_NAME, match[1]))
        if child in parent_names:
            raise InputError(f"the structure lists {child!r} twice")
        parent_names[child] = parents
        offset = match.end()
    return parent_names


def get_parent_names(dag: Dag, names: Sequence[str]) -> dict[str, list[str]]:
    """Map each variable's name to the names of its parents."""
    return {
        names[child]: [names[parent] for parent in parents]
        for child, parents in enumerate(dag.parents)
    }


def build_dag(parent_names: Mapping[str, Sequence[str]], names: Sequence[str]) -> Dag:
    """Build the DAG over `names` that has these parents, and check that it is valid."""
    index_by_name = {name: index for index, name in enumerate(names)}
    for child, parents in parent_names.items():
        for name in (child, *parents):
            if name not in index_by_name:
                raise create_unknown_name_error("variable", name, names)
        if len(set(parents)) < len(parents):
            raise InputError(f"{child!r} has the same parent twice")
    if omitted_names := [name for name in names if name not in parent_names]:
        raise InputError(f"the structure leaves out {', '.join(map(repr, omitted_names))}")
    dag = Dag.from_parents(map(index_by_name.__getitem__, parent_names[name]) for name in names)
    dag.check_acyclic(names)
    return dag
