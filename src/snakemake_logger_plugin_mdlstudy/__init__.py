"""A Snakemake logger that prints a run's progress, the cause of any failure, and the result paths.

Snakemake finds a logger by the name of its package, and `logger: mdlstudy` in a profile selects it.
Every job is still listed in Snakemake's log file, and on the screen by `--dry-run`,
`--printshellcmds` and `--verbose`. Records are classified by event and level, never by their text.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from logging import WARNING, LogRecord
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

if TYPE_CHECKING:
    from rich.progress import Progress

_HEADER_EVENTS = (LogEvent.WORKFLOW_STARTED, LogEvent.RULEGRAPH)
_MAX_RESULT_PATHS = 4
_MAX_SECONDS_BETWEEN_LINES = 60
_MAX_COMMAND_LINE_LENGTH = 160


class LogHandler(LogHandlerBase):
    """The handler. Snakemake supplies its filter, for `--quiet`, and its default formatter."""

    writes_to_stream = True
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._lists_jobs = settings.dryrun or settings.printshellcmds or settings.verbose
        self._start_time = time.monotonic()
        self._last_line_time = self._start_time
        self._finished_count = 0
        self._job_count = 0  # of this run; 0 until it is planned
        self._started_jobs: dict[int, Any] = {}  # each JOB_INFO record, by job id
        self._running_rules: dict[int, str] = {}  # by job id
        self._progress_bar: Progress | None = None

    @property
    def _is_past_planning(self) -> bool:
        """Whether jobs may be running. `--quiet` filters out the event that would say so."""
        return bool(self._job_count or self.common_settings.quiet)

    def filter(self, record: LogRecord) -> bool:
        """Apply `--quiet`, except to a failure, or to the job counts of a dry run."""
        required_event = LogEvent.RUN_INFO if self.common_settings.dryrun else LogEvent.JOB_ERROR
        return getattr(record, "event", None) == required_event or bool(super().filter(record))

    def emit(self, record: LogRecord) -> None:
        try:
            self._print_text(self._process_record(record))
        except Exception:  # or the logging thread would end, and the run continue without output
            self.handleError(record)

    def close(self) -> None:
        """Print the outcome of the run."""
        if self._progress_bar:
            self._progress_bar.stop()
        if self._job_count:
            self._print_text(self._format_outcome())
        self._job_count = 0  # `logging` closes every handler again at exit
        super().close()

    def _process_record(self, record: Any) -> str:
        """Update the state from `record`, and return the text to print for it, if any."""
        event = getattr(record, "event", None)
        if event in _HEADER_EVENTS and not self.common_settings.verbose:
            return ""
        if self.common_settings.dryrun:
            return "\n" + self.format(record) if event == LogEvent.JOB_INFO else self.format(record)
        brief_text = self._handle_event(event, record)
        return self.format(record) if self._lists_jobs else brief_text

    def _handle_event(self, event: LogEvent | None, record: Any) -> str:
        match event:
            case LogEvent.RUN_INFO if "total" in getattr(record, "stats", ()):
                return self._start_run(record.stats["total"])
            case LogEvent.JOB_INFO:
                self._started_jobs[record.jobid] = record
                self._running_rules[record.jobid] = record.rule_name
                self._update_progress_bar()
                return record.rule_msg or ""
            case LogEvent.JOB_FINISHED:
                self._running_rules.pop(record.job_id, None)
                return ""
            case LogEvent.PROGRESS:
                return self._advance_progress(record.done, record.total)
            case LogEvent.JOB_ERROR:
                self._running_rules.pop(record.jobid, None)
                return self._format_failure(record)
            case LogEvent.ERROR if self._is_past_planning and _is_rule_exception(record):
                # It quotes the job's whole command, which may list thousands of files.
                return "\n".join(map(_shorten_line, self.format(record).splitlines()))
            case LogEvent.GROUP_INFO | LogEvent.JOB_STARTED | LogEvent.RESOURCES_INFO:
                return ""
        # While jobs run, Snakemake and its executors report each routine action at level INFO.
        is_from_snakefile = not record.pathname.endswith(".py")
        is_routine = record.levelno < WARNING and not is_from_snakefile
        return "" if is_routine and self._is_past_planning else self.format(record)

    def _start_run(self, job_count: int) -> str:
        self._job_count = job_count
        if sys.stderr.isatty() and not (self._lists_jobs or self._progress_bar):
            self._progress_bar = _start_progress_bar()
        return "Running 1 job." if job_count == 1 else f"Running {job_count} jobs."

    def _advance_progress(self, finished_count: int, job_count: int) -> str:
        """Update the bar. Without one, return a line for each tenth, and at least one a minute."""
        is_new_tenth = 10 * finished_count // job_count > 10 * self._finished_count // job_count
        is_overdue = time.monotonic() - self._last_line_time > _MAX_SECONDS_BETWEEN_LINES
        self._finished_count = finished_count
        self._job_count = job_count
        self._update_progress_bar()
        if self._progress_bar or finished_count == job_count or not (is_new_tenth or is_overdue):
            return ""
        self._last_line_time = time.monotonic()
        return f"{finished_count} of {job_count} jobs done, {self._get_elapsed_time()}"

    def _update_progress_bar(self) -> None:
        if self._progress_bar:
            self._progress_bar.update(
                self._progress_bar.task_ids[0],
                completed=self._finished_count,
                total=self._job_count,
                description=", ".join(dict.fromkeys(self._running_rules.values())),
                visible=True,
            )

    def _format_failure(self, record: Any) -> str:
        """Quote the job's log, which has the cause. Without one, use Snakemake's report."""
        log_text = _read_log(Path(record.log[0])) if record.log else ""
        if not log_text:
            return self.format(record)
        job_name = f"Rule {record.rule_name} failed"
        job = self._started_jobs.get(record.jobid)
        if job and job.wildcards:
            assignments = ", ".join(f"{name}={value}" for name, value in job.wildcards.items())
            job_name += f" ({assignments})"
        lines = [f"{job_name}. From {record.log[0]}:", log_text]
        if record.rule_msg:
            lines.append(record.rule_msg)
        lines += [f"See also {path}" for path in record.log[1:]]  # such as a scheduler's log
        return "\n".join(lines)

    def _format_outcome(self) -> str:
        if self._finished_count < self._job_count:
            return (
                f"Stopped with {self._finished_count} of {self._job_count} jobs done, which are "
                "kept. The full log is in .snakemake/log/"
            )
        outcome = f"Done in {self._get_elapsed_time()}."
        if result_paths := summarize_paths(_find_final_files(self._started_jobs.values())):
            outcome += f" Results: {', '.join(result_paths)}"
        return outcome

    def _get_elapsed_time(self) -> timedelta:
        return timedelta(seconds=round(time.monotonic() - self._start_time))

    def _print_text(self, text: str) -> None:
        if text:
            print(text, file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)


def summarize_paths(file_paths: Collection[str]) -> list[str]:
    """List a few files and directories that contain all of `file_paths`."""
    paths = set(map(Path, file_paths))
    max_depth = max((len(path.parts) for path in paths), default=0)
    for depth in range(max_depth - 1, 0, -1):
        if len(paths) <= _MAX_RESULT_PATHS:
            break
        paths_by_ancestor = defaultdict(list)
        for path in paths:
            paths_by_ancestor[Path(*path.parts[:depth])].append(path)
        paths = {
            ancestor if len(descendants) > 1 else descendants[0]
            for ancestor, descendants in paths_by_ancestor.items()
        }
    return sorted(f"{path}/" if path.is_dir() else str(path) for path in paths)


def _find_final_files(jobs: Collection[Any]) -> set[str]:
    """Find the outputs of the `jobs` that no other job depends on, and the inputs of targets."""
    input_paths = {path for job in jobs for path in job.input}
    final_paths: set[str] = set()
    for job in jobs:
        if not job.output:  # a target rule, such as `paper`
            final_paths.update(job.input)
        elif input_paths.isdisjoint(job.output):
            final_paths.update(job.output)
    return final_paths


def _is_rule_exception(record: LogRecord) -> bool:
    return getattr(record, "exception", None) == "RuleException"


def _read_log(log_path: Path) -> str:
    return log_path.read_text("utf-8", "replace").strip() if log_path.is_file() else ""


def _shorten_line(line: str) -> str:
    """Omit the middle of a long `line`. For a command, the end has its exit status."""
    if len(line) <= _MAX_COMMAND_LINE_LENGTH:
        return line
    kept_length = _MAX_COMMAND_LINE_LENGTH // 2
    return f"{line[:kept_length]} [...] {line[-kept_length:]}"


def _start_progress_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    progress_bar = progress.Progress(
        progress.BarColumn(),
        progress.TextColumn("{task.completed} of {task.total} jobs"),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True, soft_wrap=True),
        refresh_per_second=2,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    progress_bar.add_task("", visible=False)
    progress_bar.start()
    return progress_bar
