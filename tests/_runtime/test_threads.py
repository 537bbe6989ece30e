"""The thread count changes how long a call takes, and nothing else."""

import os
import signal
import threading
import time

import pytest

import mdlstudy
from mdlstudy._runtime.progress import checkpoint, report_progress
from mdlstudy._runtime.threads import get_thread_count, parallel_map, use_threads
from mdlstudy.graph.families import enumerate_families
from mdlstudy.learners.registry import parse_criterion

from support.examples import create_random_network, create_scorer, sample_dataset


def run_until_cancelled(_):
    for _ in range(20_000):
        checkpoint(0.5)
        time.sleep(0.001)
    pytest.fail("the task was never cancelled")


@pytest.mark.parametrize("thread_count", [1, 2, 5])
def test_results_keep_the_order_of_the_items(thread_count):
    with use_threads(thread_count):
        assert parallel_map(lambda x: x * x, range(40)) == [x * x for x in range(40)]
        assert parallel_map(abs, []) == []


def test_tasks_run_concurrently_and_nested_maps_run_inline():
    barrier = threading.Barrier(3, timeout=20)

    def collect_thread_ids(_):
        barrier.wait()
        return {threading.get_ident(), *parallel_map(lambda _: threading.get_ident(), range(4))}

    with use_threads(3):
        ids_by_task = parallel_map(collect_thread_ids, range(3))
    assert [len(thread_ids) for thread_ids in ids_by_task] == [1, 1, 1]
    assert len(set.union(*ids_by_task)) == 3
    assert get_thread_count() == 1


def test_first_error_in_item_order_is_raised_and_later_tasks_are_cancelled():
    has_failed = threading.Event()

    def run_task(item):
        if item == 2:
            run_until_cancelled(item)
        if item == 0:
            has_failed.wait(20)
            time.sleep(0.02)
            checkpoint(0.5)
        has_failed.set()
        raise mdlstudy.InputError(f"item {item}")

    with use_threads(3), pytest.raises(mdlstudy.InputError, match="item 0"):
        parallel_map(run_task, range(3))


def test_progress_is_reported_on_the_calling_thread_and_can_abort_the_map():
    thread_ids = set()

    def record_progress(fraction):
        thread_ids.add(threading.get_ident())
        if fraction == 0.5:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), use_threads(3), report_progress(record_progress):
        parallel_map(run_until_cancelled, range(3))
    assert thread_ids == {threading.get_ident()}


@pytest.mark.usefixtures("default_sigint_handler")
def test_sigint_ends_every_thread():
    def run_task(item):
        if item == 2:
            os.kill(os.getpid(), signal.SIGINT)
        run_until_cancelled(item)

    initial_count = threading.active_count()
    with pytest.raises(KeyboardInterrupt), use_threads(3), report_progress(None):
        parallel_map(run_task, range(9))
    assert threading.active_count() == initial_count


@pytest.mark.usefixtures("default_sigint_handler")
@pytest.mark.parametrize("signal_count", [1, 3])
def test_caller_waits_for_its_workers_despite_sigint(signal_count):
    """Otherwise Python would shut down under a running compiler, and abort."""
    caller_id = threading.get_ident()
    barrier = threading.Barrier(2)
    has_finished = threading.Event()

    def run_task(_):
        barrier.wait()
        if threading.get_ident() != caller_id:
            for _ in range(signal_count):
                time.sleep(0.02)
                signal.pthread_kill(caller_id, signal.SIGINT)
            time.sleep(0.1)
            has_finished.set()

    with pytest.raises(KeyboardInterrupt), use_threads(2):
        parallel_map(run_task, range(2))
    assert has_finished.is_set()


@pytest.mark.parametrize("thread_count", [0, -1, 1.5, "2"])
def test_invalid_thread_count_is_rejected(thread_count):
    with pytest.raises(mdlstudy.InputError, match="`threads` must be"), use_threads(thread_count):
        pass


def test_default_thread_count_follows_omp_num_threads(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with use_threads(None):
        assert get_thread_count() == 1
    with use_threads(3), use_threads(None):
        assert get_thread_count() == 3


@pytest.mark.parametrize("criterion", ["bic", "fnml", "mdl_default"])
@pytest.mark.parametrize("use_lattice", [False, True])
def test_scores_do_not_depend_on_the_thread_count(criterion, use_lattice):
    dataset = sample_dataset(create_random_network((2, 3) * 6, 0, edge_count=20), 300)
    scorer = create_scorer(dataset, parse_criterion(criterion), use_lattice=use_lattice)
    families = enumerate_families(12, 3 if scorer.has_custom_counting else None)
    with use_threads(3):
        assert len(scorer.split_into_batches(len(families))) > 1
        parallel_scores = scorer.score_families(families)
    assert parallel_scores.tolist() == scorer.score_families(families).tolist()


@pytest.mark.parametrize(
    ("network", "row_count", "options"),
    [("hailfinder", 3000, {}), ("andes", 300, {"effort": 0.2}), ("alarm", 120_000, {"effort": 0})],
)
def test_learn_does_not_depend_on_the_thread_count(network, row_count, options):
    dataset = sample_dataset(mdlstudy.read_network(network), row_count)
    expected = mdlstudy.learn(dataset, criterion="bic", threads=1, **options)
    for thread_count in (2, 5):
        assert mdlstudy.learn(dataset, criterion="bic", threads=thread_count, **options) == expected


@pytest.mark.parametrize("column_count", [10, 24])
def test_compare_does_not_depend_on_the_thread_count(column_count):
    frame = mdlstudy.sample("alarm", rows=200).iloc[:, :column_count]
    options = {"criteria": ["chow_liu", "qnml", "bic", "mdl_default"], "folds": 6, "max_parents": 2}
    expected = mdlstudy.compare(frame, threads=1, **options)
    assert mdlstudy.compare(frame, threads=4, **options) == expected


def test_user_functions_run_on_the_calling_thread():
    thread_ids = set()
    frame = mdlstudy.sample("alarm", rows=200)

    def count_cells(family):
        thread_ids.add(threading.get_ident())
        return family.counts.size

    def learn_no_edges(_):
        thread_ids.add(threading.get_ident())
        return []

    mdlstudy.learn(frame, criterion=count_cells, threads=4)
    mdlstudy.compare(frame, criteria=[count_cells], effort=0, threads=4)
    mdlstudy.compare(frame, criteria=["bic"], learners=[learn_no_edges], effort=0, threads=4)
    assert thread_ids == {threading.get_ident()}
