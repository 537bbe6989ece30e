# Declarations of figures, findings and targets, for which publish.smk defines the rules.

from collections import defaultdict, namedtuple

from mdlstudy._runtime.installation import PROJECT_DIRECTORY
from mdlstudy.study.execution.checksums import verify_checksum

FigureDeclaration = namedtuple("FigureDeclaration", "plot target caption options table_paths")
FindingDeclaration = namedtuple("FindingDeclaration", "template target facts table_paths")

FIGURES = {}
FINDINGS = {}
TARGET_PATHS = defaultdict(list)  # the files of each named target
STUDY_PATHS = {}  # the files of each study's own target
COVERED_STUDIES = set()  # those that a named target analyses, which the default target then omits


def declare_figure(name, plot, *, target, caption=None, options={}, **table_paths):
    """Declare figures/NAME.pdf, .svg and .png, unless one of `table_paths` is None or empty.

    `plot` is a `module:function` of mdlstudy.reporting.plots. It receives the tables as DataFrames,
    and `options`. The caption is workflow/report/CAPTION.rst, where `caption` defaults to `name`.
    """
    if not all(table_paths.values()):
        return
    FIGURES[name] = FigureDeclaration(plot, target, caption or name, options, table_paths)
    if target:
        add_to_target(target, get_image_paths(name), table_paths)


def declare_finding(name, *, target, facts={}, **table_paths):
    """Declare results/findings/NAME.md, rendered from workflow/findings/NAME.md.jinja.

    The template receives the tables as DataFrames, and `facts`. A table whose path is None or empty
    is left undefined.
    """
    defined_paths = {variable: paths for variable, paths in table_paths.items() if paths}
    FINDINGS[name] = FindingDeclaration(f"{name}.md.jinja", target, facts, defined_paths)
    if target:
        add_to_target(target, [get_finding_path(name)], defined_paths)


def add_to_target(target, output_paths, table_paths):
    """Add `output_paths` to `target`, and mark the studies of `table_paths` as covered."""
    TARGET_PATHS[target] += output_paths
    for table_path in flatten(table_paths.values()):
        if match := re.match(r"results/tables/([^/@]+)", table_path):
            COVERED_STUDIES.add(match[1])


def get_image_paths(figure_name):
    """Return the paths of a figure in each format."""
    return [f"figures/{figure_name}.{suffix}" for suffix in ("pdf", "svg", "png")]


def get_finding_path(finding_name):
    """Return the path of one section of the findings."""
    return f"results/findings/{finding_name}.md"


def get_declared_findings(*names):
    """Return those of `names` that the config can produce."""
    return [name for name in names if name in FINDINGS]


def find_linked_figures(finding_name):
    """Find the declared figures that the template of a finding links to."""
    template_path = PROJECT_DIRECTORY / "workflow/findings" / FINDINGS[finding_name].template
    linked_names = re.findall(r"\]\(figures/([\w/-]+)\.png\)", template_path.read_text("utf-8"))
    return {name for name in linked_names if name in FIGURES}


def mark_for_report(path, category, *, caption=None, subcategory=None, item=None):
    """Mark an output for the report. `caption` names a file in workflow/report/, as `path` does."""

    def verify_and_get_category(wildcards):
        # Making a report is not a job, so nothing else verifies the files that it includes.
        with exit_on_input_error():
            verify_checksum(Path(path.format(**wildcards)))
        return category

    return report(
        path,
        caption=str(PROJECT_DIRECTORY / f"workflow/report/{caption or Path(path).stem}.rst"),
        category=verify_and_get_category,
        subcategory=subcategory,
        labels={"item": item or Path(path).name},
    )
