# The audit: a verdict on each claim, and what exact search changes.

SAMPLED_AUDIT_STUDY = ROLES.get_study("as_read.sampled")
EXACT_AUDIT_STUDY = ROLES.get_study("as_read.exact")
CONVERGENCE_STUDY = ROLES.get_study("convergence")

# Without its studies a path is None, which omits a figure and leaves a template variable undefined.
SEARCH_TABLES = dict(
    sampled=get_table_path(SAMPLED_AUDIT_STUDY, "summary"),
    exact=get_table_path(EXACT_AUDIT_STUDY, "summary"),
    ratios=SAMPLED_AUDIT_STUDY and EXACT_AUDIT_STUDY and "results/audit/search.csv",
)
CONVERGENCE_TABLES = {
    name: CONVERGENCE_STUDY and f"results/audit/{name}.csv" for name in ("split", "winners")
}
FIGURE_5_STUDY = STUDIES.get(ROLES.get_study("figure_5.sampled"))
HAS_TREE_VARIANTS = (
    ROLES.has_audit
    and FIGURE_5_STUDY is not None
    and FIGURE_5_STUDY.name in SAMPLED_STUDY_NAMES
    and FIGURE_5_STUDY.inputs.random_truths is not None
    and FIGURE_5_STUDY.variable_count <= 20  # the step enumerates the joint distribution
    and {"mdl", "chow_liu", "min", "max"} <= {*FIGURE_5_STUDY.criteria, *FIGURE_5_STUDY.baselines}
)
TREE_VARIANTS_PATH = "results/audit/tree_variants.csv" if HAS_TREE_VARIANTS else None
COVERED_STUDIES.update(find_audited_studies())


if ROLES.has_audit:
    missing_studies = ROLES.list_missing_studies()
    if missing_studies and snakemake_internals.is_main_process(workflow):
        logger.warning(
            f"The config has no study {', '.join(missing_studies)}. Claims that need one are "
            "marked untested: name the right study under `audit:`."
        )

    rule statistics:
        """Run every check of every claim on one group of studies."""
        input:
            unpack(get_evidence_paths),
        output:
            checks_path=mark_for_report(
                "results/audit/parts/{evidence_group}.csv",
                "audit",
                caption="parts",
                item="parts/{evidence_group}.csv",
            ),
        log:
            "results/logs/audit/{evidence_group}.log",
        wildcard_constraints:
            evidence_group=format_alternatives(EVIDENCE_GROUPS),
        conda:
            CONDA_ENVIRONMENT
        threads: 1
        resources:
            mem_mb=scale_with_attempt(
                lambda w: 2 * estimate_group_maximum(w, StudyResources.estimate_means_mb)
            ),
            runtime=scale_with_attempt(
                lambda w: estimate_group_maximum(w, StudyResources.estimate_summary_minutes)
            ),
        params:
            **create_step_params("statistics", lambda w: dict(evidence_group=w.evidence_group)),
        shell:
            format_step_command("statistics")

    rule claims:
        """Give a verdict on each claim, and test whether another seed or reading changes it."""
        input:
            as_read_path="results/audit/parts/as_read.csv",
            reseeded_path="results/audit/parts/reseeded.csv",
            reread_path="results/audit/parts/reread.csv",
        output:
            claims_path=mark_for_report("results/claims.csv", "audit"),
            by_part_path="results/audit/by_part.csv",
            by_size_path="results/audit/by_size.csv",
            readings_path=mark_for_report("results/audit/readings.csv", "audit"),
        log:
            "results/logs/audit/claims.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("claims"),
        shell:
            format_step_command("claims")


if SEARCH_TABLES["ratios"]:

    rule search_ratios:
        """Measure what exact search changes, with paired intervals."""
        input:
            sampled_means_path=get_table_path(SAMPLED_AUDIT_STUDY, "truths"),
            exact_means_path=get_table_path(EXACT_AUDIT_STUDY, "truths"),
        output:
            ratios_path=SEARCH_TABLES["ratios"],
        log:
            "results/logs/audit/search.log",
        conda:
            CONDA_ENVIRONMENT
        threads: 1
        resources:
            mem_mb=scale_with_attempt(
                lambda w: 2 * get_resources(SAMPLED_AUDIT_STUDY).estimate_means_mb()
            ),
            runtime=scale_with_attempt(
                lambda w: get_resources(SAMPLED_AUDIT_STUDY).estimate_summary_minutes()
            ),
        params:
            **create_step_params("search_ratios"),
        shell:
            format_step_command("search_ratios")


