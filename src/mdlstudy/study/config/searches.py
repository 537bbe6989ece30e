"""The search strategies that the key `candidates` selects."""

from mdlstudy.search.strategies import (
    AutoSearch,
    ExactSearch,
    LocalSearch,
    SampledSearch,
    SearchStrategy,
)


def create_searches(
    candidates: int | str,
    seed: int,
    candidate_set_count: int = 1,
    perturbation_count: int | None = None,
) -> list[SearchStrategy]:
    """Create a strategy for each candidate set. Only a number of `candidates` has several sets."""
    if candidates == "all":
        return [ExactSearch(require_proof=True)]
    if candidates == "auto":
        return [AutoSearch()]
    if candidates == "local":
        return [LocalSearch() if perturbation_count is None else LocalSearch(perturbation_count)]
    return [
        SampledSearch(int(candidates), seed, set_index) for set_index in range(candidate_set_count)
    ]


def is_exhaustive(candidates: int | str) -> bool:
    """Test whether the search considers all of its `candidates`, as the oracles require."""
    return candidates not in ("local", "auto")
