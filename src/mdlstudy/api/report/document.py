"""The HTML report of the result of `learn`. It is made from the model, and never from the rows."""

from collections.abc import Sequence
from pathlib import Path

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import format_count, format_labels
from mdlstudy._runtime.user_files import write_user_file
from mdlstudy.api.report.families import describe_variables
from mdlstudy.api.report.graphs import create_marginals, list_graph_notes, list_result_arrows
from mdlstudy.api.report.wording import (
    REPORT_SUFFIXES,
    LearnedFields,
    format_search_status,
    list_edge_columns,
    list_edge_notes,
)
from mdlstudy.data.variables import NumericVariable, Variable, is_ordered
from mdlstudy.model.average import Average
from mdlstudy.model.overview.marginals import Marginals
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.schema import Schema
from mdlstudy.reporting.html.page import Cell, Page, Table, render_page

_MAX_LISTED_EDGES = 2000


def write_report(
    result: LearnedFields, path: Path, *, title: str, notes: Sequence[str], overwrite: bool
) -> None:
    """Write the report of `result` atomically. `notes` say how its table was read."""
    if not path.name.lower().endswith(REPORT_SUFFIXES):
        raise InputError(f"{path}: the name must end in one of {', '.join(REPORT_SUFFIXES)}")
    content = render_page(create_page(result, title, notes)).encode()
    with write_user_file(path, overwrite=overwrite) as temporary_path:
        temporary_path.write_bytes(content)


def create_page(result: LearnedFields, title: str, notes: Sequence[str]) -> Page:
    """Describe `result` as the content of a page."""
    model = result.network
    marginals = create_marginals(result)
    statistics = {
        "Rows": f"{result.rows:,}",
        "Variables": f"{len(model.names):,}",
        "Edges": f"{sum(map(len, result.parents.values())):,}",
        "Parameters": f"{result.parameters:,}",
        f"Bits under {result.criterion}": f"{result.bits:,.1f}",
    }
    subject = "A Bayesian network. Structure"
    if isinstance(model, Average):
        network_count = format_count(len(model.networks), "Bayesian network")
        subject = f"An average of {network_count}. Structure shown"
    graph_notes = [*list_graph_notes(result), "An edge is a dependence, and need not be a cause."]
    edge_table, edge_notes = _describe_edges(result)
    return Page(
        title=title,
        summary=f"{subject}: {format_search_status(result)}.",
        statistics=statistics,
        graph=marginals.draw_graph(list_result_arrows(result)),
        graph_notes=[_describe_charts(marginals), " ".join(graph_notes)],
        edges=edge_table,
        edge_notes=edge_notes,
        variables=describe_variables(model, result.parents, marginals),
        columns=_describe_columns(model.schema),
        reading_notes=[note[:1].upper() + note[1:] for note in notes],
    )


def _describe_charts(marginals: Marginals) -> str:
    text = "Each box shows a variable's distribution under the model"
    if not marginals.is_exact:
        text += f", estimated from {marginals.sample.row_count:,} simulated rows"
    if marginals.numbers:
        text += ". A histogram runs from the 1st to the 99th percentile"
    return f"{text}."


def _describe_edges(result: LearnedFields) -> tuple[Table, list[str]]:
    columns = sorted(list_edge_columns(result), key=lambda column: column.alignment != "left")
    edges = result.edges[:_MAX_LISTED_EDGES]
    rows = [[Cell(column.cells[index]) for column in columns] for index in range(len(edges))]
    notes = ["Bits saved is how much the score would rise without the edge."]
    if result.probability_error is not None:
        notes.append(
            "P(edge) is the probability that the two variables are joined, and P(this way) that "
            "the edge then points as shown."
        )
        for row, edge in zip(rows, edges, strict=True):
            row[-2] = row[-2]._replace(probability=edge.probability)
            row[-1] = row[-1]._replace(probability=edge.direction_probability)
    if any(edge.bits_saved is None for edge in edges):
        notes.append("A pair without bits is joined in some networks, but not in the best one.")
    if len(edges) < len(result.edges):
        notes.append(f"These are the first {len(edges):,} of {len(result.edges):,} edges.")
    label_count = sum(column.alignment == "left" for column in columns)
    table = Table([column.heading for column in columns], rows, label_count)
    return table, notes + list_edge_notes(result)


def _describe_columns(schema: Schema) -> Table:
    rows = []
    for variable in schema.variables:
        notation = schema.notations.get(variable.name, Notation())
        texts = [variable.name, _describe_type(variable), _describe_values(variable, notation)]
        rows.append([*map(Cell, texts)])
    return Table(["column", "read as", "details"], rows, label_count=3)


def _describe_type(variable: Variable) -> str:
    if isinstance(variable, NumericVariable):
        return f"{variable.kind}s"
    return format_count(len(variable.states), "ordered state" if is_ordered(variable) else "state")


def _describe_values(variable: Variable, notation: Notation) -> str:
    labels = variable.states
    if isinstance(variable, NumericVariable):
        labels = tuple(variable.states[state] for state in variable.label_states)
    details = {
        "labels": format_labels(labels) if labels else None,
        "unit": notation.unit,
        "decimal mark": notation.decimal_mark,
        "date order": notation.date_order,
        "time format": notation.time_format,
        "missing-value markers": ", ".join(map(repr, notation.missing_markers)),
    }
    return "; ".join(f"{name}: {value}" for name, value in details.items() if value)
