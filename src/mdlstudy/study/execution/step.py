"""The entry point of every step. It installs a step's outputs only if all are complete."""

import gc
import glob
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

from mdlstudy._runtime.atomic import PARTIAL_PREFIX, write_atomically
from mdlstudy._runtime.errors import InputError
from mdlstudy.study.config.messages import format_input_error
from mdlstudy.study.execution.arguments import StepArguments, parse_step_arguments
from mdlstudy.study.execution.checksums import save_checksum, verify_checksum
from mdlstudy.study.execution.recorder import RECORDER


def run_step(main: Callable[..., None], *, reads_user_files: bool = False) -> None:
    """Call `main` with the arguments of the command line, and record what it loads.

    If it `reads_user_files`, then every data file that it opens is recorded along with its code.
    """
    arguments = parse_step_arguments(main)
    input_paths = _list_paths(arguments.inputs)
    try:
        for input_path in input_paths:
            verify_checksum(input_path)
        if reads_user_files:
            _prepare_for_user_files(input_paths)
        _call_with_temporary_outputs(main, arguments)
    except InputError as error:
        sys.exit(format_input_error(error))
    except OSError as error:
        output_names = ", ".join(map(str, _list_paths(arguments.outputs)))
        sys.exit(f"Error while making {output_names}: {error}")
    gc.freeze()  # no remaining object needs to be collected before the process exits


def _prepare_for_user_files(input_paths: list[Path]) -> None:
    # These import `logging`, which would add a fifth to the shortest steps.
    from mdlstudy._runtime.jit.cache import get_cache_directory
    from mdlstudy.study.execution.diagnostics import log_options_as_config_keys

    log_options_as_config_keys()
    RECORDER.watch_data_files(ignored_paths=[*input_paths, get_cache_directory()])


def _call_with_temporary_outputs(main: Callable[..., None], arguments: StepArguments) -> None:
    with ExitStack() as stack:
        temporary_paths = {}
        for output_path in _list_paths(arguments.outputs):
            _delete_partial_files(output_path)
            temporary_paths[output_path] = stack.enter_context(write_atomically(output_path))
        temporary_outputs = {
            name: _substitute_paths(value, temporary_paths)
            for name, value in arguments.outputs.items()
        }

        main(**arguments.inputs, **temporary_outputs, **arguments.settings)

        output_sizes = {
            str(output_path): temporary_path.stat().st_size
            for output_path, temporary_path in temporary_paths.items()
        }
        RECORDER.save(arguments.code_hash, output_sizes)
        for output_path, temporary_path in temporary_paths.items():
            save_checksum(output_path, temporary_path)


def _list_paths(path_arguments: Mapping[str, Path | list[Path]]) -> list[Path]:
    paths: list[Path] = []
    for value in path_arguments.values():
        paths += value if isinstance(value, list) else [value]
    return paths


def _substitute_paths(
    value: Path | list[Path], substitutes: Mapping[Path, Path]
) -> Path | list[Path]:
    if isinstance(value, list):
        return [substitutes[path] for path in value]
    return substitutes[value]


def _delete_partial_files(output_path: Path) -> None:
    """Delete the temporary files of `output_path` that a killed job left."""
    pattern = f"{PARTIAL_PREFIX}????????-{glob.escape(output_path.name)}"
    for partial_path in output_path.parent.glob(pattern):
        partial_path.unlink(missing_ok=True)
