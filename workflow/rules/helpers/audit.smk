# The tables and resources of the studies that have a role in the audit.

from mdlstudy.study.config.roles import EVIDENCE_GROUPS, AuditRoles

ROLES = AuditRoles(config.get("audit"), STUDIES)
EMPTY_GROUP_ESTIMATE = 300  # of any resource, for an evidence group without studies


def get_role_table_path(role, table_name):
    """Return the path of a derived table of the study that has `role`, or None without one."""
    return get_table_path(ROLES.get_study(role), table_name)


def get_sweep_summary_paths(role):
    """List the summary of each point of the studies that have `role`."""
    points = (point for name in ROLES.get_studies(role) for point in STUDIES[name].points)
    return [get_table_path(point.name, "summary") for point in points]


def get_evidence_paths(wildcards):
    """Map each role of an evidence group to its means by truth, and add the candidate tables."""
    study_names = ROLES.get_group(wildcards.evidence_group)
    paths = {role: get_table_path(name, "truths") for role, name in study_names.items()}
    for role in ("sampled", "five_sampled"):
        if study_names.get(role) in SAMPLED_STUDY_NAMES:
            paths[f"{role}_candidates"] = get_table_path(study_names[role], "candidates")
    return paths


def estimate_group_maximum(wildcards, estimate):
    """Return the maximum of `estimate`, a method of StudyResources, over an evidence group."""
    study_names = ROLES.get_group(wildcards.evidence_group).values()
    estimates = (estimate(get_resources(name)) for name in study_names)
    return max(estimates, default=EMPTY_GROUP_ESTIMATE)


def find_audited_studies():
    """Find the names of the studies that the audit reads, or of the sweeps that contain them."""
    return {
        name.partition("@")[0]
        for group in (*EVIDENCE_GROUPS, "refitted")
        for name in ROLES.get_group(group).values()
    }


def get_contrast_means_paths(wildcards):
    """List the means by truth of a role's study, and then of its refit with other estimators."""
    roles = (wildcards.role, f"refitted.{wildcards.role}")
    return [get_role_table_path(role, "truths") for role in roles if ROLES.get_study(role)]


def get_truths_paths(study_name):
    """List the files of a study's truths, one for each batch."""
    batch_indices = STUDIES[study_name].batch_indices
    return expand(rules.truths.output.truths_path, study=study_name, batch=batch_indices)
