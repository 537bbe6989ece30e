"""Inputs and a parser for the tests of the HTML report."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import pandas as pd

SCRIPT_NAME = "</script><script>document.title='x'</script>"
HEBREW_NAME = "דירוג (1)"
SPECIAL_NAMES = [SCRIPT_NAME, "$x$", HEBREW_NAME, '{{ 7 * 7 }} "&amp;']


def create_special_rows(row_count=600):
    """Create a table whose names and labels look like markup, and whose blanks are evidence."""
    rng = np.random.default_rng(0)
    ages = rng.integers(18, 90, row_count)
    is_male = rng.random(row_count) < 0.5
    is_blank = is_male & (rng.random(row_count) < 0.6)
    columns = [
        ages,
        np.where(is_male, "<img src=x>", "]]>"),
        np.where(rng.random(row_count) < ages / 100, "<b>&", "مرحبا"),
        np.where(is_blank, np.nan, (ages + rng.normal(0, 5, row_count)).round(3)),
    ]
    rows = pd.DataFrame(dict(zip(SPECIAL_NAMES, columns, strict=True)))
    return rows.assign(id=[f"patient{index:05}" for index in range(row_count)])


class _TreeParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag == "meta":
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def parse_html(text):
    """Parse a page into an ElementTree element, and fail on unbalanced tags."""
    parser = _TreeParser()
    parser.feed(text.strip())
    return parser.builder.close()


def get_text(element):
    return "".join(element.itertext())


def list_table_rows(element):
    return [[*map(get_text, row)] for row in element.iterfind(".//tbody/tr")]
