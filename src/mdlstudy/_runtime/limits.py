"""Stated limits, and checks against them. The manual lists them for users."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, prod

from mdlstudy._runtime.errors import LimitError
from mdlstudy._runtime.messages import Option

MAX_FILE_BYTES = 2_000_000_000  # of a data file, after decompression
MAX_DATA_CELLS = 500_000_000  # rows times columns
MAX_DATA_COLUMNS = 20_000
MAX_DISTINCT_LABELS = 20_000_000  # in a data file; each is held as a Python string
MAX_SAMPLE_SIZE = 100_000_000  # the sum of the row weights
MAX_STATES = 4096  # of one variable
MAX_BINS = 32  # that `learn` chooses for a column

MAX_TABLE_CELLS = 1 << 22  # of a table that is stored in full
MAX_SPARSE_TABLE_CELLS = MAX_STATES**2  # of any table, so that every single edge fits
MAX_TABLE_PARENTS = 63  # a table has an array axis for each and one more, and NumPy allows 64
MAX_EXPANDED_CELLS = 1 << 25  # of a network's trees and sparse tables together, as full tables
MAX_BINNED_TABLE_CELLS = 1 << 16  # of a regression's table; beyond it, parents are left out
MAX_LOGISTIC_STATES = 256  # of a categorical variable whose family in a file is a regression
MAX_TERM_FACTORS = 3  # in one term of such a regression
MAX_NOISE_COMPONENTS = 16
MAX_JOINT_CELLS = 1 << 20  # of a joint distribution that is enumerated
MAX_INTERVAL_STATES = 1 << 14  # of a query's targets together; past it there is no interval
MAX_LATTICE_CELLS = 1 << 24  # of all the marginals of a joint distribution together
MAX_FACTOR_CELLS = 1 << 26  # of a factor in variable elimination
MAX_STUDY_FACTOR_CELLS = 1 << 22  # above this, a study estimates KL by sampling, which is faster
MAX_INFERENCE_CELLS = 1 << 27  # of all the factors that sum out the missing values of one row
MAX_ADJUSTMENT_TERMS = 2000  # in the regressions of `effect`

MAX_ENUMERATED_VARIABLES = 5  # for enumerating every DAG
MAX_SUBSET_DP_VARIABLES = 25  # above this, exact search is an integer programme
MAX_EXACT_VARIABLES = 63  # a parent set is one signed word
MAX_LOCAL_VARIABLES = 2000
MAX_EXACT_FAMILIES = 12_000_000  # that one exact search may keep: all those of 20 variables
MAX_PRUNED_FAMILIES = 30_000_000  # that it may expect to score, if the criterion has a bound
MAX_PROGRAMME_FAMILIES = 200_000  # that it may keep for the integer programme
MAX_FAMILY_BITS = 1e300  # in magnitude, from a user's criterion, so that sums stay finite

_SMALL_TABLE_CELLS = 1 << 16
_MANY_STATES = 256  # above this, one edge can exceed `_SMALL_TABLE_CELLS`

EXACT_SEARCH_HINT = t"set or lower the parent limit ({Option('max_parents')}), or use local search"


def check_data_shape(row_count: int, column_count: int) -> None:
    """Reject a table with too many columns or cells."""
    if column_count > MAX_DATA_COLUMNS:
        raise LimitError(f"{column_count:,} columns are past the limit of {MAX_DATA_COLUMNS:,}")
    if row_count * column_count > MAX_DATA_CELLS:
        raise LimitError(f"the table is past the limit of {MAX_DATA_CELLS:,} cells")


def compute_default_max_cells(sample_size: int, arities: Sequence[int]) -> int:
    """Return the largest table that `learn` and `compare` choose by default. Any one edge fits.

    Some criteria charge nothing for a parent configuration without observations. Where columns
    nearly determine each other, they would fill gigabytes with such configurations.
    """
    largest_pair_cells = prod(sorted([MAX_BINS, *arities])[-2:])
    return max(min(16 * sample_size, MAX_TABLE_CELLS), _SMALL_TABLE_CELLS, largest_pair_cells)


def is_sparse_shape(shape: Sequence[int]) -> bool:
    """Test whether a family with the arities `shape` is counted and fitted sparsely."""
    cell_count = prod(shape)
    if cell_count <= _SMALL_TABLE_CELLS:
        return False
    return cell_count > MAX_TABLE_CELLS or max(shape) > _MANY_STATES


def can_enumerate_joint(arities: Sequence[int]) -> bool:
    """Test whether the joint distribution is within its limit: up to 20 binary variables."""
    return prod(max(arity, 2) for arity in arities) <= MAX_JOINT_CELLS


def check_joint_size(needed_by: str, arities: Sequence[int]) -> None:
    """Reject a method that would enumerate a joint distribution that is too large."""
    if not can_enumerate_joint(arities):
        raise LimitError(
            f"{needed_by} needs a joint distribution of more than {MAX_JOINT_CELLS:,} cells"
        )


def create_inference_limit_error() -> LimitError:
    """Create the error for a row whose elimination plan exceeds `MAX_INFERENCE_CELLS`."""
    return LimitError(
        t"exact inference needs tables of more than {MAX_INFERENCE_CELLS:,} cells, which is the "
        t"limit: the unknown variables are too densely connected. Give more of their values, or "
        t"learn the network with {Option('max_parents')}"
    )


@lru_cache(maxsize=16)
def can_build_lattice(arities: tuple[int, ...]) -> bool:
    """Test whether all marginals fit in memory at once: up to 15 binary variables."""
    lattice_cells = prod(arity + 1 for arity in arities)
    return can_enumerate_joint(arities) and lattice_cells <= MAX_LATTICE_CELLS


def count_parent_sets(candidate_count: int, max_parents: int | None) -> int:
    """Count the subsets of `candidate_count` variables with at most `max_parents` members."""
    max_size = candidate_count if max_parents is None else min(max_parents, candidate_count)
    return sum(comb(candidate_count, size) for size in range(max_size + 1))


def count_families(variable_count: int, max_parents: int | None) -> int:
    """Count the families of `variable_count` variables with at most `max_parents` parents."""
    return variable_count * count_parent_sets(variable_count - 1, max_parents)


def count_dags(variable_count: int, max_parents: int | None = None) -> int:
    """Count the DAGs within `max_parents`, by inclusion and exclusion over their sets of sinks."""
    dag_counts = [1]
    for size in range(1, variable_count + 1):
        total = 0
        for sink_count in range(1, size + 1):
            remaining_count = size - sink_count
            parent_choices = count_parent_sets(remaining_count, max_parents) ** sink_count
            sign = 1 if sink_count % 2 else -1
            total += sign * comb(size, sink_count) * parent_choices * dag_counts[remaining_count]
        dag_counts.append(total)
    return dag_counts[-1]


def get_max_scored_families(has_bound: bool) -> int:
    """Return the most families that exact search sets out to score."""
    return MAX_PRUNED_FAMILIES if has_bound else MAX_EXACT_FAMILIES


def check_exact_search_size(
    variable_count: int,
    max_parents: int | None,
    has_bound: bool,
    max_families: int = MAX_EXACT_FAMILIES,
) -> None:
    """Reject an exact search that is too large whatever the data."""
    if variable_count > MAX_EXACT_VARIABLES:
        raise LimitError(
            f"exact search takes at most {MAX_EXACT_VARIABLES} variables, not {variable_count}: "
            "use local search"
        )
    if has_bound:
        return
    family_count = count_families(variable_count, max_parents)
    if family_count > max_families:
        raise LimitError(
            t"this criterion has no pruning bound, so exact search would score {family_count:,} "
            t"families, and the limit is {max_families:,}: {EXACT_SEARCH_HINT}"
        )


def check_local_search_size(variable_count: int) -> None:
    """Reject a local search over too many variables."""
    if variable_count > MAX_LOCAL_VARIABLES:
        raise LimitError(
            f"search takes at most {MAX_LOCAL_VARIABLES:,} variables, not {variable_count:,}"
        )
