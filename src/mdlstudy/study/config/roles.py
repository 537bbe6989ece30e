"""The key `audit`: which study has each role in the audit and in the comparison of criteria."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

EVIDENCE_GROUPS = ("as_read", "reseeded", "reread")  # the claims are measured on each group

_DEFAULT_AS_READ = {
    "five": "audit_five",
    "sampled": "audit_sampled",
    "exact": "audit_exact",
    "five_sampled": "audit_five_sampled",
    "remedies_sampled": "remedies_sampled",
    "remedies_exact": "remedies_exact",
    "large_sampled": "large_sampled",
    "large_exact": "large_exact",
    "trees_sampled": "trees_sampled",
    "trees_exact": "trees_exact",
}
_DEFAULT_STUDIES: dict[str, Any] = {
    "as_read": _DEFAULT_AS_READ,
    "reseeded": {role: f"{name}_reseeded" for role, name in _DEFAULT_AS_READ.items()},
    "reread": {
        "five": "readings_five",
        "sampled": "readings_sampled",
        "exact": "readings_exact",
        "remedies_sampled": "remedies_sampled",
        "remedies_exact": "remedies_exact",
    },
    "refitted": {"criteria": "estimators_random", "networks": "estimators_networks"},
    "figure_5": {"sampled": "stochastic", "exact": "exact"},
    "convergence": "convergence",
    "candidates_limit": "variables_10",
    "criteria": "criteria_random",
    "weights": "data_weight",
    "networks": "criteria_networks",
}


class AuditRoles:
    """The studies of each role. A nested role is written with a dot, as in `as_read.five`."""

    def __init__(self, audit: Mapping[str, Any] | None, study_names: Collection[str]) -> None:
        default_sweeps = {
            f"{prefix}_sweep": [
                name for name in study_names if re.fullmatch(rf"{prefix}_\d+", name)
            ]
            for prefix in ("variables", "candidates")
        }
        self._names_by_role = dict(_flatten_roles(_DEFAULT_STUDIES | default_sweeps))
        self._names_by_role.update(_flatten_roles(audit or {}))
        self._study_names = study_names
        # The config that `init` writes has neither the key nor a study with a default name.
        self.has_audit = audit is not None or any(map(self.get_group, EVIDENCE_GROUPS))

    def get_study(self, role: str) -> str | None:
        """Return the name of the study that has `role`, or None if the config lacks it."""
        return next(iter(self.get_studies(role)), None)

    def get_studies(self, role: str) -> list[str]:
        """Return the names of all the config's studies that have `role`, which may be a list."""
        return [name for name in self._names_by_role[role] if name in self._study_names]

    def get_group(self, group: str) -> dict[str, str]:
        """Map each role of `group` to the name of its study, if the config has that study."""
        studies = {}
        for role in self._names_by_role:
            role_group, _, inner_role = role.partition(".")
            if role_group == group and (study := self.get_study(role)):
                studies[inner_role] = study
        return studies

    def list_missing_studies(self) -> list[str]:
        """List the studies that a role names and the config lacks, as `NAME (audit.ROLE)`."""
        return [
            f"{name} (audit.{role})"
            for role, names in self._names_by_role.items()
            for name in names
            if name not in self._study_names
        ]


def _flatten_roles(roles: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for role, value in roles.items():
        if isinstance(value, Mapping):
            yield from _flatten_roles(value, f"{role}.")
        else:
            yield prefix + role, [value] if isinstance(value, str) else value
