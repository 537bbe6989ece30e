"""Tables and escaping for a terminal."""

from mdlstudy.reporting.terminal import TableColumn, escape_control_characters, format_table


def test_only_unprintable_characters_are_escaped():
    assert escape_control_characters("é 年\x1b[2J\n") == "é 年\\x1b[2J\\n"


def test_columns_are_aligned_by_display_width():
    columns = [
        TableColumn("name", ["年齢層", "a\tb"], "left"),
        TableColumn("bits", ["1.5", "1,000.0"]),
        TableColumn("note", ["", "x"], "left"),
    ]
    assert format_table(columns) == [
        "name       bits  note",
        "------  -------  ----",
        "年齢層      1.5",
        "a\\tb    1,000.0  x",
    ]
