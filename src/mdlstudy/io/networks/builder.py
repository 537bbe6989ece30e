"""A builder for the file formats that declare variables and their tables in separate blocks."""

from collections.abc import Sequence
from math import prod

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy.io.networks.network_document import parse_variable_entries
from mdlstudy.io.networks.probabilities import create_shape_error, create_table_limit_error
from mdlstudy.io.networks.schema_fields import JsonObject
from mdlstudy.model.network import Network


class NetworkBuilder:
    """A partial network, held as the `variables` entries of a JSON document."""

    def __init__(self) -> None:
        self.entries: dict[str, JsonObject] = {}  # by the name that the file uses

    def add_variable(self, name: str, states: list[str]) -> None:
        """Declare the variable `name`, with its `states`."""
        if name in self.entries:
            raise InputError(f"the variable {name!r} is listed twice")
        if not states:
            raise InputError(f"{name!r} has no states")
        self.entries[name] = {"name": name, "states": states}

    def get_states(self, name: str) -> list[str]:
        """Return the states of the variable `name`, which must be declared."""
        try:
            return self.entries[name]["states"]
        except KeyError:
            raise create_unknown_name_error("variable", name, self.entries) from None

    def get_table_shape(self, child: str, parents: list[str]) -> tuple[int, int]:
        """Return the shape of the table of `child`. Reject a second table, or one too large."""
        state_count = len(self.get_states(child))
        if "table" in self.entries[child]:
            raise InputError(f"{child!r} has two tables")
        row_count = prod([len(self.get_states(parent)) for parent in parents])
        if row_count * state_count > limits.MAX_TABLE_CELLS:
            raise create_table_limit_error(child)
        return row_count, state_count

    def parse_table(self, child: str, parents: list[str], numbers: Sequence[str]) -> FloatArray:
        """Convert `numbers` to a table. `child` changes fastest, and then the last of `parents`."""
        shape = self.get_table_shape(child, parents)
        try:
            return np.array(numbers, np.float64).reshape(shape)
        except ValueError:
            raise create_shape_error(child, shape) from None

    def set_table(self, child: str, parents: list[str], table: FloatArray) -> None:
        """Set the `parents` and the `table` of `child`."""
        self.entries[child].update(parents=parents, table=table)

    def check_tables(self, block_name: str) -> None:
        """Reject a variable without a table. `block_name` is the format's term for a table."""
        for name, entry in self.entries.items():
            if "table" not in entry:
                raise InputError(f"{name!r} has no {block_name}")

    def build_network(self) -> Network:
        """Validate the entries and create the network."""
        return parse_variable_entries(list(self.entries.values()), infer_bins=True)


def create_unsupported_node_error(name: str, node_kind: str) -> InputError:
    """Create the error for a node whose `node_kind` a discrete Bayesian network cannot have."""
    return InputError(
        f"{name!r} is a node of the kind {node_kind!r}: "
        "only discrete chance nodes with tables are supported"
    )
