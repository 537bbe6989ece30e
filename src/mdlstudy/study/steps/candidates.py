"""The step that gives the scores and the true error of every sampled candidate."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mdlstudy.criteria.base import Criterion
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.samples import IDENTIFIER_COLUMNS
from mdlstudy.evaluation.truth import Truth
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.strategies import SampledSearch
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.stored_samples import StoredSampleSource
from mdlstudy.study.storage.table_parts import format_bits, write_table_part


def main(
    truths_path: Path,
    samples_path: Path,
    candidates_path: OutputPath,
    sample_size: int,
    replicate_count: int,
    seed: int,
    candidate_count: int,
    candidate_set_count: int,
    criteria: list[str],
    max_parents: int | None = None,
) -> None:
    """Score the first sample of each truth. Each of `criteria` gets a column."""
    source = StoredSampleSource(
        truths_path, samples_path, sample_size, replicate_count, max_replicates=1
    )
    searches = [SampledSearch(candidate_count, seed, index) for index in range(candidate_set_count)]
    parsed_criteria = [parse_criterion(specification) for specification in criteria]
    rows = (
        row
        for case in source.generate_cases(seed)
        for row in _score_candidates(case, searches, parsed_criteria, max_parents)
    )
    header = (*IDENTIFIER_COLUMNS, "candidate_set", "candidate", "kl_bits", *criteria)
    write_table_part(candidates_path, header, rows)


def _score_candidates(
    case: EvaluationCase,
    searches: Sequence[SampledSearch],
    criteria: Sequence[Criterion],
    max_parents: int | None,
) -> Iterator[tuple[object, ...]]:
    assert isinstance(case.truth, Truth)
    dataset = case.training
    scorers = [criterion.bind(dataset, case.count_cache) for criterion in criteria]
    constraints = Constraints.from_limits(dataset.variable_count, max_parents)
    for set_index, search in enumerate(searches):
        candidates = search.get_candidates(dataset.arities, constraints)
        family_cross_entropies = case.compute_laplace_cross_entropies(candidates.families)
        kl_bits = (candidates.sum_costs(family_cross_entropies) - case.truth.entropy).clip(min=0)
        columns = [kl_bits, *map(candidates.compute_scores, scorers)]
        formatted_columns = (map(format_bits, column.tolist()) for column in columns)
        for candidate_index, cells in enumerate(zip(*formatted_columns, strict=True)):
            yield *case.identifiers, set_index, candidate_index, *cells


if __name__ == "__main__":
    run_step(main)
