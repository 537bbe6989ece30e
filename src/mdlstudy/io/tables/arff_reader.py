"""A reader for Weka's ARFF format: attribute declarations, and then the rows."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.io.tables.arff_dates import convert_dates, get_date_order
from mdlstudy.io.tables.arff_rows import convert_row
from mdlstudy.io.tables.body import Body, BodyExtent
from mdlstudy.io.tables.delimiters import collapse_whitespace
from mdlstudy.io.tables.quoting import QUOTED_CELL, quote_cell
from mdlstudy.io.tables.text_body import parse_text_body
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.missing_markers import DEFAULT_MARKERS
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Column, Table, check_unique_names

_ARFF_STRING = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s++(?P<name>{_ARFF_STRING}|[^\s{{]++)\s*+(?P<type>\S.*)")
_STRING_OR_COMMENT = re.compile(rf"(?<![^\s,{{])(?:(?P<string>{_ARFF_STRING})|%.*)")
_COMMA_SEPARATED_CELL = re.compile(rf"{QUOTED_CELL}|[^\s,][^,]*")
_SPACE_SEPARATED_CELL = re.compile(rf"{QUOTED_CELL}|[^\s,]+")
# An attribute's weight, such as `{2}`, may follow its labels. It means nothing to a network.
_NOMINAL_TYPE = re.compile(
    rf"\{{(?P<labels>(?>{QUOTED_CELL}|.)*?)\}}[\s,]*+(?:\{{[^{{}}]*+\}})?\s*+(?:%.*)?"
)
_DATE_TYPE = re.compile(rf"(?i)date(?:[\s,]++(?P<format>{QUOTED_CELL}|[^\s,{{%]++))?")
_PLAIN_ROWS = re.compile(rf"(?:{QUOTED_CELL}|[^%{{\"]++)*+")  # no comment, weight or sparse row
_WEIGHTS_NAME = "{weight}"
_NUMERIC_TYPES = ("numeric", "real", "integer")
_ESCAPES = {"n": " ", "r": " ", "t": " "}  # spaces, so that a row stays on one line


class _Attribute(NamedTuple):
    """The declaration of a column."""

    name: str
    nominal_labels: list[str] | None = None  # None for a numeric, string or date attribute
    is_numeric: bool = False
    date_format: str = ""
    has_percent_labels: bool = False  # without quotes, so in this file `a%` starts no comment


def parse_arff(content: bytes, encoding: str, options: TableOptions) -> Table:
    """Parse UTF-8 `content`. Nominal attributes are always labels, and an unquoted `?` is missing.

    `encoding` is that of the original file.
    """
    header_lines, data_text = _split_sections(content)
    attributes = [
        _parse_attribute(line.strip(), line_number)
        for line_number, line in enumerate(header_lines, start=1)
        if line.strip().lower().startswith("@attribute")
    ]
    if not attributes or not data_text.strip():
        raise InputError("this ARFF file has no attributes, or no rows of data")
    limits.check_data_shape(0, len(attributes))
    check_unique_names(attribute.name for attribute in attributes)
    body, weights = _parse_data_section(data_text, attributes, first_row_number=len(header_lines))
    columns = {}
    literal_markers = {}
    for attribute, column, quoted_markers in zip(
        attributes, body.columns, body.quoted_markers, strict=True
    ):
        _check_labels_declared(attribute, column)
        with prefix_errors(f"column {attribute.name!r}"):
            columns[attribute.name] = convert_dates(column, attribute.date_format)
        declared_markers = DEFAULT_MARKERS.intersection(attribute.nominal_labels or ()) - {"?"}
        literal_markers[attribute.name] = quoted_markers | declared_markers
    nominal_columns = {
        attribute.name for attribute in attributes if attribute.nominal_labels is not None
    }
    table = Table(
        columns,
        f"{encoding}, ARFF",
        delimiter=",",
        has_native_missing=True,
        literal_labels=literal_markers,
        nominal_columns=nominal_columns,
        float_columns={attribute.name for attribute in attributes if attribute.is_numeric},
        date_orders={
            attribute.name: order
            for attribute in attributes
            if (order := get_date_order(attribute.date_format))
        },
    )
    return table if weights is None else _add_weights(table, weights, options)


def _split_sections(content: bytes) -> tuple[list[str], str]:
    """Return the lines above `@data`, and the text after it with the quoting of CSV."""
    text = re.sub(r"\r\n?", "\n", content.decode())
    data_keyword = re.search(r"(?im)^[ \t]*@data\b", text)
    if not data_keyword:
        raise InputError("this ARFF file has no @data line")
    return text[: data_keyword.start()].split("\n"), _convert_to_csv(text[data_keyword.end() :])


def _parse_attribute(line: str, line_number: int) -> _Attribute:
    match = _ATTRIBUTE.fullmatch(line)
    name = normalize_label(_unquote_string(match["name"])) if match else ""
    if not match or not name:
        raise InputError(f"the attribute in row {line_number} needs a name and a type")
    attribute_type = _convert_to_csv(match["type"]).strip()
    if attribute_type.lower().startswith("relational"):
        raise InputError(f"{name!r} is a relational attribute: only flat tables can be read")
    if date_match := _DATE_TYPE.match(attribute_type):
        return _Attribute(name, date_format=_unquote_cell(date_match["format"] or ""))
    if not attribute_type.startswith("{"):
        return _Attribute(name, is_numeric=attribute_type.lower().startswith(_NUMERIC_TYPES))
    nominal_match = _NOMINAL_TYPE.fullmatch(attribute_type)
    if not nominal_match:
        raise InputError(f"the values of {name!r} in row {line_number} do not end in }}")
    text = nominal_match["labels"]
    cells = _SPACE_SEPARATED_CELL.findall(text)
    if "," in text:  # Weka splits `{a b, c}` at the space too, and other programs do not
        cells += _COMMA_SEPARATED_CELL.findall(text)
    has_percent_labels = any("%" in cell and not cell.startswith('"') for cell in cells)
    labels = [normalize_label(_unquote_cell(cell)) for cell in cells]
    return _Attribute(name, labels, has_percent_labels=has_percent_labels)


def _unquote_cell(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def _check_labels_declared(attribute: _Attribute, column: Column) -> None:
    if attribute.nominal_labels is None:
        return
    if undeclared_labels := set(column.labels) - {*attribute.nominal_labels, "?", ""}:
        raise InputError(
            f"{format_labels(sorted(undeclared_labels))} is not among the values declared for "
            f"{attribute.name!r}"
        )


def _parse_data_section(
    text: str, attributes: list[_Attribute], first_row_number: int
) -> tuple[Body, Column | None]:
    """Parse the rows in `text`, and their instance weights if any row has one."""
    extent = BodyExtent(first_row_number, len(attributes), width_source="the list of attributes")
    if ("{" not in text and "%" not in text) or _PLAIN_ROWS.fullmatch(text):
        with suppress(InputError):  # most files have one delimiter, which is far faster to parse
            if len(attributes) > 1 and "," not in text:
                return parse_text_body(collapse_whitespace(text.encode()), 0, " ", extent), None
            return parse_text_body(text.encode(), 0, ",", extent), None
    limits.check_data_shape(text.count("\n") - 1, len(attributes))
    # A sparse row omits zeros and first nominal labels.
    default_cells = [
        quote_cell(attribute.nominal_labels[0]) if attribute.nominal_labels else "0"
        for attribute in attributes
    ]
    has_percent_labels = any(attribute.has_percent_labels for attribute in attributes)
    rows = [
        convert_row(row, row_number, default_cells, has_percent_labels=has_percent_labels)
        for row_number, row in enumerate(text.split("\n"), start=first_row_number)
    ]
    body = parse_text_body("\n".join(row.text for row in rows).encode(), 0, ",", extent)
    if not any(row.weight for row in rows):
        return body, None
    weights = [rows[number - first_row_number].weight or "1" for number in body.row_numbers]
    return body, Column.from_texts(weights, np.arange(len(weights)))


def _add_weights(table: Table, weights: Column, options: TableOptions) -> Table:
    """Add the instance `weights` to `table`, unless `options` declare that there are none."""
    if options.get("weights") == "":
        return table
    if options.get("weights"):
        raise InputError(t"its rows have instance weights, so leave out {Option('weights')}")
    check_unique_names([*table.columns, _WEIGHTS_NAME])
    return replace(
        table,
        columns={**table.columns, _WEIGHTS_NAME: weights},
        float_columns={*table.float_columns, _WEIGHTS_NAME},
        weights_name=_WEIGHTS_NAME,
    )


def _convert_to_csv(text: str) -> str:
    """Remove the comments from `text`, and convert its strings to the quoting of CSV."""
    if not any(character in text for character in "'\"%"):
        return text
    return _STRING_OR_COMMENT.sub(
        lambda match: quote_cell(_unquote_string(match["string"])) if match["string"] else "", text
    )


def _unquote_string(text: str) -> str:
    if not text.startswith(("'", '"')):
        return text
    return re.sub(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))", _decode_escape, text[1:-1])


def _decode_escape(match: re.Match[str]) -> str:
    octal_digits, character = match.groups()
    if octal_digits:
        return max(chr(int(octal_digits, 8)), " ")  # a control character becomes a space
    return _ESCAPES.get(character, character)
