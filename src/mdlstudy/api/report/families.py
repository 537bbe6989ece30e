"""The section of a report for each variable of a network or an average."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from mdlstudy.api.report.responses import describe_regression
from mdlstudy.api.report.tables import describe_table
from mdlstudy.drawing import svg
from mdlstudy.drawing.distributions import format_percentage
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.regression import Regression
from mdlstudy.model.network import Network
from mdlstudy.model.overview.marginals import Marginals
from mdlstudy.model.values.factorization import Family
from mdlstudy.reporting.html.page import FamilySection, VariableSection

_MAX_ROOT_BARS = 16
_ROOT_CHART_WIDTH = 270


def describe_variables(
    model: Network | Average, best_parents: Mapping[str, Sequence[str]], marginals: Marginals
) -> list[VariableSection]:
    """Describe each variable of `model`, and then each of its missingness indicators."""
    sections = []
    for child, name in enumerate(model.names):
        if isinstance(model, Network):
            family = model.families[child]
            section = _describe_family(family, marginals)
        else:
            family, weight = _select_family(model, child, best_parents[name])
            section = _describe_family(family, marginals)
            note = f"This set of parents has {format_percentage(weight)} of the average's weight."
            section = section._replace(notes=[*section.notes, note])
        sections.append(VariableSection(name, family.parents, section))
    for family in model.indicators.distributions if model.indicators else ():
        section = _describe_family(family, marginals)._replace(form="missingness indicator")
        name = marginals.model.names[family.child]
        sections.append(VariableSection(name, family.parents, section))
    return sections


def _select_family(
    average: Average, child: int, parent_names: Sequence[str]
) -> tuple[Family, float]:
    """Select the heaviest family with `parent_names`, or else with the heaviest parent set.

    Return it with the total weight of the networks in which `child` has those parents.
    """
    weights: dict[frozenset[int], float] = defaultdict(float)
    families: dict[frozenset[int], Family] = {}
    for index in (-average.weights).argsort(kind="stable").tolist():
        family = average.networks[index].families[child]
        weights[frozenset(family.parents)] += average.weights[index]
        families.setdefault(frozenset(family.parents), family)
    parents = frozenset(average.schema.index_by_name[name] for name in parent_names)
    if parents not in families:
        parents = max(weights, key=weights.__getitem__)
    return families[parents], weights[parents] / sum(weights.values())


def _describe_family(family: Family, marginals: Marginals) -> FamilySection:
    if not family.parents:
        chart = marginals.create_chart(family.child, _MAX_ROOT_BARS)
        name = marginals.model.names[family.child]
        plot = svg.create_svg(chart.draw(_ROOT_CHART_WIDTH), _ROOT_CHART_WIDTH, chart.height, name)
        return FamilySection("", plots=[plot])
    if isinstance(family, Regression):
        return describe_regression(family, marginals)
    return describe_table(family, marginals)
