# The trial of the adaptive code against its rivals. docs/adaptive.md has its protocol.

TRIAL_STUDIES = ("trial_development", "trial_networks", "trial_tables", "trial_random")

if has_studies(*TRIAL_STUDIES):
    COVERED_STUDIES.update(TRIAL_STUDIES)
    TRIAL_TABLES = {
        name: f"results/trial/{name}.csv" for name in ("cases", "standings", "estimators")
    }

    rule trial_standings:
        """Compare each method with the reference, on each network and table and overall."""
        input:
            development_summary_path=get_table_path("trial_development", "summary"),
            networks_summary_path=get_table_path("trial_networks", "summary"),
            tables_summary_path=get_table_path("trial_tables", "summary"),
        output:
            cases_path=TRIAL_TABLES["cases"],
            standings_path=TRIAL_TABLES["standings"],
            estimators_path=TRIAL_TABLES["estimators"],
        log:
            "results/logs/trial.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("trial_standings"),
        shell:
            format_step_command("trial_standings")

    CROSSED_PATH = None
    if has_studies("trial_estimators"):
        COVERED_STUDIES.add("trial_estimators")
        CROSSED_PATH = "results/trial/crossed.csv"

        rule trial_crossed:
            """Compare the criteria under Laplace's rule and under the adaptive estimator."""
            input:
                networks_summary_path=get_table_path("trial_networks", "summary"),
                refitted_summary_path=get_table_path("trial_estimators", "summary"),
            output:
                crossed_path=CROSSED_PATH,
            log:
                "results/logs/trial_crossed.log",
            localrule: True
            conda:
                CONDA_ENVIRONMENT
            params:
                **create_step_params("trial_crossed"),
            shell:
                format_step_command("trial_estimators")

    declare_figure(
        "trial",
        "trial:plot_trial",
        target="trial",
        cases=TRIAL_TABLES["cases"],
        standings=TRIAL_TABLES["standings"],
    )
    for finding_name in ("trial_headline", "trial_conclusion", "trial"):
        declare_finding(
            finding_name,
            target="trial",
            facts=dict(
                replicate_count=STUDIES["trial_networks"].replicate_count,
                fold_count=STUDIES["trial_tables"].fold_count,
            ),
            random_summary=get_table_path("trial_random", "summary"),
            differences=get_table_path("trial_tables", "differences"),
            crossed=CROSSED_PATH,
            **TRIAL_TABLES,
        )
