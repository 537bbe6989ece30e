# The comparison of criteria, on the paper's random truths and on real networks.

RANDOM_TRUTHS_STUDY = ROLES.get_study("criteria")
DATA_WEIGHT_STUDY = ROLES.get_study("weights")
REAL_NETWORKS_STUDY = ROLES.get_study("networks")
CONTRAST_TABLES = dict(
    random_ratios="results/comparison/criteria/ratios.csv",
    random_ranks="results/comparison/criteria/ranks.csv",
    real_ratios="results/comparison/networks/ratios.csv",
    real_ranks="results/comparison/networks/ranks.csv",
)


if RANDOM_TRUTHS_STUDY or REAL_NETWORKS_STUDY:

    rule criteria_contrasts:
        """Compare each criterion with MDL, and rank the criteria under each estimator."""
        input:
            means_paths=get_contrast_means_paths,
        output:
            ratios_path="results/comparison/{role}/ratios.csv",
            ranks_path="results/comparison/{role}/ranks.csv",
        log:
            "results/logs/comparison/{role}.log",
        wildcard_constraints:
            role="criteria|networks",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("criteria_contrasts"),
        shell:
            format_step_command("criteria_contrasts")


if RANDOM_TRUTHS_STUDY:
    TARGET_PATHS["criteria"] += [
        f"figures/{RANDOM_TRUTHS_STUDY}/{kind}.pdf" for kind in ("excess", "ranks")
    ]
    if DATA_WEIGHT_STUDY:
        declare_figure(
            "weight_sweep",
            "sweeps:plot_weight_sweep",
            target="criteria",
            options=dict(weights=get_mdl_weights(STUDIES[DATA_WEIGHT_STUDY])),
            summary=get_table_path(DATA_WEIGHT_STUDY, "summary"),
        )
    declare_finding(
        "criteria",
        target="criteria",
        summary=get_table_path(RANDOM_TRUTHS_STUDY, "summary"),
        standings=get_table_path(RANDOM_TRUTHS_STUDY, "standings"),
        ranks=CONTRAST_TABLES["random_ranks"],
        weight_summary=get_table_path(DATA_WEIGHT_STUDY, "summary"),
    )

if REAL_NETWORKS_STUDY:

    rule remedies:
        """Test claims 13 and 14 on the real networks."""
        input:
            means_path=get_table_path(REAL_NETWORKS_STUDY, "truths"),
        output:
            claims_path=mark_for_report("results/claims_networks.csv", "networks"),
        log:
            "results/logs/remedies.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("remedies", dict(design="networks")),
        shell:
            format_step_command("remedies")

    TARGET_PATHS["networks"] += [
        f"figures/{REAL_NETWORKS_STUDY}/{kind}.pdf" for kind in ("excess", "ranks")
    ]
    declare_finding(
        "networks",
        target="networks",
        facts=dict(max_parents=STUDIES[REAL_NETWORKS_STUDY].max_parents),
        summary=get_table_path(REAL_NETWORKS_STUDY, "summary"),
        standings=get_table_path(REAL_NETWORKS_STUDY, "standings"),
        ranks=CONTRAST_TABLES["real_ranks"],
        claims=rules.remedies.output.claims_path,
    )


if ROLES.has_audit and RANDOM_TRUTHS_STUDY and REAL_NETWORKS_STUDY:
    declare_figure(
        "what_helps", "criteria:plot_criteria_comparison", target=None, **CONTRAST_TABLES
    )
    declare_finding(
        "criteria_conclusion",
        target=None,
        weight_summary=get_table_path(DATA_WEIGHT_STUDY, "summary"),
        **CONTRAST_TABLES,
    )
    declare_finding(
        "comparison",
        target=None,
        real_summary=get_table_path(REAL_NETWORKS_STUDY, "summary"),
        **CONTRAST_TABLES,
    )
    declare_finding(
        "headline", target=None, claims=VERDICT_TABLES["claims"], **SEARCH_TABLES, **CONTRAST_TABLES
    )
