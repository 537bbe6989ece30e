"""Writing a table again, with new text in some of its cells."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.tables.csv_writer import format_text_rows
from mdlstudy.io.tables.text_editing import Replacements, TextEditor
from mdlstudy.preprocessing.table import Table

_BYTE_ORDER_MARK = "\ufeff"
_COPY_COLUMN_NAME = "draw"


def format_filled_table(
    table: Table, copies: Iterable[Replacements], *, is_numbered: bool
) -> Iterator[bytes]:
    """Yield the header, and then the rows of `table` with the replacements of each of `copies`.

    Delimited text keeps its format, and any other becomes CSV. If `is_numbered`, a last column
    counts the copies from 1.
    """
    extra_name = None
    if is_numbered:
        extra_name = _COPY_COLUMN_NAME
        while extra_name in table.columns:
            extra_name += "_"
    numbered_copies = (
        (replacements, str(number) if is_numbered else None)
        for number, replacements in enumerate(copies, start=1)
    )
    if table.source is None:
        yield format_text_rows([[*table.columns, *filter(None, [extra_name])]])
        for replacements, extra_cell in numbered_copies:
            yield _format_labels(table, replacements, extra_cell)
        return
    content, encoding, delimiter = table.source
    assert table.layout
    text = content.decode(encoding)
    editor = TextEditor(text.removeprefix(_BYTE_ORDER_MARK), delimiter, table.layout)
    prefix = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    bodies = (editor.format_body(*copy) for copy in numbered_copies)
    try:
        yield from codecs.iterencode(
            chain([prefix + editor.format_header(extra_name)], bodies), encoding
        )
    except UnicodeEncodeError as error:
        raise InputError(
            f"the file's encoding, {encoding}, lacks {error.object[error.start]!r}, which a filled "
            "cell needs: save the file as UTF-8"
        ) from None


def _format_labels(table: Table, replacements: Replacements, extra_cell: str | None) -> bytes:
    columns = []
    for name, column in table.columns.items():
        texts = np.array(column.labels, object).take(column.codes).tolist()
        for row, text in replacements.get(name, {}).items():
            texts[row] = text
        columns.append(texts)
    if extra_cell:
        columns.append([extra_cell] * table.row_count)
    return format_text_rows(zip(*columns, strict=True))
