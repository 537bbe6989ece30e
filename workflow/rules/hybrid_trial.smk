# The trial of `hybrid` against binned criteria and two peers. docs/hybrid.md has its protocol.


rule peers:
    """Cross-validate a linear model and gradient boosting on the targets of a batch of tables."""
    input:
        ORIGIN_FILE,  # the job's record tracks the data files
    output:
        losses_path="results/peers/{study}/{batch}.csv",
    log:
        "results/logs/peers/{study}/{batch}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scale_with_attempt(lambda w: get_resources(w.study).estimate_cross_validation_mb()),
        runtime=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_cross_validation_minutes()
        ),
    params:
        **create_step_params(
            "peers",
            lambda w: get_batch_settings(require_study(w.study), int(w.batch))
            | get_study_settings(w, "fold_count", "seed"),
        ),
    shell:
        format_step_command("peers")


if has_studies("hybrid_tables", "hybrid_networks"):
    COVERED_STUDIES.update(["hybrid_tables", "hybrid_networks"])
    HYBRID_TABLES = {
        name: f"results/hybrid_trial/{name}.csv" for name in ("losses", "errors", "standings")
    }

    rule hybrid_standings:
        """Compare each method with the better peer on tables, and with `adaptive` on networks."""
        input:
            folds_path="results/tables/hybrid_tables.csv",
            peer_paths=expand(
                rules.peers.output.losses_path,
                study="hybrid_tables",
                batch=STUDIES["hybrid_tables"].batch_indices,
            ),
            samples_path="results/tables/hybrid_networks.csv",
        output:
            losses_path=HYBRID_TABLES["losses"],
            errors_path=HYBRID_TABLES["errors"],
            standings_path=HYBRID_TABLES["standings"],
        log:
            "results/logs/hybrid_trial.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("hybrid_standings"),
        shell:
            format_step_command("hybrid_standings")

    declare_figure(
        "hybrid_trial",
        "hybrid_trial:plot_target_losses",
        target="hybrid_trial",
        losses=HYBRID_TABLES["losses"],
    )
    for finding_name in ("hybrid_conclusion", "hybrid_trial"):
        declare_finding(
            finding_name,
            target="hybrid_trial",
            facts=dict(
                replicate_count=STUDIES["hybrid_networks"].replicate_count,
                fold_count=STUDIES["hybrid_tables"].fold_count,
            ),
            gaussian=(
                "results/tables/hybrid_gaussian.csv" if has_studies("hybrid_gaussian") else None
            ),
            **HYBRID_TABLES,
        )
    COVERED_STUDIES.add("hybrid_gaussian")
