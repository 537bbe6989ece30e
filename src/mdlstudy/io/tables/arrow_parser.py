"""Parsing delimited text into dictionary-encoded columns, with Arrow's CSV reader."""

import time
import weakref
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from functools import partial
from itertools import batched, chain, islice, pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import IndexArray
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.progress import suppress_progress
from mdlstudy._runtime.threads import get_thread_count, parallel_map, use_threads
from mdlstudy.io.tables.body import BodyExtent, RawColumn
from mdlstudy.preprocessing.table import remap_codes

type _ArrowTable = Any
type _RowAction = Literal["error", "skip"]  # for a row with the wrong number of cells

_BLOCK_BYTES = 1 << 19  # Arrow parses one block at a time, and no row may be longer
_BLOCK_BYTES_PER_COLUMN = 1024  # for the larger blocks of a wide table
_BLOCKS_PER_BATCH = 64  # a batch's codes take four bytes each until they are narrowed
_CHUNK_BYTES = 1 << 24  # of a large text, for one thread
_MAX_CONCURRENT_CHUNKS = 8
_RELEASE_TIMEOUT_SECONDS = 2.0
_RELEASE_POLL_SECONDS = 1e-4


class MalformedRowError(InputError):
    """An `InputError` for a row that Arrow rejects. A stray quotation mark may be the cause."""


class ParsedColumns(NamedTuple):
    """The output of the parser."""

    columns: list[RawColumn]
    blank_line_indices: list[int]  # counted from the start of the body; they are not in `columns`


def parse_columns(content: bytes, start: int, delimiter: str, extent: BodyExtent) -> ParsedColumns:
    """Parse the UTF-8 `content` from the byte offset `start`."""
    from pyarrow import ArrowInvalid

    column_count = extent.column_count
    if len(content) - start > _CHUNK_BYTES and content.find(b'"', start) < 0:
        # After a row of the wrong width, only a sequential pass can give that row's number.
        with use_threads(None), suppress(ArrowInvalid):
            batches = _iterate_batches_in_parallel(content, start, delimiter, column_count)
            return ParsedColumns(_merge_batches(batches, column_count), blank_line_indices=[])

    blank_line_indices: list[int] = []
    width_errors: list[InputError] = []

    def handle_invalid_row(row: Any) -> _RowAction:
        line_index = row.number - 1
        if row.text.replace(delimiter, "").replace('""', "").strip():
            row_number = extent.first_row_number + line_index
            width_errors.append(extent.create_width_error(row_number, row.actual_columns))
            return "error"
        blank_line_indices.append(line_index)
        return "skip"

    batches = _iterate_batches(
        content, start, len(content), delimiter, column_count, handle_invalid_row
    )
    try:
        return ParsedColumns(_merge_batches(batches, column_count), blank_line_indices)
    except ArrowInvalid as error:
        message = width_errors[0].message if width_errors else f"a row is too long ({error})"
        raise MalformedRowError(message) from None


def _merge_batches(batches: Generator[_ArrowTable], column_count: int) -> list[RawColumn]:
    """Concatenate `batches`, with one dictionary for each column, and enforce the size limits."""
    dictionaries: list[dict[str, int]] = [{} for _ in range(column_count)]
    code_arrays: list[list[IndexArray]] = [[np.empty(0, np.uint8)] for _ in range(column_count)]
    row_count = 0
    with closing(batches):
        for batch in batches:
            row_count += len(batch)
            limits.check_data_shape(row_count, column_count)
            for index, arrow_column in enumerate(batch.columns):
                codes = _recode_array(arrow_column.combine_chunks(), dictionaries[index])
                code_arrays[index].append(codes)
            if sum(map(len, dictionaries)) > limits.MAX_DISTINCT_LABELS:
                raise LimitError(
                    f"the table is past the limit of {limits.MAX_DISTINCT_LABELS:,} distinct values"
                )
    # `pop` frees the arrays of each column as soon as they are concatenated.
    return [RawColumn(list(texts), np.concatenate(code_arrays.pop(0))) for texts in dictionaries]


def _recode_array(dictionary_array: Any, code_by_text: dict[str, int]) -> IndexArray:
    """Convert Arrow's `dictionary_array` to the codes in `code_by_text`, adding any new texts."""
    texts = dictionary_array.dictionary.to_pylist()
    _, index_buffer = dictionary_array.indices.buffers()  # `to_numpy` would import pandas
    indices = np.frombuffer(index_buffer or b"", np.int32, len(dictionary_array))
    new_codes = [code_by_text.setdefault(text, len(code_by_text)) for text in texts]
    return remap_codes(indices.astype(np.min_scalar_type(len(texts))), new_codes)


def _iterate_batches_in_parallel(
    content: bytes, start: int, delimiter: str, column_count: int
) -> Generator[_ArrowTable]:
    """Parse chunks of `content` on threads. It has no quotes, so every line break ends a row."""
    offsets = [start]
    while offsets[-1] < len(content):
        line_end = content.find(b"\n", offsets[-1] + _CHUNK_BYTES)
        offsets.append(line_end + 1 if line_end >= 0 else len(content))

    def parse_chunk(byte_range: tuple[int, int]) -> list[_ArrowTable]:
        batches = _iterate_batches(content, *byte_range, delimiter, column_count, lambda _: "error")
        return [batch.combine_chunks() for batch in batches]

    concurrency = min(get_thread_count(), _MAX_CONCURRENT_CHUNKS)
    for byte_ranges in batched(pairwise(offsets), concurrency, strict=False):
        with suppress_progress():
            batches_by_chunk = parallel_map(parse_chunk, byte_ranges)
        yield from chain.from_iterable(batches_by_chunk)


def _iterate_batches(
    content: bytes,
    start: int,
    stop: int,
    delimiter: str,
    column_count: int,
    handle_invalid_row: Callable[[Any], _RowAction],
) -> Generator[_ArrowTable]:
    """Yield the rows of `content[start:stop]` as Arrow tables of some megabytes each."""
    import pyarrow as pa
    from pyarrow import csv

    column_names = list(map(str, range(column_count)))
    column_types = dict.fromkeys(column_names, pa.dictionary(pa.int32(), pa.string()))
    block_bytes = max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * column_count)
    has_quotes = content.find(b'"', start, stop) >= 0
    # Arrow gets new objects that nothing else refers to, so weak references show their release.
    content_view = memoryview(content)[start:stop]
    row_handler = partial(handle_invalid_row)
    weak_references: list[Callable[[], object]] = [
        weakref.ref(content_view),
        weakref.ref(row_handler),
    ]
    reader = None
    try:
        reader = csv.open_csv(
            pa.BufferReader(content_view),
            csv.ReadOptions(use_threads=False, column_names=column_names, block_size=block_bytes),
            csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,  # otherwise the row numbers would be wrong
                invalid_row_handler=row_handler,
            ),
            csv.ConvertOptions(column_types=column_types, check_utf8=False),
        )
        while blocks := list(islice(reader, _BLOCKS_PER_BATCH)):
            yield pa.Table.from_batches(blocks)
    finally:
        del content_view, row_handler, reader
        _wait_for_release(weak_references)


def _wait_for_release(weak_references: list[Callable[[], object]]) -> None:
    """Wait until the objects behind `weak_references` are freed, or until the timeout.

    Arrow reads ahead in a thread, which aborts the process if it releases a Python object while
    the interpreter is shutting down.
    """
    deadline = time.monotonic() + _RELEASE_TIMEOUT_SECONDS
    for reference in weak_references:
        while reference() is not None and time.monotonic() < deadline:
            time.sleep(_RELEASE_POLL_SECONDS)
