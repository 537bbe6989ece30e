"""The paths of the workflow's own state, relative to the run directory."""

from pathlib import Path

STATE_DIRECTORY = Path(".snakemake/mdlstudy")

RECORD_DIRECTORY = STATE_DIRECTORY / "records"  # what each job loaded
CHECKSUM_DIRECTORY = STATE_DIRECTORY / "checksums"  # the digest of each output
SOURCE_COPY_DIRECTORY = STATE_DIRECTORY / "sources"  # Python files, named by their digests
INITIAL_DIGESTS_PATH = STATE_DIRECTORY / "at_start.json"  # of the code when this run began
LOCK_PATH = STATE_DIRECTORY / "lock"
ORIGIN_PATH = STATE_DIRECTORY / "origin"
