"""A structure of the user's own, as `score`, `learn` and `effect` take it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mdlstudy.api.networks import NetworkSource, load_network
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.model_string import build_dag, get_parent_names, parse_model_string
from mdlstudy.model.distributions.regression import NumericRegression
from mdlstudy.model.hybrid.network import HybridNetwork
from mdlstudy.model.network import Network
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.schema import Schema

type StructureSource = Mapping[str, Sequence[str]] | NetworkSource

# Text that is meant as a model string and not as a path, even if its syntax is invalid.
_MODEL_STRING_PATTERN = re.compile(r"^\s*(\[|$)|\||->")


class NamedStructure(NamedTuple):
    """The names of each variable's parents."""

    parent_names: dict[str, list[str]]
    network: Network | None = None  # if the structure was given as a network

    @property
    def column_names(self) -> list[str]:
        """The variables' names, normalized as those of columns are."""
        return [normalize_label(name) for name in self.parent_names]

    def build_dag(self, names: Sequence[str]) -> Dag:
        """Build the DAG over `names`, matching them as column names are matched."""
        normalized_parents = {
            normalize_label(child): [*map(normalize_label, parents)]
            for child, parents in self.parent_names.items()
        }
        return build_dag(normalized_parents, [*map(normalize_label, names)])


def parse_structure(structure: StructureSource) -> NamedStructure:
    """Parse a mapping or a model string, or load a network."""
    if isinstance(structure, Mapping):
        parent_names = {str(child): [*map(str, parents)] for child, parents in structure.items()}
        return NamedStructure(parent_names)
    if isinstance(structure, str) and _MODEL_STRING_PATTERN.search(structure):
        return NamedStructure(parse_model_string(structure))
    network = load_network(structure)
    return NamedStructure(get_parent_names(network.dag, network.names), network)


def derive_training_schema(network: Network | None, *, keeps_numbers: bool) -> Schema | None:
    """Return the schema under which a table is read to be fitted like `network`, if there is one.

    With `keeps_numbers`, the variables that `network` codes as numbers lose their bins.
    """
    if network is None:
        return None
    variables = list(network.schema.variables)
    if keeps_numbers and isinstance(network, HybridNetwork):
        for family in (*network.families, *network.marginals.values()):
            if isinstance(family, NumericRegression):
                variables[family.child] = family.variable.remove_bins()
    return network.schema.replace_variables(variables).sort_by_name()
