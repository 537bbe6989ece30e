"""Messages, diagnostics and errors keep their options as data until an interface formats them."""

import copy
import logging
import pickle

import pytest

from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy._runtime.errors import LimitError, prefix_errors
from mdlstudy._runtime.messages import Option, format_labels, format_message


def format_as_key(option):
    return f"<{option.name}>"


def test_template_is_formatted_like_an_f_string():
    label = "a {b}"
    assert format_message(t"{label!r} has {12345:,} rows") == f"{label!r} has {12345:,} rows"


def test_prefixed_error_keeps_its_type_and_its_options():
    with pytest.raises(LimitError) as raised, prefix_errors("a.csv"), prefix_errors("column 'x'"):
        raise LimitError(t"pass {Option('decimal', 'comma')}")
    error = raised.value
    assert str(error) == "a.csv: column 'x': pass decimal='comma'"
    assert format_message(error.message, format_as_key) == "a.csv: column 'x': pass <decimal>"
    assert repr(pickle.loads(pickle.dumps(error))) == repr(error)


@pytest.mark.parametrize(
    ("parameters", "suffix"),
    [
        ((), ""),
        (("na",), " (see <na>)"),
        (("na", "keep"), " (see <na> and <keep>)"),
        (("cut", "bins", "keep"), " (see <cut>, <bins> and <keep>)"),
    ],
)
def test_diagnostic_lists_its_parameters(parameters, suffix):
    diagnostic = Diagnostic("example", "cut 'x'", parameters=parameters)
    assert diagnostic.format(format_as_key) == f"cut 'x'{suffix}"


def test_diagnostic_survives_copying_and_logging(caplog):
    diagnostic = Diagnostic(
        "example", t"100% of {'x'!r}: pass {Option('missing', 'state')}", ("x",)
    )
    expected = "100% of 'x': pass missing='state'"
    assert str(pickle.loads(pickle.dumps(diagnostic))) == expected
    assert str(copy.deepcopy(diagnostic)) == expected
    log_diagnostics([diagnostic])
    assert caplog.record_tuples == [("mdlstudy", logging.WARNING, expected)]
    assert caplog.records[0].msg is diagnostic


def test_long_label_lists_are_truncated():
    assert format_labels(map(str, range(10))).endswith("'6', '7' and 2 more")
    assert format_labels(["x" * 61]) == repr("x" * 57 + "...")
