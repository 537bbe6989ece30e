"""The paper's two-part code, with each reading of its formulas as an option."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.counting.cache import CountCache
from mdlstudy.counting.logarithms import LOG2_E
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.bound import BOUNDED_CELL_COUNTS, FamilyBound
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import FamilyCounts, compute_code_length, count_parameters
from mdlstudy.criteria.rounded import RoundedScorer
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.criteria.two_part_code import MdlConstants, compute_model_costs
from mdlstudy.data.dataset import Dataset


@kernel
def compute_mdl_bits(counts: FamilyCounts, context: ScoringContext[MdlConstants]) -> float:
    """Compute the data bits under the fitted table, plus the paper's BNDL of the family."""
    costs, data_weight, pseudocount = dereference(context.state)
    total_pseudocount = pseudocount * counts.arity
    data_bits = compute_code_length(counts, pseudocount, total_pseudocount, context.log_table)
    parent_bits = costs.bits_per_parent * counts.parent_count
    table_bits = costs.bits_per_parameter * count_parameters(counts)
    return data_weight * data_bits + (parent_bits + table_bits)


@dataclass(frozen=True)
class Mdl(Criterion):
    """The two-part code, whose options docs/method.md explains.

    `estimate` selects the tables in the score. The fitted network's come from the learner's `fit`.
    """

    round_rows: bool = False
    per_row: bool = False
    estimate: Literal["laplace", "ml"] = "laplace"
    precision: Literal["half", "full"] = "half"
    data_weight: float = 1.0

    formula = compute_mdl_bits

    @property
    def is_decomposable(self) -> bool:
        return not self.round_rows

    def bind(self, dataset: Dataset, count_cache: CountCache | None = None) -> Scorer:
        scorer_class = RoundedScorer if self.round_rows else Scorer
        return scorer_class(self, dataset, count_cache)

    def create_state(self, dataset: Dataset) -> MdlConstants:
        costs = compute_model_costs(
            dataset.variable_count, dataset.size, full_precision=self.precision == "full"
        )
        return MdlConstants(
            costs=costs,
            data_weight=self.get_likelihood_weight(dataset.size),
            pseudocount=1 if self.estimate == "laplace" else 0,
        )

    def get_likelihood_weight(self, sample_size: int) -> float:
        return self.data_weight / (sample_size if self.per_row else 1)

    def compute_bound(self, dataset: Dataset, child: int) -> FamilyBound:
        """Bound each cell by its cost when no other cell of its configuration is observed.

        Laplace's table adds less than one nat for each parameter to L.
        """
        costs, data_weight, pseudocount = self.create_state(dataset)
        parent_set_bits = costs.bits_per_parent * np.arange(dataset.variable_count, dtype=float)
        if not pseudocount:
            return FamilyBound(
                parent_set_bits, costs.bits_per_parameter, max_excess_per_parameter=0.0
            )
        counts = BOUNDED_CELL_COUNTS[: dataset.size + 1]
        arity = dataset.arities[child]
        return FamilyBound(
            parent_set_bits,
            costs.bits_per_parameter,
            cell_bits=data_weight * counts * np.log2((counts + arity) / (counts + 1)),
            max_excess_per_parameter=data_weight * LOG2_E,
        )
