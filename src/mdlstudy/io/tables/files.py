"""Reading a table file of any supported format."""

import codecs
import gzip
import io
import re
import sys
import zlib
from math import inf
from pathlib import Path
from typing import BinaryIO

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.messages import Option
from mdlstudy.io.tables.delimited_reader import parse_delimited_text
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Table

STANDARD_INPUT = "-"

_GZIP_SIGNATURE = b"\x1f\x8b"
_PARQUET_SIGNATURE = b"PAR1"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_ARFF_SIGNATURE = re.compile(rb"(?i)(?:\s++|%[^\r\n]*+)*+@relation\s")
_CANDIDATE_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # in order of preference
_READ_BUFFER_BYTES = 1 << 20


def read_table_file(path: Path, options: TableOptions) -> Table:
    """Read the file at `path`. Its content determines the format, since suffixes are often wrong.

    The readers of the less common formats are imported on demand, to keep start-up fast.
    """
    content = _read_content(path)
    if not content:
        raise InputError("the file is empty")
    if content.startswith(_WORKBOOK_SIGNATURES):
        from mdlstudy.io.tables.workbook_reader import parse_workbook

        return parse_workbook(content, options)
    if content.startswith(_PARQUET_SIGNATURE) and b"\0" in content[:100]:
        from mdlstudy.io.tables.parquet_reader import parse_parquet

        return parse_parquet(content, options)
    original_content = content if options.get("keep_all_rows") else None
    requested_encoding = options.get("encoding")
    encoding = requested_encoding or _detect_encoding(content)
    if requested_encoding or encoding != "utf-8":
        content = _convert_to_utf8(content, encoding)
    content = content.removeprefix(codecs.BOM_UTF8)
    if not content.endswith(b"\n"):
        content += b"\n"
    if _ARFF_SIGNATURE.match(content):
        from mdlstudy.io.tables.arff_reader import parse_arff

        return parse_arff(content, encoding, options)
    return parse_delimited_text(content, encoding, options, original_content)


def _detect_encoding(content: bytes) -> str:
    """Return the first candidate that decodes `content`. A wider search misreads short files."""
    if content.isascii():
        return "utf-8"
    from charset_normalizer import from_bytes

    matches = from_bytes(
        content, cp_isolation=_CANDIDATE_ENCODINGS, threshold=inf, preemptive_behaviour=False
    )
    encodings = [encoding for match in matches for encoding in match.could_be_from_charset]
    if not encodings:
        raise InputError(t"this is not text in UTF-8, UTF-16 or cp1252: pass {Option('encoding')}")
    return codecs.lookup(min(encodings, key=_CANDIDATE_ENCODINGS.index)).name


def _convert_to_utf8(content: bytes, encoding: str) -> bytes:
    try:
        return content.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"cannot be read as {encoding}: {error}") from None


def _read_content(path: Path) -> bytes:
    """Read the file at `path`, or standard input, and decompress it if it is gzip."""
    if str(path) == STANDARD_INPUT:
        content = _read_within_limit(sys.stdin.buffer)
    else:
        byte_count = path.stat().st_size
        _check_file_size(byte_count)
        with path.open("rb") as file:
            content = file.read() if byte_count else _read_within_limit(file)
    if not content.startswith(_GZIP_SIGNATURE):
        return content
    try:
        return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged ({error})") from None


def _read_within_limit(stream: BinaryIO | gzip.GzipFile) -> bytes:
    """Read a `stream` whose size is not known in advance, such as a pipe or a compressed file."""
    buffer = io.BytesIO()
    while chunk := stream.read(_READ_BUFFER_BYTES):
        buffer.write(chunk)
        _check_file_size(buffer.tell())
    return buffer.getvalue()


def _check_file_size(byte_count: int) -> None:
    if byte_count > limits.MAX_FILE_BYTES:
        raise LimitError(f"the file is past the limit of {limits.MAX_FILE_BYTES // 10**9} GB")
