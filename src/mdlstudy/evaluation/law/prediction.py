"""The law: the error of the DAG with the least expected score, plus a term for its rivals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.progress import suppress_progress
from mdlstudy.evaluation.law.contest import (
    ChiSquared,
    compute_selection_bias,
    compute_win_probability,
)
from mdlstudy.evaluation.law.families import NATS_PER_BIT, Expectations, FamilyTable
from mdlstudy.evaluation.law.search import WindowSearch, compute_affinities
from mdlstudy.graph.dag import Dag
from mdlstudy.model.network import Network

_PROBABILITY_RANGE = (1e-12, 1 - 1e-9)  # keeps the odds of a rival positive and finite


@dataclass(frozen=True)
class Prediction:
    """What the law predicts at one sample size."""

    dag: Dag  # with the least expected score
    fixed_kl_bits: float  # the expected error of `dag`
    selection_kl_bits: float  # what the noise of selection adds to that
    detection_probabilities: FloatArray  # for each of the truth's `edges`, in either direction

    @property
    def kl_bits(self) -> float:
        """The expected error."""
        return self.fixed_kl_bits + self.selection_kl_bits


class _Contests(NamedTuple):
    """Each rival's contest with the optimum."""

    changes: list[frozenset[int]]  # the interactions that only one of the two has
    win_probabilities: FloatArray
    extra_kl_bits: FloatArray  # the rival's error less the optimum's, on samples where it wins


