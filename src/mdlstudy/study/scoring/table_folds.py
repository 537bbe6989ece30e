"""The folds of a study's real tables."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.folds import CrossValidation
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.matching import find_variable
from mdlstudy.study.config.messages import contains_option
from mdlstudy.study.config.table_entries import get_table_options


def generate_folds(
    entries: Iterable[Mapping[str, Any]], fold_count: int, seed: int
) -> Iterator[EvaluationCase]:
    """Yield the folds of each of `entries`, which are those of the key `data`."""
    for entry in entries:
        file = entry["file"]
        dataset = _read_table(entry)
        # A table is the row's `truth`, with no complexity. Each fold adds its index as `replicate`.
        identifiers = (file, "", "", dataset.size)
        with prefix_errors(file):
            target = find_variable(entry["target"], dataset.schema) if "target" in entry else None
            cross_validation = CrossValidation(dataset, fold_count, identifiers, target)
        yield from cross_validation.generate_cases(seed)


def _read_table(entry: Mapping[str, Any]) -> Dataset:
    file = entry["file"]
    options = get_table_options(entry)
    required_columns = [normalize_label(entry["target"])] if "target" in entry else []
    try:
        dataset, _ = read_dataset(
            file, options, required_columns=required_columns, break_ties_by_value=True
        )
    except InputError as error:
        if not contains_option(error.message):
            raise
        hint = f"In a study, an option goes beside the file: {{file: {file}, na: [NA]}}"
        raise InputError(t"{error.message}. {hint}") from None
    return dataset
