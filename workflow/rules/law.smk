# The law's predictions, beside simulation. docs/law.md derives it.

LAW_STUDIES = ("law_development", "law_states", "law_trees", "law_sparse", "law_networks")

if has_studies(*LAW_STUDIES):
    COVERED_STUDIES.update(LAW_STUDIES)
    LAW_TABLES = {
        name: f"results/law/{name}.csv" for name in ("accuracy", "crossovers", "recovery")
    }

    rule law_predictions:
        """Predict MDL's error and edges on each truth of a study, at each of its sample sizes."""
        input:
            truths_paths=lambda w: get_truths_paths(w.study),
            table_path=rules.table.output.table_path,
        output:
            points_path="results/law/{study}/points.csv",
            edges_path="results/law/{study}/edges.csv",
        log:
            "results/logs/law/{study}.log",
        conda:
            CONDA_ENVIRONMENT
        threads: 1
        resources:
            mem_mb=scale_with_attempt(1000),
            runtime=scale_with_attempt(10),
        params:
            **create_step_params("law_predictions", lambda w: dict(study=w.study)),
        shell:
            format_step_command("law_predictions")

    PREDICTION_TABLES = {
        name: expand(rules.law_predictions.output[f"{name}_path"], study=LAW_STUDIES)
        for name in ("points", "edges")
    }

    rule law_accuracy:
        """Summarize the law's misses, and how often MDL recovers the true structure."""
        input:
            points_paths=PREDICTION_TABLES["points"],
            edges_paths=PREDICTION_TABLES["edges"],
            convergence_path=expand(
                rules.table.output.table_path,
                study=ROLES.get_study("convergence") or "law_development",
            ),
        output:
            accuracy_path=LAW_TABLES["accuracy"],
            crossovers_path=LAW_TABLES["crossovers"],
            recovery_path=LAW_TABLES["recovery"],
        log:
            "results/logs/law/accuracy.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("law_accuracy"),
        shell:
            format_step_command("law_accuracy")

    declare_figure(
        "law",
        "law:plot_law",
        target="law",
        crossovers=LAW_TABLES["crossovers"],
        **PREDICTION_TABLES,
    )
    for finding_name in ("law_headline", "law_conclusion", "law"):
        declare_finding(
            finding_name,
            target="law",
            facts=dict(replicate_count=STUDIES["law_networks"].replicate_count),
            **LAW_TABLES,
        )
