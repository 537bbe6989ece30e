"""The DAGs of an average: samples from the posterior, and DAGs for random variable orders.

Where a network generated the data, the posterior predicts best. Real tables come from no network,
so with many rows it concentrates on one poor fit, and networks from random orders, whose errors
differ, do better together. Leave-one-out prediction decides the weight of each kind.
"""

from functools import cache
from math import ceil, comb
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.progress import checkpoint, scale_progress
from mdlstudy.criteria.builtin.adaptive import Adaptive, get_parent_set_bits
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.posterior.exact import ExactPosterior, is_exact_posterior_affordable
from mdlstudy.posterior.order_mcmc import OrderMcmc
from mdlstudy.posterior.parent_sets import CandidateParentSets
from mdlstudy.search.local.iterated_search import run_local_search

_PILOT_ORDER_COUNT = 4  # random orders that show whether more are worth their cost
_MIN_PILOT_WEIGHT = 0.1  # in the average, which they must earn for that
_RANDOM_ORDER_WORK = 1e11  # the budget for all random orders, in rows counted
_MIN_PARENT_SET_PROBABILITY = 0.3  # for a random order's parent set to be expanded
# Rows counted to score every pair. Above this, the chains start from plain hill climbing.
_MAX_PERTURBED_START_WORK = 2e7
_START_PERTURBATION_COUNT = 2
_DAGS_PER_ORDER = 4  # of the chains
_MAX_PREDICTED_ROWS = 5000
_WEIGHT_STEP_COUNT = 20  # the weight of the random orders is a multiple of 1/20


class WeightedDag(NamedTuple):
    """A DAG with its weight in an average."""

    dag: Dag
    weight: float


class _OrderSample(NamedTuple):
    dag: Dag
    scored_family_count: int


