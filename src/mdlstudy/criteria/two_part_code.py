"""The paper's costs of describing a network, which all the `mdl` criteria share."""

from typing import NamedTuple

from mdlstudy.counting.logarithms import ceil_log2


class ModelCosts(NamedTuple):
    """The bits that describe each part of a family."""

    bits_per_parent: float  # ⌈log n⌉
    bits_per_parameter: float  # d


def compute_model_costs(
    variable_count: int, sample_size: int, *, full_precision: bool = False
) -> ModelCosts:
    """Compute the costs, with d = ⌈log N⌉ if `full_precision` and otherwise half of that."""
    full_precision_bits = float(ceil_log2(sample_size))
    return ModelCosts(
        bits_per_parent=float(ceil_log2(variable_count)),
        bits_per_parameter=full_precision_bits if full_precision else full_precision_bits / 2,
    )


class MdlConstants(NamedTuple):
    """The state of the `mdl` formula."""

    costs: ModelCosts
    data_weight: float  # the factor on the data bits
    pseudocount: int  # 1 for Laplace's tables, or 0 for maximum likelihood
