"""Every public name documents exactly its parameters or fields, and its examples work."""

import dataclasses
import doctest
import inspect
import re

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.preprocessing.options import TableOptions

PUBLIC_METHODS = [
    "Learned.plot",
    "Learned.write_report",
    "Model.log_prob",
    "Model.query",
    "Model.sample",
    "Schema.encode",
]
PUBLIC_NAMES = [*mdlstudy.__all__, *PUBLIC_METHODS]


def resolve_name(name):
    value = mdlstudy
    for attribute in name.split("."):
        value = getattr(value, attribute)
    return value


def parse_section_names(docstring, heading):
    """Return the names that the entries of a numpydoc section define, such as `a, b : int`."""
    match = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", docstring, re.M | re.S)
    entries = re.findall(r"^\S.*", match[1], re.M) if match else []
    return {name.strip("* ") for entry in entries for name in entry.split(" : ")[0].split(",")}


def test_section_parser_ignores_names_in_descriptions():
    docstring = "Parameters\n---\nrows, **more : int\n    Needs a seed.\n\nReturns\n---\nfloat\n"
    assert parse_section_names(docstring, "Parameters") == {"rows", "more"}


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_docstring_lists_exactly_the_parameters_or_fields(name):
    value = resolve_name(name)
    docstring = inspect.getdoc(value)
    if dataclasses.is_dataclass(value):
        field_names = {field.name for field in dataclasses.fields(value)}
        attribute_names = parse_section_names(docstring, "Attributes")
        assert field_names <= attribute_names
        assert all(hasattr(value, attribute) for attribute in attribute_names - field_names)
    elif value in (mdlstudy.InputError, mdlstudy.LimitError):  # users only catch these
        assert not parse_section_names(docstring, "Parameters")
    else:
        assert parse_section_names(docstring, "Parameters") == {
            *inspect.signature(value).parameters
        } - {"self"}


def test_learn_documents_every_table_option():
    documented = parse_section_names(inspect.getdoc(mdlstudy.learn), "Other Parameters")
    assert documented == TableOptions.__optional_keys__ - {"keep_all_rows"}


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_docstring_examples_work(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    value = resolve_name(name)
    namespace = {"mdlstudy": mdlstudy, "np": np, "pd": pd}
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(value), namespace, name, None, None)
    assert test.examples or not inspect.isfunction(value)
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, out=report.append).failed, "".join(report)
