"""What a search must respect: required edges, forbidden edges, and limits on a family's size."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import BoolArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy._runtime.messages import Message, Option
from mdlstudy.graph.bit_sets import count_subset_configurations, to_bit_set
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.graph.families import Families


@dataclass(frozen=True)
class Constraints:
    """`required` is within the limits, and shares no edge with `forbidden`."""

    required: Dag
    forbidden: Digraph
    max_parents: int | None = None
    max_cells: int = limits.MAX_SPARSE_TABLE_CELLS  # a hard limit on any table
    soft_max_cells: int = limits.MAX_TABLE_CELLS  # for a search, unless `required` needs more

    def __post_init__(self) -> None:
        if self.max_parents is not None and self.max_parents >= self.variable_count:
            object.__setattr__(self, "max_parents", None)  # such a limit cannot bind

    @classmethod
    def from_limits(
        cls, variable_count: int, max_parents: int | None = None, **cell_limits: int
    ) -> Constraints:
        """Create constraints without required or forbidden edges."""
        required = Dag.empty(variable_count)
        return cls(required, Digraph.empty(variable_count), max_parents, **cell_limits)

    @property
    def variable_count(self) -> int:
        """The number of variables."""
        return self.required.variable_count

    @property
    def parent_limit(self) -> int:
        """`max_parents`, or `variable_count` if there is no limit."""
        return self.variable_count if self.max_parents is None else self.max_parents

    @cached_property
    def optional(self) -> Digraph:
        """The edges that a search may add or omit: those neither required nor forbidden."""
        all_variables = (1 << self.variable_count) - 1
        fixed_masks = zip(self.required.parent_masks, self.forbidden.parent_masks, strict=True)
        optional_masks = (
            all_variables & ~(1 << child | required | forbidden)
            for child, (required, forbidden) in enumerate(fixed_masks)
        )
        return Digraph(tuple(optional_masks))

    @cached_property
    def has_edge_constraints(self) -> bool:
        """Whether any edge is required or forbidden."""
        return any(self.required.parent_masks) or any(self.forbidden.parent_masks)

    def isolate_variables(self, variables: Collection[int]) -> Constraints:
        """Return a copy that forbids every edge of `variables`, which have no required edge."""
        isolated_mask = to_bit_set(variables)
        forbidden_masks = (
            mask | (self.optional.parent_masks[child] if child in variables else isolated_mask)
            for child, mask in enumerate(self.forbidden.parent_masks)
        )
        return replace(self, forbidden=Digraph(tuple(forbidden_masks)))

    def restrict_to_order(self, order: Sequence[int]) -> Constraints:
        """Return a copy that forbids every edge from a later variable of `order` to an earlier."""
        forbidden_masks = list(self.forbidden.parent_masks)
        later_mask = to_bit_set(order)
        for variable in order:
            later_mask ^= 1 << variable
            forbidden_masks[variable] |= later_mask
        return replace(self, forbidden=Digraph(tuple(forbidden_masks)))

    def compute_cell_limit(self, arities: Sequence[int]) -> int:
        """Return the most cells of a table that a search may choose."""
        required_cells = self.required.find_largest_table(arities).cell_count
        return min(max(self.soft_max_cells, required_cells), self.max_cells)

    def check_max_cells(self, names: Sequence[str], arities: Sequence[int]) -> None:
        """Reject a `max_cells` that no structure can satisfy."""
        cell_count, child = self.required.find_largest_table(arities)
        if cell_count <= self.max_cells:
            return
        cause = "required parents" if self.required.get_parents(child) else "states"
        hint: Message = ""
        if self.max_cells < limits.MAX_SPARSE_TABLE_CELLS:
            hint = t" (see {Option('max_cells')})"
        raise LimitError(
            t"the {cause} of {names[child]!r} give its table {cell_count:,} cells, and the limit "
            t"is {self.max_cells:,}{hint}"
        )

    def are_within_cell_limit(self, families: Families, arities: Sequence[int]) -> BoolArray:
        """Test each family against `compute_cell_limit`. This enumerates every variable subset."""
        cell_counts = count_subset_configurations(arities)
        family_masks = families.parent_masks | 1 << families.children
        return cell_counts[family_masks] <= self.compute_cell_limit(arities)

    def is_satisfied_by(self, dag: Dag) -> bool:
        """Test `dag` against the required edges, the forbidden edges and the parent limit."""
        if self.max_parents is not None and dag.max_parent_count > self.max_parents:
            return False
        return not self.has_edge_constraints or all(
            parents & (required | forbidden) == required
            for parents, required, forbidden in zip(
                dag.parent_masks,
                self.required.parent_masks,
                self.forbidden.parent_masks,
                strict=True,
            )
        )

    def filter_families(self, families: Families) -> Families:
        """Keep the families that have every required parent and no forbidden one."""
        required = np.array(self.required.parent_masks)[families.children]
        forbidden = np.array(self.forbidden.parent_masks)[families.children]
        is_allowed = families.parent_masks & (required | forbidden) == required
        return Families.from_masks(
            families.children[is_allowed], families.parent_masks[is_allowed], self.variable_count
        )
