"""The files of a new run directory, which uses the installed workflow."""

from pathlib import Path

from mdlstudy._runtime.installation import PROJECT_DIRECTORY
from mdlstudy._runtime.user_files import write_user_file

# Above the first section heading, the project's config has its manual and the paper's studies.
_SECTION_HEADING = "\n  # ----"

_SNAKEFILE = '''"""Studies of config.yaml, run by the workflow that is installed with mdlstudy."""

from mdlstudy.study.recipes import PROJECT


configfile: "config.yaml"


include: PROJECT / "workflow/study.smk"


rule all:
    default_target: True
    input:
        EVERYTHING,
'''

_EXAMPLE_STUDY = """
  # A study of your own: remove the # signs, then run `snakemake mine`.
  # mine:
  #   truths: {networks: [asia, sachs]}  # standard networks need mdlstudy's extra `data`
  #   sample_sizes: [100, 1000]
  #   replicates: 5
  #   candidates: all
  #   criteria: [mdl, bic, k2]
"""


def write_run_directory(run_directory: Path) -> dict[Path, bool]:
    """Write each file that `run_directory` lacks. Map every path to whether it was written."""
    was_written = {}
    for relative_path, text in _get_file_contents().items():
        path = run_directory / relative_path
        was_written[path] = not path.exists(follow_symlinks=False)
        if was_written[path]:
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_user_file(path, overwrite=False) as temporary_path:
                temporary_path.write_text(text, "utf-8")
    return was_written


def _get_file_contents() -> dict[Path, str]:
    project_config = (PROJECT_DIRECTORY / "config.yaml").read_text("utf-8")
    contents = {
        Path("Snakefile"): _SNAKEFILE,
        Path("config.yaml"): project_config.partition(_SECTION_HEADING)[0] + _EXAMPLE_STUDY,
    }
    for profile_path in sorted(PROJECT_DIRECTORY.glob("profiles/*/config.yaml")):
        contents[profile_path.relative_to(PROJECT_DIRECTORY)] = profile_path.read_text("utf-8")
    return contents
