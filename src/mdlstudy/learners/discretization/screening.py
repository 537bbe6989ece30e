"""Fast tests of dependence between pairs of variables, which need no fitted cuts."""

from collections.abc import Mapping

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.criteria.builtin.loglik import LogLik
from mdlstudy.graph.families import Families
from mdlstudy.learners.discretization.ranks import RankedColumn, RankedDataset

_BIN_COUNTS = (3, 12)  # a few even bins reveal a broad dependence, and more reveal a narrow one
_FOLDING_BITS = np.array([[0, 2], [2, 2]])  # the cost of stating which of two columns are folded
_BLOCK_CELLS = 1 << 21
_INVERSE_UNIFORM_VARIANCE = 12  # of untied rank scores, which are uniform on [−½, ½]


def compute_trend_bits(ranked: RankedDataset) -> FloatArray:
    """Compute, for each ranked column, the most bits that a linear fit to another's ranks saves.

    Either column's ranks may also be folded at the median, which linearizes a U, a fan or a ring.
    They are scaled as if none were tied, so that a few shared outliers prove nothing.
    """
    column_count = len(ranked.columns)
    scores = {variable: _compute_rank_scores(column) for variable, column in ranked.columns.items()}
    # The axes are a column, whether it is folded, the other column, and whether that is folded.
    products = _sum_cross_products(ranked, scores).reshape(column_count, 2, column_count, 2)
    pair_sizes = _count_pair_observations(ranked)
    correlations = products * _INVERSE_UNIFORM_VARIANCE / pair_sizes
    correlations[range(column_count), :, range(column_count)] = 0
    residual_variances = np.maximum(1 - correlations**2, np.finfo(float).eps)
    saved_bits = -np.maximum(pair_sizes - 2, 0) / 2 * np.log2(residual_variances)
    return (saved_bits - _FOLDING_BITS[:, None, :]).max(axis=(1, 2, 3))


def _count_pair_observations(ranked: RankedDataset) -> FloatArray | int:
    """Count the observations of each pair: with missing values, those where both are numbers."""
    if not ranked.dataset.nullable_variables:
        return ranked.dataset.size
    number_indicators = {}
    for variable, column in ranked.columns.items():
        levels = np.arange(column.cell_count + column.extra_level_count)
        number_indicators[variable] = (levels < column.cell_count)[None].astype(np.float64)
    return np.maximum(_sum_cross_products(ranked, number_indicators), 1)[:, None, :, None]


def _sum_cross_products(ranked: RankedDataset, features: Mapping[int, FloatArray]) -> FloatArray:
    """Sum the product of each two features over the observations.

    Each variable's entry of `features` has shape (feature_count, level_count).
    """
    weights = ranked.dataset.weights
    feature_count = sum(map(len, features.values()))
    products = np.zeros((feature_count, feature_count))
    block_size = _BLOCK_CELLS // len(features)
    for start in range(0, ranked.dataset.row_count, block_size):
        rows = slice(start, start + block_size)
        block = np.vstack(
            [
                level_features.take(ranked.levels[variable, rows], axis=1)
                for variable, level_features in features.items()
            ]
        )
        weighted_block = block if weights is None else block * weights[rows]
        products += block @ weighted_block.T
    return products


def _compute_rank_scores(column: RankedColumn) -> FloatArray:
    """Compute each cell's mean rank and mean folded rank, in [−½, ½]. Other levels score 0."""
    bounds = np.append(0, column.cell_sizes.cumsum()) / max(column.cell_sizes.sum(), 1) - 0.5
    integrals = np.array([bounds**2 / 2, bounds * np.abs(bounds) - bounds / 2])
    return np.pad(np.diff(integrals) / np.diff(bounds), ((0, 0), (0, column.extra_level_count)))


def rank_partners(ranked: RankedDataset) -> dict[int, list[int]]:
    """List, for each ranked column, the other variables by decreasing evidence of dependence."""
    variable_count = ranked.dataset.variable_count
    is_ranked = np.isin(np.arange(variable_count), list(ranked.columns))
    children, parents = np.nonzero(np.tril(is_ranked | is_ranked[:, None], -1))
    parentless_families = [(child, 0) for child in range(variable_count)]
    parent_masks = (1 << parent for parent in parents.tolist())
    pair_families = zip(children.tolist(), parent_masks, strict=True)
    families = Families.from_bit_sets([*parentless_families, *pair_families], variable_count)
    max_z_scores = np.full((variable_count, variable_count), -np.inf)
    for bin_count in _BIN_COUNTS:
        dataset = ranked.to_level_dataset(ranked.compute_even_cuts(bin_count))
        bits = LogLik().bind(dataset).score_families(families)
        g_statistics = 2 * np.log(2) * (bits[children] - bits[variable_count:])
        free_level_counts = np.array(dataset.arities) - 1
        degrees_of_freedom = np.maximum(free_level_counts[children] * free_level_counts[parents], 1)
        # Under independence, G is chi-squared.
        z_scores = ((g_statistics - degrees_of_freedom) / np.sqrt(2 * degrees_of_freedom)).round(6)
        max_z_scores[children, parents] = np.maximum(max_z_scores[children, parents], z_scores)
    order = np.argsort(-np.maximum(max_z_scores, max_z_scores.T), axis=1, kind="stable")
    return {variable: order[variable, :-1].tolist() for variable in ranked.columns}
