"""Order MCMC, with several Markov chains and an estimate of their error."""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.progress import checkpoint, scale_progress
from mdlstudy._runtime.threads import parallel_map
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.posterior.block_gibbs import compute_affinities, sample_blocks
from mdlstudy.posterior.gibbs import ChainState, run_gibbs_sweeps
from mdlstudy.posterior.order_weights import add_edge_probabilities
from mdlstudy.posterior.parent_sets import CandidateParentSets

_CHAIN_COUNT = 4
_SCORING_BUDGET_ROWS = 2e9  # counted over all families
_SMALL_FAMILY_BUDGET_ROWS = 4e7  # of that, for scoring all families with few parents
_CHAIN_BUDGET_STEPS = 4e7  # parents read by each chain
_MIN_SWEEP_COUNT = 16
_MAX_SWEEP_COUNT = 128
_MIN_EXPANDED_PROBABILITY = 0.02  # of a family whose neighbors are added; lower below 32 variables
_MAX_TRUNCATION_ERROR = 0.05  # above which the burn-in continues


class _Stage(NamedTuple):
    """A stage of the burn-in, which expands the parent sets and then runs the chains."""

    budget_fraction: float  # of the scored families, up to and including this stage
    inverse_temperature_range: tuple[float, float] = (1.0, 1.0)  # of the heated chains


_COOLING_STAGES = (_Stage(0.4, (0.03, 0.15)), _Stage(0.6, (0.15, 1.0)), _Stage(0.8))
_MAX_REFINING_STAGE_COUNT = 3
# These stages divide a budget of their own, or an exhausted budget would look like convergence.
_REFINING_BUDGET_FRACTIONS = (0.9, 1.1)  # of the first and the last


class _ChainRun(NamedTuple):
    """The output of one chain over some sweeps."""

    orders: list[IntArray]  # evenly spaced
    half_sums: FloatArray  # each family's summed probability, in each half of the sweeps
    mean_log_weight: float  # of its orders


