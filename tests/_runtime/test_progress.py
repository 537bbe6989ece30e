"""Progress reports, and the checkpoints of every long kernel."""

from itertools import pairwise

import numpy as np
import pytest

import mdlstudy
from mdlstudy._runtime.progress import (
    checkpoint,
    report_progress,
    scale_progress,
    suppress_progress,
    transform_progress,
)
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families, enumerate_families
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.posterior.exact import ExactPosterior
from mdlstudy.posterior.order_mcmc import OrderMcmc
from mdlstudy.search.exact.subset_dp import find_min_cost_dag
from mdlstudy.search.local.hill_climbing import run_hill_climbing

from support.examples import create_dataset, create_scorer


def create_noise_scorer(criterion, variable_count, row_count, use_lattice=False):
    codes = np.random.default_rng(0).integers(2, size=(variable_count, row_count))
    dataset = create_dataset(codes, (2,) * variable_count)
    return create_scorer(dataset, parse_criterion(criterion), use_lattice=use_lattice)


def score_by_counting():
    create_noise_scorer("bic", 10, 20_000).score_families(enumerate_families(10))


def score_from_lattice():
    create_noise_scorer("bic", 13, 50, use_lattice=True).score_families(enumerate_families(13))


def score_trees():
    create_noise_scorer("mdl_tree", 6, 50).score_families(enumerate_families(6))


def score_rounded_rows():
    create_noise_scorer("mdl(round_rows=true)", 40, 20_000).score_dag(Dag.empty(40))


def run_subset_dp():
    find_min_cost_dag(Families.from_graph(Dag.empty(16)), np.ones(16))


def run_local_search():
    run_hill_climbing(create_noise_scorer("bic", 150, 500), Constraints.from_limits(150))


def sample_exact_posterior():
    scorer = create_noise_scorer("k2", 8, 50, use_lattice=True)
    ExactPosterior(scorer, Constraints.from_limits(8)).sample_dags(10_000, np.random.default_rng(0))


def run_order_mcmc():
    scorer = create_noise_scorer("adaptive", 20, 50)
    OrderMcmc(scorer, Constraints.from_limits(20), Dag.empty(20), np.random.default_rng(0))


class CheckpointReached(Exception):
    pass


@pytest.mark.parametrize(
    "run_computation",
    [
        score_by_counting,
        score_from_lattice,
        score_trees,
        score_rounded_rows,
        run_subset_dp,
        run_local_search,
        sample_exact_posterior,
        run_order_mcmc,
    ],
)
def test_long_kernel_stops_at_a_checkpoint(run_computation):
    def raise_error(_):
        raise CheckpointReached

    with pytest.raises(CheckpointReached), report_progress(print), transform_progress(raise_error):
        run_computation()


@pytest.mark.parametrize("options", [{"search": "exact", "max_parents": 3}, {"effort": 0}, {}])
def test_progress_increases_through_a_search(options):
    frame = mdlstudy.sample("alarm", rows=20_000)
    if "search" in options:
        frame = frame.iloc[:, :18]
    fractions = []
    mdlstudy.learn(frame, criterion="bic", progress=fractions.append, **options)
    assert len(fractions) > 5
    assert all(0 < earlier < later <= 1 for earlier, later in pairwise(fractions))


def test_scaled_blocks_map_progress_and_suppressed_blocks_report_none():
    fractions = []
    with report_progress(fractions.append):
        with suppress_progress():
            checkpoint(0.9)
        with scale_progress(0.5, 1), scale_progress(0, 0.5):
            checkpoint(0.5)
    assert fractions == [0.625]
