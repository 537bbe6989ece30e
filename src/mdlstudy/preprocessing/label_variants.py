"""Labels that may be one state written in several ways, such as `Yes`, `yes` and `yes.`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.data.variables import get_sort_key
from mdlstudy.preprocessing.options import CasePolicy

_MAX_LISTED_GROUPS = 4
_INTEGER = re.compile(r"-?\d+\.?0*")


def fold_label(label: str) -> str:
    """Remove from `label` what a typist may vary: case, letter width and a final full stop."""
    if label.endswith(".") and label[-2:-1].isalpha():
        label = label[:-1]
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label)
    return label.casefold()


def resolve_variants(
    name: str, labels: list[str], policy: CasePolicy, diagnostics: list[Diagnostic]
) -> list[str]:
    """Keep, merge or reject the `labels` of column `name` that are equal under `fold_label`.

    Return the state of each label. A merge is appended to `diagnostics`.
    """
    if policy == "keep":
        return labels
    distinct_labels = set(labels)
    joined = "".join(distinct_labels)
    fold = str.lower if joined.isascii() and "." not in joined else fold_label  # `lower` is faster
    if len(set(map(fold, distinct_labels))) == len(distinct_labels):
        return labels
    groups = _group_variants(distinct_labels, fold_label)
    listed_groups = "; ".join(map(format_labels, groups[:_MAX_LISTED_GROUPS]))
    if policy == "stop":
        is_case_only = all(len(set(map(str.casefold, group))) == 1 for group in groups)
        difference = "case" if is_case_only else "case, width or a full stop"
        raise InputError(
            t"the labels {listed_groups} differ only in {difference}: pass "
            t"{Option('case', 'merge')} if they are one state, or {Option('case', 'keep')} if they "
            t"are different states"
        )
    message = f"in {name!r}, merged the labels {listed_groups}"
    diagnostics.append(
        Diagnostic("labels_merged", message, columns=(name,), values=tuple(map(tuple, groups)))
    )
    state_by_label = {label: group[0] for group in groups for label in group}
    return [state_by_label.get(label, label) for label in labels]


def describe_integer_variants(name: str, labels: Sequence[str]) -> list[Diagnostic]:
    """Report `labels` of column `name` that are one integer but separate states: `1` and `1.0`."""
    if "." not in "".join(labels):
        return []
    integer_labels = filter(_INTEGER.fullmatch, labels)
    groups = _group_variants(integer_labels, lambda label: label.partition(".")[0])
    if not groups:
        return []
    message = f"in {name!r}, {format_labels(groups[0])} are different states"
    return [Diagnostic("equal_numbers_kept", message, columns=(name,), values=tuple(groups[0]))]


def _group_variants(labels: Iterable[str], compute_key: Callable[[str], str]) -> list[list[str]]:
    """Return the sorted groups of two or more `labels` that have the same key."""
    labels_by_key = defaultdict(list)
    for label in sorted(labels, key=get_sort_key):
        labels_by_key[compute_key(label)].append(label)
    return [group for group in labels_by_key.values() if len(group) > 1]