class Law:
    """The law for one true network. Creating it computes the marginals that every size shares.

    Raises `LimitError` if those are too large.
    """

    def __init__(self, network: Network) -> None:
        self._true_pairs = [(min(edge), max(edge)) for edge in network.dag.edges]
        self._table = FamilyTable(network)
        self._affinities = compute_affinities(self._table)
        self._entropy = self._table.entropies[self._table.get_indices(network.dag)].sum()

    def compute_fixed_kl(self, dag: Dag, sample_size: int) -> float | None:
        """Compute the expected error of `dag`, or None if one of its families is not tabulated."""
        if not all(key in self._table.index_by_key for key in enumerate(dag.parent_masks)):
            return None
        cross_entropies = self._table.compute_expectations(sample_size).cross_entropies
        return float(cross_entropies[self._table.get_indices(dag)].sum() - self._entropy)

    def predict(self, sample_size: int, data_weight: float = 1.0) -> Prediction:
        """Predict what an exact search under the paper's score gives on `sample_size` rows."""
        return self._predict(sample_size, data_weight, only_true_pairs=False)

    def predict_detection(self, sample_size: int) -> FloatArray:
        """Predict only the `detection_probabilities`, which needs several times fewer rivals."""
        return self._predict(sample_size, 1.0, only_true_pairs=True).detection_probabilities

    def _predict(self, sample_size: int, data_weight: float, only_true_pairs: bool) -> Prediction:
        expectations = self._table.compute_expectations(sample_size, data_weight)
        search = WindowSearch(self._table, self._affinities, expectations, data_weight)
        with suppress_progress():
            optimum = search.find_optimum()
            pairs = search.list_plausible_pairs()
            if only_true_pairs:
                pairs &= set(self._true_pairs)
            rivals = {pair: search.find_rival(optimum, pair) for pair in sorted(pairs)}
        feasible_rivals = {pair: rival for pair, rival in rivals.items() if rival is not None}
        contests = self._compute_contests(
            optimum, list(feasible_rivals.values()), expectations, sample_size, data_weight
        )
        dag = search.to_dag(optimum)
        flip_probabilities = dict(zip(feasible_rivals, contests.win_probabilities, strict=True))
        detection_probabilities = []
        for pair in self._true_pairs:
            flip_probability = flip_probabilities.get(pair, 0.0)
            is_joined = pair[1] in dag.get_neighbors(pair[0])
            detection_probabilities.append(1 - flip_probability if is_joined else flip_probability)
        return Prediction(
            dag,
            fixed_kl_bits=float(expectations.cross_entropies[optimum].sum() - self._entropy),
            selection_kl_bits=_compute_selection_term(contests),
            detection_probabilities=np.array(detection_probabilities),
        )

    def _compute_contests(
        self,
        optimum: IntArray,
        rivals: list[IntArray],
        expectations: Expectations,
        sample_size: int,
        data_weight: float,
    ) -> _Contests:
        chi_squared_per_bit = 2 * NATS_PER_BIT
        gained_sets = []
        lost_sets = []
        for rival in rivals:
            is_changed = rival != optimum
            rival_interactions = self._collect_interactions(rival[is_changed])
            optimum_interactions = self._collect_interactions(optimum[is_changed])
            gained_sets.append(rival_interactions - optimum_interactions)
            lost_sets.append(optimum_interactions - rival_interactions)

        def create_variables(
            interaction_sets: list[frozenset[int]], max_information: list[float]
        ) -> ChiSquared:
            index_lists = list(map(list, interaction_sets))
            degrees = [expectations.degrees_of_freedom[indices].sum() for indices in index_lists]
            information = [self._table.information[indices].sum() for indices in index_lists]
            unshared_information = np.minimum(np.abs(information), max_information)
            noncentralities = chi_squared_per_bit * sample_size * unshared_information
            return ChiSquared(np.maximum(degrees, 0), noncentralities)

        def subtract_optimum(values: FloatArray) -> FloatArray:
            return np.array([(values[rival] - values[optimum]).sum() for rival in rivals])

        gain = create_variables(gained_sets, [self._bound_gain(optimum, rival) for rival in rivals])
        loss = create_variables(lost_sets, [self._bound_gain(rival, optimum) for rival in rivals])
        # The chi-squared variables give only the shape. The mean of the margin is exact.
        margins = subtract_optimum(expectations.data_bits + expectations.model_bits) / data_weight
        mean_gain = gain.compute_cumulant(1) - loss.compute_cumulant(1)
        thresholds = mean_gain + chi_squared_per_bit * margins
        probabilities = compute_win_probability(gain, loss, thresholds).clip(*_PROBABILITY_RANGE)
        bias = compute_selection_bias(gain, loss, thresholds) / (chi_squared_per_bit * sample_size)
        return _Contests(
            changes=[gained | lost for gained, lost in zip(gained_sets, lost_sets, strict=True)],
            win_probabilities=probabilities,
            extra_kl_bits=subtract_optimum(expectations.cross_entropies) + bias / probabilities,
        )

    def _bound_gain(self, indices: IntArray, other_indices: IntArray) -> float:
        """Bound the information, in bits a row, that one DAG lacks and the other has.

        Two DAGs may hold the same information in different interactions, as when one variable
        nearly determines another. That part adds no noise to their contest.
        """
        table = self._table
        union_gain = 0.0
        for child in np.flatnonzero(indices != other_indices).tolist():
            union_mask = table.keys[indices[child]][1] | table.keys[other_indices[child]][1]
            union_index = table.index_by_key.get((child, union_mask))
            union_entropy = 0.0 if union_index is None else table.entropies[union_index]
            union_gain += table.entropies[indices[child]] - union_entropy
        structure_error = table.entropies[indices].sum() - self._entropy
        return max(min(union_gain, structure_error), 0.0)

    def _collect_interactions(self, indices: IntArray) -> frozenset[int]:
        return frozenset().union(*map(self._table.get_interactions, indices.tolist()))


def _compute_selection_term(contests: _Contests) -> float:
    """Sum the extra error of the distinct rivals. Those that change one interaction compete."""
    index_by_change = {change: index for index, change in enumerate(contests.changes)}
    if not index_by_change:
        return 0.0
    indices = list(index_by_change.values())
    conflicts = np.array(
        [[not change.isdisjoint(other) for other in index_by_change] for change in index_by_change]
    )
    probabilities = contests.win_probabilities[indices]
    odds = probabilities / (1 - probabilities)
    return float(odds / (1 + conflicts @ odds) @ contests.extra_kl_bits[indices])
