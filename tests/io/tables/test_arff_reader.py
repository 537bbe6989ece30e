"""Reading ARFF files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mdlstudy
from mdlstudy import InputError
from mdlstudy.data.bins import convert_to_days
from mdlstudy.io.tables.arff_reader import parse_arff
from mdlstudy.preprocessing.date_parsing import parse_dates
from mdlstudy.preprocessing.parsing import ParseSettings

from support.table_files import ARFF_HEADER


def test_nominal_attribute_declares_its_labels(read_content):
    header = "@relation r\n@attribute n {1,2,3,4,5,6}\n@attribute m {NA,'it\\'s'}\n@data\n"
    rows = "".join(f"{number},NA\n" for number in range(1, 7)) + "?,'it\\'s'\n"
    result = read_content(header + rows)
    assert result.states == (("it's", "NA"), tuple("123456"))
    assert result.dataset.nullable_variables == (1,)
    with pytest.raises(InputError, match="'7' is not among the values declared for 'n'"):
        read_content(header + "7,NA\n")
    with pytest.raises(InputError, match="row 6 has 1 cell"):
        read_content(header + "1,NA\n2\n")


def test_numeric_attribute_is_a_float_column():
    table = parse_arff(f"{ARFF_HEADER}dry,warm,1.234\n".encode(), "utf-8", {})
    assert table.float_columns == {"c"}
    assert table.nominal_columns == {"a", "b"}


LABELS = st.text("a1é ,{}%'\"\\", max_size=4).map(lambda text: f"x{text}x")


@st.composite
def generate_arff_files(draw):
    """Generate the text of a valid ARFF file with nominal attributes, and its rows."""
    label_lists = draw(
        st.lists(st.lists(LABELS, min_size=1, max_size=3, unique=True), min_size=2, max_size=4)
    )
    rows = draw(st.lists(st.tuples(*map(st.sampled_from, label_lists)), min_size=1, max_size=6))
    quote = draw(st.sampled_from("'\""))

    def quote_label(label):
        return quote + label.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    lines = ["@relation generated"]
    for index, labels in enumerate(label_lists):
        lines.append(f"@attribute column{index} {{{', '.join(map(quote_label, labels))}}}")
    lines.append("@data")
    for row in rows:
        if draw(st.booleans()):
            line = ",".join(map(quote_label, row))
        else:
            sparse_entries = [
                f"{index} {quote_label(label)}"
                for index, label in enumerate(row)
                if label != label_lists[index][0]
            ]
            line = f"{{{', '.join(sparse_entries)}}}"
        lines.append(line + draw(st.sampled_from(["", " % a comment"])))
    return "\n".join(lines) + "\n", rows


@settings(derandomize=True, max_examples=150, deadline=None)
@given(generate_arff_files())
def test_valid_arff_is_read_exactly(text_and_rows):
    text, expected_rows = text_and_rows
    assert parse_rows(text) == expected_rows


ARFF_FRAGMENTS = [
    *"{},'\"%\\ \n\n?",
    *("@attribute ", "@data\n", "a", "1", "0 a", " real\n", "b {a,1}\n", ",{2}", " date yy/M\n"),
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(["@relation r\n", ARFF_HEADER]), st.lists(st.sampled_from(ARFF_FRAGMENTS)))
def test_random_arff_parses_or_raises_input_error(read_content, prefix, fragments):
    try:
        assert read_content(prefix + "".join(fragments)).dataset.size
    except InputError as error:
        assert "table.csv" in str(error)


def parse_rows(text, **options):
    columns = parse_arff(text.encode(), "utf-8", options).columns.values()
    cells_by_column = [[column.labels[code] for code in column.codes] for column in columns]
    return list(zip(*cells_by_column, strict=True))


PAIR_HEADER = "@relation r\n@attribute v {y,n}\n@attribute c {a,b}\n@data\n"


@pytest.mark.parametrize(
    "text",
    [
        PAIR_HEADER + "y,a,\nn,b,\n",
        PAIR_HEADER + ",y,,a\nn\tb\n",
        PAIR_HEADER + "y,a% it's first, \"x\nn,b % second\n",
        PAIR_HEADER + "{}% first\n{0 n 1 'b',}\n",
        PAIR_HEADER + "'\\171',a\nn,b\n",
        PAIR_HEADER.rstrip() + " y,a\nn,b\n",
        "@RELATION r\n@ATTRIBUTE v{y n,m} {0.5}\n@attribute c {a,b}% c\n@DATA%\ny,a\nn,b\n",
    ],
)
def test_rows_are_tokenized_as_by_weka(text):
    assert parse_rows(text) == [("y", "a"), ("n", "b")]


def test_unquoted_spaces_and_percent_signs_are_read_where_weka_would_fail():
    header = "@relation r\n@attribute v string\n@attribute c {5%,9%}\n@data\n"
    assert parse_rows(header + "a b,5%\n,9% % c\n") == [("a b", "5%"), ("", "9%")]


@pytest.mark.parametrize("row", ["{0 n, 0 y}", "{2 a}", "{0 n", "{0}", "y,a,b", "y,a,{x}"])
def test_malformed_row_is_named(row):
    with pytest.raises(InputError, match="row 6 "):
        parse_rows(f"{PAIR_HEADER}y,a\n{row}\n")


def test_instance_weights_count_as_repeated_rows(read_content):
    weighted = PAIR_HEADER + "y,a,{3}\n\n{0 n, 1 b}, {2} % sparse\ny,b\nn,a {0}\n"
    expanded = PAIR_HEADER + "y,a\n" * 3 + "n,b\n" * 2 + "y,b\n"
    datasets = [read_content(text).dataset for text in (weighted, expanded)]
    assert datasets[0].size == 6
    assert len({mdlstudy.score(dataset, "[v][c|v]").bits for dataset in datasets}) == 1
    assert read_content(weighted, weights="").dataset.size == 4
    with pytest.raises(InputError, match="have instance weights"):
        read_content(weighted, weights="v")


def format_date_file(date_format, *labels):
    rows = "".join(f'"{label}"\n' for label in labels)
    return f'@relation r\n@attribute day date "{date_format}"\n@data\n{rows}'


@pytest.mark.parametrize(
    ("date_format", "label", "expected"),
    [
        ("yy/MM/dd", "19/01/03", "2019-01-03"),
        ("yyyy-dd-MM", "2019-03-01", "2019-01-03"),
        ("MMddyyyy", "01032019", "2019-01-03"),
        ("yyyyDDD", "2019034", "2019-02-03"),
        ("d.M.yy H:mm:ss.SSS", "3.1.19 6:00:00.500", "2019-01-03T06:00:00.5"),
        ("EEE, MMM d, ''yy 'at' h a", "Thu, Jan 3, '19 at 12 PM", "2019-01-03T12"),
        ("dd/MM/yyyy'T'HHmmZ", "03/01/2019T0200+0200", "2019-01-03"),
    ],
)
def test_dates_have_their_declared_format(date_format, label, expected):
    [labels] = parse_rows(format_date_file(date_format, label))
    days = parse_dates(labels, ParseSettings(latest_year=2050)).values
    assert days == pytest.approx(convert_to_days(np.datetime64(expected)), abs=1e-9)


def test_declared_date_order_is_stored_and_enforced(read_content):
    labels = [f"19/{month:02}/03" for month in range(1, 13)]
    schema = read_content(format_date_file("yy/MM/dd", *labels)).schema
    assert schema.notations["day"].date_order == "ymd"
    with pytest.raises(InputError, match="'19/13/03' is not a date in the format 'yy/MM/dd'"):
        read_content(format_date_file("yy/MM/dd", *labels, "19/13/03"))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("yMdDHhmSazEw'/ ", max_size=6), st.text("0139/ +jan", max_size=8))
def test_random_date_formats_parse_or_raise_input_error(date_format, label):
    try:
        assert len(parse_rows(format_date_file(date_format, f"1{label}"))) == 1
    except InputError as error:
        assert "is not a date in the format" in str(error)
