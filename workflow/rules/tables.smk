rule table:
    """Concatenate a study's table, which has a row for each sample and hypothesis."""
    input:
        part_paths=lambda w: get_part_paths(w, "scores_path"),
    output:
        table_path="results/tables/{study}.csv",
    log:
        "results/logs/tables/{study}.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    params:
        **create_step_params("table"),
        # Snakemake compares inputs as a set, but their order is the order of the rows.
        row_order=get_row_order,
    shell:
        format_step_command("table", pipe_paths=True)


rule candidate_table:
    """Concatenate a study's table of candidates."""
    input:
        part_paths=lambda w: expand(
            rules.candidates.output.candidates_path,
            study=w.study,
            sample_size=sorted(STUDIES[w.study].sample_sizes),
            batch=STUDIES[w.study].batch_indices,
        ),
    output:
        table_path=get_table_path("{study}", "candidates"),
    log:
        "results/logs/tables/{study}/candidates.log",
    wildcard_constraints:
        study=format_alternatives(SAMPLED_STUDY_NAMES),
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    params:
        **create_step_params("candidate_table"),
    shell:
        format_step_command("table", pipe_paths=True)


rule summaries:
    """Compute means by truth, by sample size, by band of truth complexity and by criterion."""
    input:
        table_path=rules.table.output.table_path,
    output:
        truths_path=get_table_path("{study}", "truths"),
        bands_path=get_table_path("{study}", "bands"),
        standings_path=get_table_path("{study}", "standings"),
        ratios_path=get_table_path("{study}", "ratios"),
        differences_path=get_table_path("{study}", "differences"),
        summary_path=mark_for_report(
            get_table_path("{study}", "summary"), "studies", subcategory="{study}"
        ),
    log:
        "results/logs/tables/{study}/summaries.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scale_with_attempt(lambda w: get_resources(w.study).estimate_summary_mb()),
        runtime=scale_with_attempt(lambda w: get_resources(w.study).estimate_summary_minutes()),
    params:
        **create_step_params("summaries", lambda w: get_summary_settings(STUDIES[w.study])),
    shell:
        format_step_command("summaries")


rule typeset:
    """Format the summary and the standings as tables for a paper."""
    input:
        summary_path=get_table_path("{study}", "summary"),
        standings_path=get_table_path("{study}", "standings"),
    output:
        summary_markup_paths=get_markup_paths("{study}", "summary"),
        standings_markup_paths=get_markup_paths("{study}", "standings"),
    log:
        "results/logs/tables/{study}/typeset.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    params:
        **create_step_params("typeset", lambda w: get_study_settings(w, "swept_keys")),
    shell:
        format_step_command("typeset")


rule times:
    """Summarize the run times. They differ from run to run, so no other table has them."""
    input:
        part_paths=lambda w: get_part_paths(w, "times_path"),
    output:
        times_path=get_table_path("{study}", "times"),
        markup_paths=get_markup_paths("{study}", "times"),
    log:
        "results/logs/tables/{study}/times.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    params:
        **create_step_params("times", lambda w: get_study_settings(w, "swept_keys")),
    shell:
        format_step_command("times", pipe_paths=True)
