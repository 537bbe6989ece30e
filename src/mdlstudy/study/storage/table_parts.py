"""The part of a table that one job writes, as compressed CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from mdlstudy.study.storage.compression import open_gzip_writer


def write_table_part(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write `header` and `rows` to `path`."""
    with open_gzip_writer(path) as stream, io.TextIOWrapper(stream, "utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def format_bits(bits: float | None) -> str:
    """Format `bits` with more decimals than matter, and too few to show rounding error."""
    return "" if bits is None else f"{bits:.10f}"
