"""Diagnostics for questions that a learned model answers without support in its training rows."""

from collections.abc import Collection

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy.data.rows import Rows
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.values.formatting import NumberFormat


def describe_interventions(model: EncodedModel, variables: Collection[int]) -> list[Diagnostic]:
    """State what an intervention on `variables` assumes."""
    if not variables:
        return []
    message = (
        "an intervention trusts the directions of the model's edges, which data alone seldom "
        "fix, and assumes no hidden confounder"
    )
    names = tuple(model.names[variable] for variable in variables)
    return [Diagnostic("edge_directions_trusted", message, columns=names)]


def describe_absent_paths(
    model: EncodedModel, intervened_variables: Collection[int], targets: Collection[int]
) -> list[Diagnostic]:
    """Name the `intervened_variables` that are ancestors of `targets` in no network."""
    if not intervened_variables or not targets:
        return []
    unconnected_variables = set(intervened_variables)
    for network in model.mixture.networks:
        ancestors = set(targets)
        for child in reversed(network.order):
            if child in ancestors:
                ancestors.update(network.families[child].parents)
        unconnected_variables -= ancestors
    return [
        Diagnostic(
            "no_causal_path",
            f"the graph has no directed path from {name!r} to a target, which is not evidence "
            "that it has no effect: estimate that with effect",
            columns=(name,),
        )
        for name in (model.names[variable] for variable in sorted(unconnected_variables))
    ]


def describe_extrapolation(model: EncodedModel, cells: Rows) -> list[Diagnostic]:
    """Name the numbers in the one row of `cells` that are outside the training range."""
    diagnostics = []
    for variable, number_format in model.number_formats.items():
        numbers = cells.numbers[variable]
        lower, upper = _bound_training_range(number_format)
        if numbers[0] < lower or numbers[0] > upper:
            name = model.names[variable]
            (text,) = number_format.format(numbers)
            message = (
                f"{text} is outside the training range of {name!r}: the model extrapolates, and "
                "its intervals do not cover that"
            )
            diagnostics.append(Diagnostic("outside_training_range", message, (name,), (text,)))
    return diagnostics


def _bound_training_range(number_format: NumberFormat) -> tuple[float, float]:
    """Return bounds that hold every training value.

    A learned grid reaches one training range past either end, unless it stops at zero.
    """
    grid = number_format.grid
    margin = max((grid.upper - grid.lower) / 3 - grid.resolution, 0)
    lower_margin = margin if abs(grid.lower) > grid.resolution else 0
    upper_margin = margin if abs(grid.upper) > grid.resolution else 0
    half_step = grid.resolution / 2
    return grid.lower + lower_margin - half_step, grid.upper - upper_margin + half_step
