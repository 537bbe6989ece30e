"""The name that the Snakefile of a run directory imports, to include the installed workflow."""

from mdlstudy._runtime.installation import PROJECT_DIRECTORY

PROJECT = PROJECT_DIRECTORY