class OrderMcmc:
    """A sampler of variable orders. The constructor runs the burn-in, which grows `parent_sets`.

    Every chain starts from `initial_dag`, and all but the first are heated so that they leave it.
    `effort` multiplies the number of scored families, of sweeps and of the stages that may be run.
    """

    def __init__(
        self,
        scorer: Scorer,
        constraints: Constraints,
        initial_dag: Dag,
        rng: Generator,
        effort: float = 1.0,
    ) -> None:
        variable_count = initial_dag.variable_count
        self.parent_sets = CandidateParentSets(scorer, constraints, initial_dag)
        self._variable_count = variable_count
        self._effort = effort
        affordable_count = _SCORING_BUDGET_ROWS / scorer.work_per_family
        self._max_scored_count = effort * max(affordable_count, 4 * variable_count**2)
        small_family_count = effort * _SMALL_FAMILY_BUDGET_ROWS / scorer.work_per_family
        self.parent_sets.add_small_families(small_family_count)
        *self._rngs, self._reversal_rng = rng.spawn(_CHAIN_COUNT + 1)
        initial_order = np.array(initial_dag.sort_topologically())
        self._orders = [initial_order.copy() for _ in range(_CHAIN_COUNT)]
        self._visited_orders = [initial_order]
        initial_edges = np.zeros((1, variable_count, variable_count))
        for parent, child in initial_dag.edges:
            initial_edges[0, parent, child] = 1
        self._affinities = compute_affinities(initial_edges)
        self._restart_error = 0.0
        self._run_burn_in()

    def sample_orders(self, order_count: int) -> list[IntArray]:
        """Sample `order_count` orders, spread evenly over the chains and their sweeps."""
        orders_per_chain = ceil(order_count / _CHAIN_COUNT)
        sweep_count = max(self._compute_sweep_count(), orders_per_chain)
        runs = self._run_chains([np.ones(sweep_count)] * _CHAIN_COUNT, orders_per_chain)
        interleaved = [run.orders[index] for index in range(orders_per_chain) for run in runs]
        return interleaved[:order_count]

    def estimate_edge_probabilities(self) -> tuple[FloatArray, float]:
        """Estimate each edge's probability, by [parent, child], and a pair's largest error."""
        sweeps_per_half = self._compute_sweep_count() // 2
        runs = self._run_chains([np.ones(2 * sweeps_per_half)] * _CHAIN_COUNT, order_count=2)
        errors = np.hypot(
            self._compute_standard_errors(runs), self._compute_truncation_errors(runs)
        )
        probabilities = self._compute_edge_probabilities(_sum_family_probabilities(runs))
        return probabilities, max(float(errors.max()), self._restart_error)

    def _run_burn_in(self) -> None:
        """Cool the chains, and then add families until the latest ones change little."""
        for stage_index, stage in enumerate(_COOLING_STAGES):
            with scale_progress(0.2 * stage_index, 0.2 * (stage_index + 1)):
                runs = self._run_stage(stage)
        self._restart_stuck_chains(runs)
        stage_count = ceil(self._effort * _MAX_REFINING_STAGE_COUNT)
        budget_fractions = np.linspace(*_REFINING_BUDGET_FRACTIONS, stage_count)
        with scale_progress(0.6, 1):
            for stage_index, budget_fraction in enumerate(budget_fractions):
                with scale_progress(stage_index / stage_count, (stage_index + 1) / stage_count):
                    runs = self._run_stage(_Stage(budget_fraction))
                truncation_error = self._compute_truncation_errors(runs).max()
                if truncation_error <= _MAX_TRUNCATION_ERROR / self._effort:
                    break

    def _run_stage(self, stage: _Stage) -> list[_ChainRun]:
        """Add the families that matter in or near the visited orders, and run the chains."""
        min_probability = _MIN_EXPANDED_PROBABILITY * min(self._variable_count / 32, 1) ** 3
        max_scored_count = stage.budget_fraction * self._max_scored_count
        self.parent_sets.mark_established()
        self.parent_sets.expand(
            self._visited_orders, min_probability, max_scored_count, include_swaps=True
        )
        self.parent_sets.add_reversals(self._visited_orders, self._reversal_rng)
        sweep_count = self._compute_sweep_count() // 4
        heated_schedule = np.geomspace(*stage.inverse_temperature_range, sweep_count)
        schedules = [np.ones(sweep_count)] + [heated_schedule] * (_CHAIN_COUNT - 1)
        runs = self._run_chains(schedules, order_count=2)
        self._visited_orders = [order for run in runs for order in run.orders]
        chain_probabilities = [self._compute_edge_probabilities(run.half_sums[1]) for run in runs]
        self._affinities = compute_affinities(np.array(chain_probabilities))
        return runs

    def _restart_stuck_chains(self, runs: list[_ChainRun]) -> None:
        """Restart from the best chain any that is far below it, and so would only add error.

        If that is all the others, nothing confirms the best chain's mode. Their later agreement
        would hide this, so their disagreement now is a lower bound on the reported error.
        """
        log_weights = np.array([run.mean_log_weight for run in runs])
        min_log_weight = log_weights.max() - 4 - 2 * self._variable_count**0.5
        stuck_chains = np.flatnonzero(log_weights < min_log_weight)
        if len(stuck_chains) == _CHAIN_COUNT - 1:
            self._restart_error = float(self._compute_standard_errors(runs).max())
        for chain in stuck_chains:
            self._orders[chain] = self._orders[log_weights.argmax()].copy()

    def _compute_edge_probabilities(self, family_weights: FloatArray) -> FloatArray:
        """Compute each edge's probability, from `family_weights` normalized for each child."""
        index = self.parent_sets.index
        child_totals = np.bincount(index.children, family_weights)[index.children]
        family_probabilities = family_weights / np.where(child_totals, child_totals, 1)
        probabilities = np.zeros((self._variable_count, self._variable_count))
        add_edge_probabilities(index, family_probabilities, probabilities)
        return probabilities

    def _compute_standard_errors(self, runs: list[_ChainRun]) -> FloatArray:
        """Compute each adjacency's standard error, with each half of a chain as one batch."""
        batch_sums = [half_sum for run in runs for half_sum in run.half_sums]
        batch_count = len(batch_sums)
        means = np.zeros((self._variable_count, self._variable_count))
        mean_squares = np.zeros_like(means)
        for batch_sum in batch_sums:
            probabilities = self._compute_edge_probabilities(batch_sum)
            adjacency_probabilities = probabilities + probabilities.T
            means += adjacency_probabilities / batch_count
            mean_squares += adjacency_probabilities**2 / batch_count
        return np.sqrt((mean_squares - means**2).clip(min=0) / (batch_count - 1))

    def _compute_truncation_errors(self, runs: list[_ChainRun]) -> FloatArray:
        """Compute how far the last stage's new families move each adjacency's probability.

        That estimates the effect of the families that are still missing. All chains lack the same
        ones, so their disagreement cannot show it.
        """
        family_sums = _sum_family_probabilities(runs)
        shifts = self._compute_edge_probabilities(family_sums)
        shifts -= self._compute_edge_probabilities(family_sums * self.parent_sets.is_established)
        return np.abs(shifts + shifts.T).clip(max=1)

    def _compute_sweep_count(self) -> int:
        """Compute the sweeps that each chain can afford with the current `parent_sets`."""
        steps_per_sweep = 2 * len(self.parent_sets.index.parents) + 4 * self._variable_count**2
        affordable_count = _CHAIN_BUDGET_STEPS / (3 * steps_per_sweep)
        return int(self._effort * np.clip(affordable_count, _MIN_SWEEP_COUNT, _MAX_SWEEP_COUNT))

    def _run_chains(self, schedules: list[FloatArray], order_count: int) -> list[_ChainRun]:
        """Run each chain at its schedule of inverse temperatures, and keep `order_count` orders."""
        index = self.parent_sets.index

        def run_chain(chain: int) -> _ChainRun:
            state = ChainState.from_order(self._orders[chain])
            rng = self._rngs[chain]
            orders = []
            half_sums = np.zeros((2, len(index.bits)))
            mean_log_weight = 0.0
            for segment_index, segment in enumerate(np.array_split(schedules[chain], order_count)):
                blocks = sample_blocks(self._affinities, len(segment), rng)
                uniforms = rng.random((len(segment), 2, self._variable_count))
                half_sum = half_sums[2 * segment_index // order_count]
                log_weight = run_gibbs_sweeps(index, state, segment, blocks, uniforms, half_sum)
                mean_log_weight += log_weight / order_count
                orders.append(state.order.copy())
                checkpoint((segment_index + 1) / order_count)
            return _ChainRun(orders, half_sums, mean_log_weight)

        return parallel_map(run_chain, range(_CHAIN_COUNT))


def _sum_family_probabilities(runs: list[_ChainRun]) -> FloatArray:
    return np.array([run.half_sums.sum(axis=0) for run in runs]).sum(axis=0)
