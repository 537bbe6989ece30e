"""Messages name an option by its keyword in Python, and by its flag at the command line."""

import ast
import inspect
import re
from pathlib import Path

import click
import pytest

import mdlstudy
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.installation import PACKAGE_DIRECTORY
from mdlstudy._runtime.messages import Option
from mdlstudy.cli.flags import format_flag, get_flag
from mdlstudy.cli.main import app
from mdlstudy.preprocessing.options import TableOptions

from support.api_examples import create_indicator_network, write_model

FLAG_PATTERN = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
PACKAGES_WITH_FLAGS = ("cli", "study")
API_COMMAND_NAMES = [name for name in app.commands if name in mdlstudy.__all__]


@pytest.fixture(scope="module")
def source_nodes():
    """Every syntax node of the package, with the relative path of its file."""
    return [
        (path.relative_to(PACKAGE_DIRECTORY), node)
        for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
    ]


def list_options(command_name):
    parameters = app.commands[command_name].params
    return [parameter for parameter in parameters if isinstance(parameter, click.Option)]


def collect_flags(command_name):
    return {flag for option in list_options(command_name) for flag in option.opts}


def collect_keywords(function_name):
    """Collect the parameter names of a public function, including its table options."""
    keywords = set(inspect.signature(getattr(mdlstudy, function_name)).parameters)
    if "table_options" in keywords:
        keywords |= TableOptions.__annotations__.keys()
    return keywords


def find_strings(node):
    """Find the string literals in the syntax tree `node`."""
    constants = (child.value for child in ast.walk(node) if isinstance(child, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def find_option_names(node):
    """Find the keywords that `node` refers to, if it creates an `Option` or a `Diagnostic`."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
        return []
    if node.func.id == "Option":
        class_object = Option
        parameter_name = "name"
    elif node.func.id == "Diagnostic":
        class_object = Diagnostic
        parameter_name = "parameters"
    else:
        return []
    keywords = {keyword.arg: keyword.value for keyword in node.keywords}
    arguments = inspect.signature(class_object).bind(*node.args, **keywords).arguments
    return find_strings(arguments[parameter_name]) if parameter_name in arguments else []


def test_no_library_string_names_a_flag(source_nodes):
    all_flags = set().union(*map(collect_flags, app.commands))
    assert {"--keep", "--max-parents", "--require"} <= all_flags
    violations = [
        f"{path}:{node.lineno}: {flag}"
        for path, node in source_nodes
        if path.parts[0] not in PACKAGES_WITH_FLAGS and isinstance(node, ast.Constant)
        for flag in FLAG_PATTERN.findall(str(node.value))
        if flag in all_flags
    ]
    assert violations == []


def test_every_option_in_a_message_is_a_keyword_with_a_flag(source_nodes):
    valid_names = {
        keyword
        for name in API_COMMAND_NAMES
        for keyword in collect_keywords(name)
        if get_flag(keyword) in collect_flags(name)
    }
    path_by_name = {name: path for path, node in source_nodes for name in find_option_names(node)}
    assert {"decimal", "ignore", "max_parents", "required"} <= path_by_name.keys()
    assert {name: path for name, path in path_by_name.items() if name not in valid_names} == {}


@pytest.mark.parametrize("command_name", API_COMMAND_NAMES)
def test_get_flag_agrees_with_the_declared_options(command_name):
    keywords = collect_keywords(command_name)
    for option in list_options(command_name):
        if option.name in keywords:
            assert get_flag(option.name) in option.opts


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        (Option("max_parents"), "--max-parents"),
        (Option("max_parents", 1), "--max-parents 1"),
        (Option("bins", 0), "--bins 0"),
        (Option("no_header", True), "--no-header"),
        (Option("weights", ""), "--weights ''"),
        (Option("keep", ["id", "first name"]), "--keep id --keep 'first name'"),
        (Option("required", ["a->b"]), "--require 'a->b'"),
        (Option("cut", {"age": [12, 18]}), "--cut age=12,18"),
    ],
)
def test_format_flag(option, expected):
    assert format_flag(option) == expected


def test_a_diagnostic_has_both_wordings(run_cli):
    rows = "".join(f"{age},{age > 50}\n" for age in [*range(20, 80)] * 3)
    Path("rows.csv").write_text("age,is_senior\n" + rows)
    bins = "'age' into the bins (-inf, 50], (50, inf)"

    learned = mdlstudy.learn("rows.csv", criterion="adaptive")
    assert learned.notes[-1] == f"cut {bins} (see `cut`, `bins` and `keep`)"
    result = run_cli("learn", "rows.csv", "--criterion", "adaptive", "--json")
    assert result.json["notes"][-1] == f"cut {bins} (see --cut, --bins and --keep)"
    assert f"Cut {bins} (see --cut, --bins and --keep)\n" in result.stderr


def test_an_error_has_both_wordings(run_cli):
    model_file = write_model(create_indicator_network(["(-inf, 2024-03-31]", "(2024-03-31, inf)"]))
    with pytest.raises(mdlstudy.InputError, match="date_order='dmy'") as error_info:
        mdlstudy.query(model_file, "y", {"x": "03/04/2024"})
    expected_message = re.sub(r"date_order='(\w+)'", r"--date-order \1", str(error_info.value))

    arguments = ["query", model_file, "--target=y", "--given=x=03/04/2024", "--json"]
    assert run_cli(*arguments).stderr == f"Error: {expected_message}\n"
    assert run_cli(*arguments, "--date-order=dmy").json["probabilities"]["#1"] == 1
