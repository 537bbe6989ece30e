"""Helpers that build table files, read them as the commands do, and inspect the result."""

import io
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape

from mdlstudy._runtime.arrays import MISSING
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy.data.binning import apply_bins, compute_initial_bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.io.tables.datasets import read_dataset

_RELATIONSHIPS_URI = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@dataclass(frozen=True)
class ReadResult:
    """What `read_dataset` returned, with shortcuts to the parts that tests inspect."""

    dataset: Dataset
    diagnostics: tuple[Diagnostic, ...]

    @property
    def schema(self):
        return self.dataset.schema

    @property
    def names(self):
        return self.schema.names

    @property
    def states(self):
        return self.schema.states

    @property
    def bins(self):
        return self.schema.bins

    @property
    def notes(self):
        return tuple(map(str, self.diagnostics))

    @property
    def binned(self):
        """The view in which each unbinned variable has its quantile bins or its fine grid."""
        view = apply_bins(self.dataset, compute_initial_bins(self.dataset))
        return ReadResult(view, self.diagnostics)


def read_data(data, options, **keywords):
    """Call `read_dataset`, and wrap its result."""
    return ReadResult(*read_dataset(data, options, **keywords))


def decode_rows(result):
    """Return the sorted rows of `result.binned` as lists of states, with "" for a missing value."""
    dataset = result.binned.dataset
    return sorted(
        [
            "" if code == MISSING else states[code]
            for states, code in zip(dataset.schema.states, row, strict=True)
        ]
        for row in dataset.codes.T
    )


def format_column_file(*labels, name="x", delimiter=";"):
    """Format a file with `labels` in the column `name`, beside the constant column `zz`."""
    return f"{name}{delimiter}zz\n" + "".join(f"{label}{delimiter}same\n" for label in labels)


def create_workbook(extra_xml="", hidden=(), **rows_by_sheet):
    """Create a minimal xlsx file. Each sheet ends with `extra_xml`; `hidden` names sheets."""
    sheet_elements = "".join(
        f'<sheet name="{name}" r:id="{name}" state="{"hidden" if name in hidden else "visible"}"/>'
        for name in rows_by_sheet
    )
    sheet_relationships = "".join(
        _format_relationship(name, "worksheet", f"worksheets/{name}.xml") for name in rows_by_sheet
    )
    root_relationship = _format_relationship("b", "officeDocument", "xl/workbook.xml")
    xml_by_path = {
        "_rels/.rels": f"<Relationships>{root_relationship}</Relationships>",
        "xl/workbook.xml": (
            f'<workbook xmlns:r="{_RELATIONSHIPS_URI}"><sheets>{sheet_elements}</sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": f"<Relationships>{sheet_relationships}</Relationships>",
    }
    for name, rows in rows_by_sheet.items():
        row_elements = "".join(f"<row>{''.join(map(_format_cell, row))}</row>" for row in rows)
        xml_by_path[f"xl/worksheets/{name}.xml"] = (
            f"<worksheet><sheetData>{row_elements}</sheetData>{extra_xml}</worksheet>"
        )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, xml in xml_by_path.items():
            archive.writestr(path, xml)
    return buffer.getvalue()


def _format_relationship(identifier, kind, target):
    return f'<Relationship Id="{identifier}" Type="{_RELATIONSHIPS_URI}/{kind}" Target="{target}"/>'


def _format_cell(value):
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, bool):
        return f'<c t="b"><v>{int(value)}</v></c>'
    return f'<c t="n"><v>{value}</v></c>'
