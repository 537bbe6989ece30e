"""The metric columns of a study's table."""

from functools import lru_cache
from typing import Any, NamedTuple

from mdlstudy.evaluation import metrics
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.truth import BaseTruth
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.model_string import format_model_string
from mdlstudy.learners.result import LearningResult
from mdlstudy.study.storage.table_parts import format_bits

type Cell = str | float
type Cells = dict[str, Cell]  # by column


class MetricCells(NamedTuple):
    """One row's cells, named and ordered as the columns are. An undefined metric is empty."""

    kl_bits: Cell = ""
    mdl_bits: Cell = ""
    score_bits: Cell = ""
    structure_kl_bits: Cell = ""
    edges: Cell = ""
    parameters: Cell = ""
    shd: Cell = ""
    structure: Cell = ""
    skeleton_precision: Cell = ""
    skeleton_recall: Cell = ""
    arrow_precision: Cell = ""
    no_extension: Cell = ""
    kl_se: Cell = ""
    held_out_bits: Cell = ""
    skeleton_f1: Cell = ""
    arrow_recall: Cell = ""
    target_bits: Cell = ""
    target_rmse: Cell = ""
    target_coverage: Cell = ""
    status: Cell = "ok"  # or `error` or `timeout`, and then every other cell is empty
    graph: Cell = ""  # what a user's learner returned


def measure_result(result: LearningResult, case: EvaluationCase) -> MetricCells:
    """Compute every metric that is defined for `result` on `case`."""
    measure = _measure_against_truth if case.truth else _measure_on_held_out_rows
    cells = measure(result, case)
    if result.returned_graph is None:
        return cells
    return cells._replace(
        graph=format_model_string(result.returned_graph, result.dataset.schema.names)
    )


def _measure_against_truth(result: LearningResult, case: EvaluationCase) -> MetricCells:
    kl = metrics.compute_kl(result, case)
    kl_bits = format_bits(kl.bits)
    kl_se = format_bits(kl.standard_error) if kl.standard_error else 0
    if result.dag is None:
        return MetricCells(kl_bits=kl_bits, kl_se=kl_se)

    # With learned bins or regressions, the DAG alone does not fix the number of parameters.
    is_cacheable = case.is_complete and type(result) is LearningResult
    structure_cache = _get_structure_cache(case.truth) if is_cacheable else {}
    cache_key = (result.dag, result.unextendable_pdag)
    if cache_key not in structure_cache:
        comparison_cells = _compare_with_true_structure(result, result.dag, case)
        structure_cache[cache_key] = comparison_cells | _describe_structure(result, result.dag)
    mdl_bits = metrics.compute_mdl_bits(result.dag, case) if case.is_complete else None
    return MetricCells(
        kl_bits=kl_bits,
        kl_se=kl_se,
        mdl_bits=format_bits(mdl_bits),
        score_bits=format_bits(result.score),
        **structure_cache[cache_key],
    )


def _measure_on_held_out_rows(result: LearningResult, case: EvaluationCase) -> MetricCells:
    cells: Cells = {}
    if result.dag is not None:
        cells = _describe_structure(result, result.dag) | {"score_bits": format_bits(result.score)}
    if case.target is not None:
        cells |= _measure_target(result, case, case.target)
    held_out_bits = metrics.compute_held_out_bits(result.model, case)
    return MetricCells(held_out_bits=format_bits(held_out_bits), **cells)


def _measure_target(result: LearningResult, case: EvaluationCase, target: int) -> Cells:
    # Imported on use: they import all the parsers, and most jobs have no target.
    from mdlstudy.evaluation.target_loss import compute_number_errors, compute_target_loss
    from mdlstudy.learners.marginals import attach_marginals

    loss = compute_target_loss(result.model, case, target)
    cells: Cells = {"target_bits": format_bits(loss.bits)}
    if target not in case.training.numeric_columns:
        return cells
    model = attach_marginals(result.model, case.training)  # as `learn` does
    if target in model.number_formats:
        errors = compute_number_errors(model, case, target)
        cells["target_rmse"] = f"{errors.rmse:.9g}"
        cells["target_coverage"] = _format_fraction(errors.coverage)
    return cells


def _describe_structure(result: LearningResult, dag: Dag) -> Cells:
    schema = result.dataset.schema  # `result.model` would fit the tables
    return {
        "edges": dag.edge_count,
        "parameters": _count_parameters(result, dag),
        "structure": format_model_string(dag, schema.names),
        "no_extension": int(result.unextendable_pdag is not None),
    }


def _count_parameters(result: LearningResult, dag: Dag) -> int:
    if type(result) is LearningResult:  # this spares most jobs the import of the regressions
        return dag.count_parameters(result.dataset.arities)
    from mdlstudy.learners.forms import count_parameters

    return count_parameters(result)


def _compare_with_true_structure(result: LearningResult, dag: Dag, case: EvaluationCase) -> Cells:
    edge_errors = metrics.compute_edge_errors(result, case)
    return {
        "structure_kl_bits": format_bits(metrics.compute_structure_kl_bits(dag, case)),
        "shd": edge_errors.shd,
        "skeleton_precision": _format_fraction(edge_errors.skeleton_precision),
        "skeleton_recall": _format_fraction(edge_errors.skeleton_recall),
        "skeleton_f1": _format_fraction(edge_errors.skeleton_f1),
        "arrow_precision": _format_fraction(edge_errors.arrow_precision),
        "arrow_recall": _format_fraction(edge_errors.arrow_recall),
    }


def _format_fraction(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.6g}"


@lru_cache(maxsize=1)
def _get_structure_cache(truth: BaseTruth) -> dict[Any, Cells]:
    """Return the cache of the current `truth`, whose samples often give the same structure."""
    return {}