def sample_weighted_dags(
    scorer: Scorer, constraints: Constraints, draw_count: int, rng: Generator
) -> list[WeightedDag]:
    """Sample at most `draw_count` DAGs of each kind, with weights that sum to one."""
    with scale_progress(0, 0.4):
        posterior_dags = _sample_from_posterior(scorer, constraints, draw_count, rng)
    order_rngs = rng.spawn(draw_count)
    predictor = _LeaveOneOutPredictor(scorer.dataset, rng)

    def sample_orders(rngs: list[Generator]) -> list[_OrderSample]:
        return scorer.parallel_map(
            lambda thread_scorer, rng: _sample_for_random_order(thread_scorer, constraints, rng),
            rngs,
        )

    with scale_progress(0.4, 0.5):
        order_samples = sample_orders(order_rngs[:_PILOT_ORDER_COUNT])
    posterior_log_probs = predictor.compute_log_probs(posterior_dags)
    pilot_log_probs = predictor.compute_log_probs([sample.dag for sample in order_samples])
    if _optimize_mixing_weight(posterior_log_probs, pilot_log_probs) < _MIN_PILOT_WEIGHT:
        return _distribute_weight(posterior_dags, 1)

    pilot_work = scorer.work_per_family * sum(
        sample.scored_family_count for sample in order_samples
    )
    affordable_count = int(_RANDOM_ORDER_WORK * len(order_samples) / (pilot_work + 1))
    order_count = min(draw_count // 2, affordable_count)
    with scale_progress(0.5, 1):
        order_samples += sample_orders(order_rngs[_PILOT_ORDER_COUNT:order_count])
    order_dags = [sample.dag for sample in order_samples]
    order_log_probs = predictor.compute_log_probs(order_dags)
    order_weight = _optimize_mixing_weight(posterior_log_probs, order_log_probs)
    return [
        *_distribute_weight(posterior_dags, 1 - order_weight),
        *_distribute_weight(order_dags, order_weight),
    ]


def _distribute_weight(dags: list[Dag], total_weight: float) -> list[WeightedDag]:
    if not total_weight:
        return []
    return [WeightedDag(dag, total_weight / len(dags)) for dag in dags]


def _sample_from_posterior(
    scorer: Scorer, constraints: Constraints, draw_count: int, rng: Generator
) -> list[Dag]:
    if is_exact_posterior_affordable(scorer, constraints):
        posterior = ExactPosterior(scorer, constraints)
        if isinstance(scorer.criterion, Adaptive):
            return _sample_under_both_priors(posterior, constraints, draw_count, rng)
        return posterior.sample_dags(draw_count, rng)
    pair_work = scorer.dataset.variable_count**2 * scorer.work_per_family
    perturbation_count = _START_PERTURBATION_COUNT if pair_work < _MAX_PERTURBED_START_WORK else 0
    with scale_progress(0, 0.3):
        initial_dag = run_local_search(
            scorer, constraints, rng, perturbation_count=perturbation_count
        )
    with scale_progress(0.3, 0.8):
        mcmc = OrderMcmc(scorer, constraints, initial_dag, rng)
    with scale_progress(0.8, 1):
        orders = mcmc.sample_orders(ceil(draw_count / _DAGS_PER_ORDER))
        return mcmc.parent_sets.sample_dags(orders, _DAGS_PER_ORDER, rng)[:draw_count]


def _sample_under_both_priors(
    sparse_posterior: ExactPosterior, constraints: Constraints, draw_count: int, rng: Generator
) -> list[Dag]:
    """Sample under the criterion's sparse prior over parent sets, and under a uniform one.

    A few variables may be densely connected, so the data decide how many draws each prior gets.
    """
    variable_count = constraints.variable_count
    prior_bits = get_parent_set_bits(variable_count)
    uniform_posterior = sparse_posterior.reweight(-prior_bits)
    # [n, k]: the allowed sets of k parents among n predecessors
    set_counts = np.array(
        [[comb(n, k) for k in range(variable_count)] for n in range(variable_count)]
    )
    set_counts[:, constraints.parent_limit + 1 :] = 0
    log_normalizer_ratio = np.log2((set_counts * 2**-prior_bits).sum(1) / set_counts.sum(1)).sum()
    log_weight_ratio = uniform_posterior.log_total_weight - sparse_posterior.log_total_weight
    log_odds = log_weight_ratio + log_normalizer_ratio
    uniform_draw_count = round(draw_count * 2 ** -np.logaddexp2(0, -log_odds))
    uniform_dags = uniform_posterior.sample_dags(uniform_draw_count, rng)
    return uniform_dags + sparse_posterior.sample_dags(draw_count - uniform_draw_count, rng)


def _sample_for_random_order(
    scorer: Scorer, constraints: Constraints, rng: Generator
) -> _OrderSample:
    order = sample_topological_order(constraints.required, rng)
    parent_sets = CandidateParentSets(scorer, constraints.restrict_to_order(order))
    orders = [np.array(order)]
    parent_sets.expand(
        orders, _MIN_PARENT_SET_PROBABILITY, max_scored_count=np.inf, include_swaps=False
    )
    (dag,) = parent_sets.sample_dags(orders, 1, rng)
    return _OrderSample(dag, parent_sets.scored_count)


def sample_topological_order(dag: Dag, rng: Generator) -> list[int]:
    """Shuffle the variables, and defer each one until after its parents in `dag`."""
    pending = rng.permutation(dag.variable_count).tolist()
    parents = dag.parents
    order = []
    ordered_variables: set[int] = set()
    while pending:
        variable = next(child for child in pending if ordered_variables.issuperset(parents[child]))
        pending.remove(variable)
        order.append(variable)
        ordered_variables.add(variable)
    return order


def _optimize_mixing_weight(first_log_probs: FloatArray, second_log_probs: FloatArray) -> float:
    """Find the weight of the second model at which a mixture of two predicts the rows best."""
    weights = np.arange(_WEIGHT_STEP_COUNT + 1)[:, None] / _WEIGHT_STEP_COUNT
    likelihood_ratios = np.exp2((second_log_probs - first_log_probs).clip(-500, 500))
    log_likelihoods = np.log(1 - weights + weights * likelihood_ratios).sum(axis=1)
    return float(weights[log_likelihoods.round(9).argmax(), 0])


class _LeaveOneOutPredictor:
    """A sample of the observations, each predicted by the KT tables of all the others."""

    def __init__(self, dataset: Dataset, rng: Generator) -> None:
        observations = np.arange(min(dataset.size, _MAX_PREDICTED_ROWS))
        if dataset.size > _MAX_PREDICTED_ROWS:
            observations = np.sort(rng.choice(dataset.size, _MAX_PREDICTED_ROWS, replace=False))
        rows = observations
        if dataset.weights is not None:
            rows = dataset.weights.cumsum().searchsorted(observations, "right")
        # A sampling weight belongs to one observation, so all of it is left out.
        self._own_weights = dataset.effective_weights[rows] if dataset.has_sampling_weights else 1
        self._dataset = dataset
        self._codes = dataset.codes.take(rows, axis=1)
        self._get_family_log_probs = cache(self._compute_family_log_probs)

    def compute_log_probs(self, dags: list[Dag]) -> FloatArray:
        """Compute each observation's log₂ probability under the unweighted average of `dags`."""
        log_probs = np.zeros((len(dags), self._codes.shape[1]))
        for dag_log_probs, dag in zip(log_probs, dags, strict=True):
            for child, parents in enumerate(dag.parents):
                dag_log_probs += self._get_family_log_probs(child, parents)
            checkpoint(0.0)
        max_log_probs = log_probs.max(axis=0)
        return max_log_probs + np.log2(np.exp2(log_probs - max_log_probs).mean(axis=0))

    def _compute_family_log_probs(self, child: int, parents: tuple[int, ...]) -> FloatArray:
        arities = self._dataset.arities
        counts = self._dataset.counts(child, parents).reshape(-1, arities[child])
        configurations = compute_configurations(self._codes, arities, parents)
        numerators = counts[configurations, self._codes[child]] - self._own_weights + 0.5
        denominators = counts.sum(axis=1)[configurations] - self._own_weights + arities[child] / 2
        return np.log2(numerators / denominators).astype(np.float32)
