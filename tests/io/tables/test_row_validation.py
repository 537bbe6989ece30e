"""A header that is data, or a data row that is not, is an error."""

import pytest

from mdlstudy import InputError

from support.table_files import ROWS, format_rows


@pytest.mark.parametrize(
    "template",
    ["{},{},{}", "{2} {2} {2}", "{number}5,{},7{number}1", "p{number},q{number},{number}5,{}"],
)
def test_missing_header_is_rejected_and_no_row_is_lost(read_content, template):
    with pytest.raises(InputError, match="no_header=True"):
        read_content(format_rows(template))
    result = read_content(format_rows(template), no_header=True)
    assert result.dataset.size == 12
    assert "V3" in result.names


@pytest.mark.parametrize("header", ["ground,2019,2020", "0,1,2", "ground,2019,size"])
def test_numbers_can_name_columns(read_content, header):
    assert read_content(f"{header}\n" + format_rows("{},{number}5,{number}7")).dataset.size == 12


@pytest.mark.parametrize("row_index", [0, 5, 12])
@pytest.mark.parametrize(
    ("unusual_row", "is_rejected"),
    [
        ("hail,mild,0", False),
        ("hail,mild,7", False),
        ("hail,,", False),
        ("Average,warm,1", False),
        ("Total,,8", True),
        ("Sum,,8", True),
        ("kind,feel,count", True),
        ("Source: the weather office,,", True),
    ],
)
def test_row_position_does_not_affect_validation(read_content, unusual_row, is_rejected, row_index):
    rows = [*ROWS[:row_index], unusual_row.split(","), *ROWS[row_index:]]
    content = "a,b,c\n" + format_rows("{},{},{}", rows)
    if is_rejected:
        with pytest.raises(InputError, match=f"row {row_index + 2} .*header_row=1"):
            read_content(content)
    assert read_content(content, header_row=1 if is_rejected else None).dataset.size == 13


def test_first_row_of_highest_states_is_data(read_content):
    assert read_content("a,b\n2,2\n" + "1,2\n2,1\n1,1\n" * 4).dataset.size == 13
    assert read_content("a,b\n2,2\n" + "0,1\n1,0\n" * 4, header_row=1).dataset.size == 9


def test_unnamed_numeric_column_is_not_row_names(read_content):
    body = format_rows("{number}.5,{},{}")
    with pytest.raises(InputError, match="row 2 has 3 cells"):
        read_content("a,b\n" + body)
    with pytest.raises(InputError, match="column 1 has values but no name"):
        read_content(",a,b\n" + body)


def test_row_of_dashes_in_numeric_columns_is_rejected(read_content):
    body = format_rows("{},{number}5,{number}7")
    with pytest.raises(InputError, match=r"row 2 .*looks like units"):
        read_content("ground,a,b\n,-,-\n" + body)
    assert read_content("ground,a,b\n,-,\n" + body).dataset.size == 13


def test_commented_header_without_names_is_rejected(read_content):
    with pytest.raises(InputError, match="row 1 has no column names"):
        read_content("#,,\n1,2\n3,4\n", header_row=1)
