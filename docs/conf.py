"""The manual as a site: `./run sphinx-build -W -q -E -c docs . site`.

The source directory is the repository, so that a link is the same on the site and in the plain
Markdown. What only the site has, the menu and the reference, is appended to the pages here.
"""

import inspect
import re
import shutil
from pathlib import Path

import click

import mdlstudy
from mdlstudy.cli.main import app as cli_app

MENU = {
    "Start here": "docs/paper docs/your-method docs/your-data docs/install",
    "The study": "docs/findings docs/results docs/law docs/method docs/adaptive docs/hybrid"
    " docs/text",
    "Running studies": "docs/workflow docs/structure docs/cluster results/README",
    "Your tables": "docs/tables docs/learning docs/bins docs/missing-values docs/predictions"
    " docs/effects docs/power docs/network-files",
    "Reference": "docs/commands docs/python docs/settings docs/limits docs/performance CHANGELOG",
    "Development": "docs/architecture CONTRIBUTING",
}

project = html_title = "mdlstudy"
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "results/README.md"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 4
myst_enable_extensions = ["deflist", "html_image"]
smartquotes = False  # they would turn --option into a dash
highlight_language = "text"
default_role = "literal"
autodoc_typehints = "none"  # the docstrings give the types in words
napoleon_use_ivar = True
napoleon_use_param = False  # keeps parameters that share a sentence together
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False


def render_menu():
    return "".join(
        f"```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages.split()) + "\n```\n"
        for caption, pages in MENU.items()
    )


def render_command_reference():
    root_context = click.Context(cli_app, info_name="mdlstudy")
    blocks = []
    for name in cli_app.list_commands(root_context):
        command = cli_app.get_command(root_context, name)
        context = click.Context(command, root_context, name)
        description, _, examples = inspect.cleandoc(command.help).partition("\b\n")
        usage = f"{command.get_usage(context)}\n\n{examples}".strip()
        blocks += [f"## {name}", _escape_markdown(description), f"```\n{usage}\n```"]
        for parameter in command.params:
            if isinstance(parameter, click.Option):
                flags, help_text = parameter.get_help_record(context)
                blocks.append(f"`{flags}`\n: {_escape_markdown(help_text)}")
    return "\n\n".join(blocks)


def render_python_reference():
    class_names = [name for name in mdlstudy.__all__ if inspect.isclass(getattr(mdlstudy, name))]
    blocks = ["## Functions"]
    for name in mdlstudy.__all__:
        if name not in class_names:
            blocks.append(_wrap_directive(f"autofunction:: mdlstudy.{name}"))
    blocks.append("## Classes")
    for name in [*class_names, "text.selection.OrderSelection"]:
        directive = f"autoclass:: mdlstudy.{name}"
        if methods := {"Model": "log_prob, query, sample", "Schema": "encode"}.get(name):
            directive += f"\n   :members: {methods}"
        blocks.append(_wrap_directive(directive))
    return "\n\n".join(blocks)


def render_settings():
    return "```{literalinclude} ../config.yaml\n:language: yaml\n```\n"


def _escape_markdown(text):
    return re.sub(r"([*_<\[\\])", r"\\\1", text)


def _wrap_directive(directive):
    return f"```{{eval-rst}}\n.. {directive}\n```"


PAGE_RENDERERS = {
    "README": render_menu,
    "docs/commands": render_command_reference,
    "docs/python": render_python_reference,
    "docs/settings": render_settings,
}


def append_generated_text(app, page, source):
    if page in PAGE_RENDERERS:
        source[0] += "\n\n" + PAGE_RENDERERS[page]()


def write_index(app, error):
    if not error:
        shutil.copyfile(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", append_generated_text)
    app.connect("build-finished", write_index)
