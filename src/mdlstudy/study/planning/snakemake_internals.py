"""Every use of a part of Snakemake that its manual does not describe.

tests/workflow/test_snakemake_internals.py fails if one of these parts changes.
"""

import subprocess
from collections.abc import Callable
from typing import Any

from snakemake.settings.types import DeploymentMethod


def is_main_process(workflow: Any) -> bool:
    """Test whether this process plans the run. A cluster job only reads the Snakefile again."""
    return bool(workflow.is_main_process)


def is_conda_enabled(workflow: Any) -> bool:
    """Test whether jobs run in a conda environment. A Snakefile has no public way to ask."""
    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def has_rule(workflow: Any, name: str) -> bool:
    """Test whether a rule has `name`. A lookup in `rules` raises an error that lists every rule."""
    return bool(workflow.is_rule(name))


def add_event_handler(workflow: Any, event: str, handler: Callable[[], None]) -> None:
    """Call `handler` on an `event` such as "onstart", before any handler that the user declares.

    Snakemake keeps one handler for each event, so the user's would otherwise replace it.
    """
    set_handler = getattr(workflow, event)

    def set_user_handler(user_handler: Callable[[str], None]) -> None:
        def call_both_handlers(log_path: str) -> None:
            handler()
            user_handler(log_path)

        set_handler(call_both_handlers)

    setattr(workflow, event, set_user_handler)
    set_user_handler(lambda log_path: None)


def remove_default_rate_limit(workflow: Any) -> None:
    """Remove the default of 100 jobs a second, which is never reached and which no flag removes.

    Under any limit, each job leaves Snakemake 9.27 a timer that renews itself. Over 500 jobs,
    those raise its CPU time from 3.6 s to 9.7 s.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs == 100 and limiter.timespan == 1:
        workflow.scheduler.job_rate_limiter = None


def is_slurm_executor(workflow: Any) -> bool:
    """Test whether the run that has started submits its jobs to SLURM."""
    return type(workflow.scheduler._executor).__module__ == "snakemake_executor_plugin_slurm"


def patch_slurm_cancellation(workflow: Any, stop_submissions: Callable[[], None]) -> None:
    """Make Ctrl-C call `stop_submissions`, and then cancel every job of the run.

    Version 2.8 of the SLURM executor cancels the jobs that it knows, and then submits all that
    wait for one of its threads.
    """
    executor = workflow.scheduler._executor
    cancel_and_shut_down = executor.cancel

    def cancel() -> None:
        executor.report_job_error = lambda *args, **kwargs: None  # these are not failures
        stop_submissions()
        if thread_pool := getattr(executor, "_job_submission_executor", None):  # not in 2.5
            thread_pool.shutdown(cancel_futures=True)
        # The daemon thread that polls SLURM sleeps for up to three minutes.
        executor.wait_thread.join = lambda: None
        try:
            cancel_and_shut_down()
        finally:  # the executor's list lacks the jobs that the thread is polling
            subprocess.run(["scancel", f"--name={executor.run_uuid}"], check=False)

    executor.cancel = cancel
