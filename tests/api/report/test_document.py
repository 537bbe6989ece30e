"""The report and the notebook's graph, for each kind of model."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.api.report.tables import MAX_ROWS

from support.reports import (
    HEBREW_NAME,
    SPECIAL_NAMES,
    create_special_rows,
    get_text,
    list_table_rows,
    parse_html,
)

SPECIAL_OPTIONS = [
    {"criterion": "hybrid"},
    {"criterion": "mdl_tree"},
    {"criterion": "adaptive", "average": True, "effort": 0.1},
    {"criterion": "hybrid", "average": True, "effort": 0.1},
]


@pytest.fixture(scope="module", params=SPECIAL_OPTIONS, ids=str)
def special_result(request):
    return mdlstudy.learn(create_special_rows(), **request.param)


@pytest.fixture
def create_page(tmp_path):
    def create(result, **options):
        result.write_report(tmp_path / "report.html", overwrite=True, **options)
        return parse_html((tmp_path / "report.html").read_text(encoding="utf-8"))

    return create


def find_family(page, name):
    return next(card for card in page.iter("article") if card.findtext("h3/bdi") == name)


def list_node_texts(graph):
    nodes = graph.iterfind(".//*[@class='node']")
    return {node[0].text: [*node.itertext()][2:] for node in nodes}


def test_names_stay_text_and_nothing_is_linked(special_result, create_page):
    page = create_page(special_result, title="</title><b>\ud800\u202e")
    assert page.findtext(".//title") == page.findtext(".//h1") == r"</title><b>\ud800\u202e"
    expected_names = [*special_result.network.names, f"{SPECIAL_NAMES[3]}_missing"]
    assert set(SPECIAL_NAMES) < set(expected_names)
    assert [name.text for name in page.iterfind(".//h3/bdi")] == expected_names
    assert [*list_node_texts(page)] == expected_names
    assert len(page.findall(".//script")) == 1
    for element in page.iter():
        assert element.tag not in ("b", "img", "link")
        assert element.get("href", "#").startswith("#")
        assert "src" not in element.attrib


def test_page_lists_edges_notes_and_the_indicator_but_no_rows(special_result, create_page):
    page = create_page(special_result)
    edge_rows = list_table_rows(page.find(".//*[@id='edges']"))
    assert edge_rows
    assert [row[:2] for row in edge_rows] == [[e.parent, e.child] for e in special_result.edges]
    assert "Left out 'id', which identifies rows" in get_text(page.find(".//*[@id='reading']"))
    indicator_rows = list_table_rows(find_family(page, f"{SPECIAL_NAMES[3]}_missing"))
    blank_percentages = {row[0]: float(row[-1].strip("<%")) for row in indicator_rows}
    assert blank_percentages == pytest.approx({"<img src=x>": 60, "]]>": 0}, abs=6)
    text = get_text(page)
    assert "patient0" not in text
    numbers = create_special_rows()[SPECIAL_NAMES[3]].dropna().map("{:.3f}".format)
    assert sum(number in text for number in numbers) < 10  # a cut may equal a training value


def test_notebook_graphs_are_xml_with_the_nodes_of_the_page(special_result, create_page):
    page = create_page(special_result)
    for shown in (special_result, special_result.network):
        graph = ElementTree.fromstring(shown._repr_svg_())
        assert list_node_texts(graph) == list_node_texts(page)
        assert len(repr(shown)) < 90
    arrows = [
        edge for edge in page.iterfind(".//*[@class='edge']") if edge.find("path") is not None
    ]
    names = special_result.network.joint_model.names
    pairs = {(names[int(a.get("data-parent"))], names[int(a.get("data-child"))]) for a in arrows}
    parents = special_result.parents
    expected_pairs = {(parent, child) for child in parents for parent in parents[child]}
    assert pairs == expected_pairs | {("$x$", names[-1])}


def test_plot_keeps_names_as_text(special_result):
    figure = special_result.plot()
    text_by_label = {text.get_text(): text for text in figure.axes[0].texts}
    assert HEBREW_NAME in text_by_label
    assert not text_by_label["$x$"].get_parse_math()
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_quoted_right_to_left_label_is_isolated(special_result, create_page):
    assert "\u2068'مرحبا'\u2069" in get_text(create_page(special_result))


@pytest.mark.parametrize("criterion", ["bic", "mdl_tree"])
def test_each_row_of_a_table_is_the_networks_answer(criterion, create_page):
    rows = mdlstudy.sample("asia", rows=3000, seed=1)
    result = mdlstudy.learn(rows, criterion=criterion, probabilities=False)
    page = create_page(result)
    cells = []
    for name in filter(result.parents.get, result.parents):
        family = find_family(page, name)
        headings = [*map(get_text, family.findall(".//thead/tr")[1])]
        parent_count = headings.index("frequency")
        for row in list_table_rows(family):
            condition = zip(headings[:parent_count], row, strict=False)
            evidence = {parent: state for parent, state in condition if state != "(any)"}
            expected = result.network.query(name, evidence)
            for state, text in [*zip(headings, row, strict=True)][parent_count + 1 :]:
                assert float(text.strip("<>%")) == pytest.approx(100 * expected[state], abs=0.1)
            cells += row
    assert cells
    assert ("(any)" in cells) == (criterion == "mdl_tree")


def test_a_sparse_table_shows_its_most_frequent_rows(create_page):
    codes = np.append(np.tile(np.arange(300), 10), np.full(500, 7))
    rows = pd.DataFrame({"a": [f"a{c}" for c in codes], "b": [f"b{c * 7 % 300}" for c in codes]})
    result = mdlstudy.learn(
        rows, criterion="adaptive", required=["a->b"], keep=["a", "b"], probabilities=False
    )
    family = find_family(create_page(result), "b")
    assert family.findtext("h3/small") == "sparse table"
    table_rows = list_table_rows(family)
    assert len(table_rows) == MAX_ROWS
    assert table_rows[0][0] == "a7"
    assert all(row[2] == f"b{int(row[0][1:]) * 7 % 300}" for row in table_rows)
    assert f"The {MAX_ROWS} most frequent of 300 rows." in get_text(family)


def test_a_single_constant_column_has_a_page(create_page):
    page = create_page(mdlstudy.learn(pd.DataFrame({"a": ["x"] * 5}), criterion="bic", keep=["a"]))
    assert list_node_texts(page) == {"a": ["x", "100%"]}
    assert "No two columns are joined" in get_text(page)


def test_write_report_is_deterministic_and_replaces_a_file_only_on_request(tmp_path):
    result = mdlstudy.learn(create_special_rows(100), criterion="bic", probabilities=False)
    path = tmp_path / "report.html"
    result.write_report(path)
    content = path.read_bytes()
    with pytest.raises(FileExistsError):
        result.write_report(path, title="other")
    with pytest.raises(mdlstudy.InputError, match=r"must end in one of \.html"):
        result.write_report(tmp_path / "data.csv")
    assert [*tmp_path.iterdir()] == [path]
    result.write_report(path, overwrite=True)
    assert path.read_bytes() == content
