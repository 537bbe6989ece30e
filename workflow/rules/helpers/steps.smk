# How a rule runs its step, which is a module of mdlstudy.study.steps.

from mdlstudy.study.execution import sbatch_wrapper
from mdlstudy.study.execution.arguments import format_flag, format_settings
from mdlstudy.study.execution.run_directory import begin_run, end_run, ensure_origin_file
from mdlstudy.study.planning.code_hash import compute_code_hash
from mdlstudy.study.planning.environment import (
    format_library_versions,
    format_python_command,
    write_conda_environment,
)
from mdlstudy.study.planning.jobs import list_user_scripts

ORIGIN_FILE = ensure_origin_file()
CONDA_ENVIRONMENT = write_conda_environment()
USES_CONDA = snakemake_internals.is_conda_enabled(workflow)
PYTHON_COMMAND = format_python_command(use_conda=USES_CONDA)


def format_step_command(step_name, *, pipe_paths=False):
    """Format the `shell:` command of a rule whose params come from `create_step_params`.

    With `pipe_paths`, the paths go through standard input, as there may be too many for arguments.
    """
    program = f"{{params.python}} -m mdlstudy.study.steps.{step_name}"
    options = "{params.settings:q} --code-hash {params.code_hash:q} >{log:q} 2>&1"
    if pipe_paths:
        return f"printf '%s\\n' {{params.paths:q}} | {program} @/dev/stdin {options}"
    return f"{program} {{params.paths:q}} {options}"


def create_step_params(job_prefix, settings={}):
    """Create the `params:` of a rule that runs a step.

    The step's `main` receives each named input and output, and each of `settings`, which is a
    mapping or a function of the wildcards. `job_prefix` and the wildcards name the job's record.
    """

    # Snakemake reruns a job when a param changes, unless the param's function takes `input`,
    # `output` or `threads`. So a move of the run directory, which changes this, reruns nothing.
    def get_python_command(wildcards, threads):
        return PYTHON_COMMAND

    def format_path_arguments(wildcards, input, output):
        named_paths = [*input.items(), *output.items()]
        return list(flatten([format_flag(name), paths] for name, paths in named_paths))

    # The settings are a single param, since Snakemake compares a job's params as a set: it would
    # not notice that two numbers are swapped.
    def format_setting_arguments(wildcards):
        return format_settings(settings(wildcards) if callable(settings) else settings)

    def get_code_hash(wildcards):
        # Conda's libraries are not visible from here, and Snakemake tracks that environment itself.
        return compute_code_hash("/".join([job_prefix, *wildcards]), check_libraries=not USES_CONDA)

    return dict(
        python=get_python_command,
        paths=format_path_arguments,
        settings=format_setting_arguments,
        code_hash=get_code_hash,
    )


def scale_with_attempt(estimate):
    """Create a resource that doubles at each retry, from a number or a function of wildcards."""

    def compute_resource(wildcards, attempt):
        initial_value = estimate(wildcards) if callable(estimate) else estimate
        return int(initial_value + 1) * 2 ** (attempt - 1)

    return compute_resource


def prepare_run():
    """Lock the run directory and set up the scheduler, before the first job starts."""
    with exit_on_input_error():
        begin_run(flatten(map(list_user_scripts, REQUIRED_STUDIES.values())))
    snakemake_internals.remove_default_rate_limit(workflow)
    sbatch_wrapper.install_sbatch_wrapper(format_python_command(use_conda=False))
    if snakemake_internals.is_slurm_executor(workflow):
        sbatch_wrapper.start_rejection_reporter()
        snakemake_internals.patch_slurm_cancellation(workflow, sbatch_wrapper.stop_submissions)