if ROLES.has_audit and CONVERGENCE_STUDY:

    rule split:
        """Decompose the error, and find the winner at each sample size."""
        input:
            means_path=get_table_path(CONVERGENCE_STUDY, "truths"),
        output:
            decomposition_path=CONVERGENCE_TABLES["split"],
            winners_path=CONVERGENCE_TABLES["winners"],
        log:
            "results/logs/audit/split.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("split"),
        shell:
            format_step_command("convergence")


if HAS_TREE_VARIANTS:

    rule tree_variants:
        """Measure the trees that the paper might have had in place of Chow and Liu's."""
        input:
            truths_paths=get_truths_paths(FIGURE_5_STUDY.name),
            means_path=get_table_path(FIGURE_5_STUDY.name, "truths"),
        output:
            variants_path=TREE_VARIANTS_PATH,
        log:
            "results/logs/audit/tree_variants.log",
        conda:
            CONDA_ENVIRONMENT
        threads: 1
        resources:
            mem_mb=scale_with_attempt(1000),
            runtime=scale_with_attempt(10),
        params:
            **create_step_params(
                "tree_variants",
                dict(replicate_count=FIGURE_5_STUDY.replicate_count, seed=FIGURE_5_STUDY.seed),
            ),
        shell:
            format_step_command("tree_variants")


if ROLES.has_audit:
    VERDICT_TABLES = dict(
        claims=rules.claims.output.claims_path,
        by_part=rules.claims.output.by_part_path,
        by_size=rules.claims.output.by_size_path,
        readings=rules.claims.output.readings_path,
        checks=rules.claims.input.as_read_path,
    )
    CANDIDATE_SWEEP_TABLES = dict(
        by_candidates=get_sweep_summary_paths("candidates_sweep"),
        all_candidates=get_role_table_path("candidates_limit", "summary"),
    )

    declare_figure(
        "sampled_against_exact",
        "audit:plot_sampled_against_exact",
        target="audit",
        sampled=get_table_path(SAMPLED_AUDIT_STUDY, "bands"),
        exact=get_table_path(EXACT_AUDIT_STUDY, "bands"),
    )
    declare_figure(
        "verdicts",
        "audit:plot_verdicts",
        target="audit",
        claims=VERDICT_TABLES["claims"],
        by_size=VERDICT_TABLES["by_size"],
    )
    declare_figure(
        "winner_map",
        "convergence:plot_winner_map",
        target="audit",
        winners=CONVERGENCE_TABLES["winners"],
    )
    declare_figure(
        "error_split",
        "convergence:plot_error_split",
        target="audit",
        decomposition=CONVERGENCE_TABLES["split"],
    )
    declare_figure(
        "variables_sweep",
        "sweeps:plot_variables_sweep",
        target="audit",
        summaries=get_sweep_summary_paths("variables_sweep"),
    )
    declare_figure(
        "candidates_sweep",
        "sweeps:plot_candidates_sweep",
        target="audit",
        summaries=CANDIDATE_SWEEP_TABLES["by_candidates"],
        exact=CANDIDATE_SWEEP_TABLES["all_candidates"],
    )
    if CONVERGENCE_STUDY:
        declare_figure(
            "convergence",
            "study:plot_error_by_size",
            target="audit",
            caption="study_error",
            options=dict(title=format_study_title(STUDIES[CONVERGENCE_STUDY])),
            summary=get_table_path(CONVERGENCE_STUDY, "summary"),
        )

    for finding_name in ("introduction", "results_introduction", "later_choices"):
        declare_finding(finding_name, target=None)
    if SEARCH_TABLES["ratios"]:
        for finding_name in ("search_conclusion", "search"):
            declare_finding(finding_name, target="audit", **SEARCH_TABLES, **CANDIDATE_SWEEP_TABLES)
    declare_finding("claims_conclusion", target="audit", trees=TREE_VARIANTS_PATH, **VERDICT_TABLES)
    if CONVERGENCE_STUDY:
        declare_finding("convergence", target="audit", **CONVERGENCE_TABLES)
    declare_finding("claims", target="audit", **VERDICT_TABLES)
    declare_finding(
        "audit",
        target="audit",
        stochastic=get_role_table_path("figure_5.sampled", "summary"),
        stochastic_exact=get_role_table_path("figure_5.exact", "summary"),
        by_variables=get_sweep_summary_paths("variables_sweep"),
        trees=TREE_VARIANTS_PATH,
        **CANDIDATE_SWEEP_TABLES,
        **SEARCH_TABLES,
        **VERDICT_TABLES,
    )
