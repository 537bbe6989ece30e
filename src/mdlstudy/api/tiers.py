"""Tiers: a partial time order of the variables, as `learn`, `compare` and `effect` take it."""

from collections.abc import Iterable, Iterator, Mapping

from mdlstudy._runtime.errors import InputError, create_unknown_name_error, prefix_errors
from mdlstudy._runtime.messages import Option
from mdlstudy.graph.digraph import IndexEdge
from mdlstudy.preprocessing.labels import normalize_label

type Tiers = Iterable[Iterable[str] | str]  # a string is a comma-separated list of names

WILDCARD = "*"


def resolve_tiers(tiers: Tiers | None, index_by_name: Mapping[str, int]) -> dict[int, int]:
    """Map each variable that `tiers` lists, by name or by the wildcard, to its tier's index."""
    if isinstance(tiers, str):
        raise InputError(t"{Option('tiers')} takes a list of tiers, such as [[{tiers!r}], ['*']]")
    tier_by_name: dict[str, int] = {}
    with prefix_errors(t"in {Option('tiers')}"):
        for tier_index, tier in enumerate(tiers or ()):
            for name in _parse_tier(tier, index_by_name):
                if name not in index_by_name and name != WILDCARD:
                    raise create_unknown_name_error("variable", name, index_by_name)
                if tier_by_name.setdefault(name, tier_index) != tier_index:
                    raise InputError(f"{name!r} is in two tiers")
    default_tier = None if WILDCARD in index_by_name else tier_by_name.get(WILDCARD)
    return {
        variable: variable_tier
        for name, variable in index_by_name.items()
        if (variable_tier := tier_by_name.get(name, default_tier)) is not None
    }


def list_backward_edges(tier_by_variable: Mapping[int, int]) -> list[IndexEdge]:
    """List every edge from a later tier to an earlier one."""
    return [
        (parent, child)
        for parent, parent_tier in tier_by_variable.items()
        for child, child_tier in tier_by_variable.items()
        if parent_tier > child_tier
    ]


def _parse_tier(tier: Iterable[str] | str, index_by_name: Mapping[str, int]) -> Iterator[str]:
    """Yield the names in `tier`. A string is split at each comma that is not part of a name."""
    if not isinstance(tier, Iterable):
        raise InputError(f"a tier is a list of names; got {tier!r}")
    if not isinstance(tier, str):
        yield from (normalize_label(str(name)) for name in tier)
        return
    parts = tier.split(",")
    max_part_count = 1 + max(name.count(",") for name in index_by_name)
    while parts:
        prefixes = [
            normalize_label(",".join(parts[:part_count]))
            for part_count in range(1, min(len(parts), max_part_count) + 1)
        ]
        matches = [index for index, prefix in enumerate(prefixes) if prefix in index_by_name]
        match_index = max(matches, default=0)
        yield prefixes[match_index]
        del parts[: match_index + 1]
