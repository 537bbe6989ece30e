"""The step that concatenates the parts of a table, without loading any into memory."""

import gzip
import shutil
from pathlib import Path

from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step

_BUFFER_BYTES = 1 << 20


def main(part_paths: list[Path], table_path: OutputPath) -> None:
    """Concatenate `part_paths`. Batches vary fastest, so their size cannot reorder the rows."""
    with table_path.open("wb") as table_file:
        for index, part_path in enumerate(part_paths):
            with gzip.GzipFile(part_path) as part_file:
                header = part_file.readline()
                if index == 0:
                    table_file.write(header)
                shutil.copyfileobj(part_file, table_file, _BUFFER_BYTES)


if __name__ == "__main__":
    run_step(main)
