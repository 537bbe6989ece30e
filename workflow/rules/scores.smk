rule scores:
    """Learn and evaluate one hypothesis, or the baselines, on a batch of samples."""
    input:
        truths_path=rules.truths.output.truths_path,
        samples_path=rules.samples.output.samples_path,
    output:
        scores_path="results/scores/{study}/{sample_size}/{hypothesis}/{batch}.csv.gz",
        times_path="results/times/{study}/{sample_size}/{hypothesis}/{batch}.csv.gz",
    log:
        "results/logs/scores/{study}/{sample_size}/{hypothesis}/{batch}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_scoring_mb(int(w.sample_size))
        ),
        runtime=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_scoring_minutes(
                int(w.sample_size), get_job_hypothesis(w)
            )
        ),
    params:
        **create_step_params("scores", get_scores_settings),
    shell:
        format_step_command("scores")


rule folds:
    """Cross-validate one hypothesis, or the baselines, on a batch of real tables."""
    input:
        ORIGIN_FILE,  # the job's record tracks the data files
    output:
        scores_path="results/folds/{study}/{hypothesis}/{batch}.csv.gz",
        times_path="results/times/{study}/folds/{hypothesis}/{batch}.csv.gz",
    log:
        "results/logs/folds/{study}/{hypothesis}/{batch}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scale_with_attempt(lambda w: get_resources(w.study).estimate_cross_validation_mb()),
        runtime=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_cross_validation_minutes()
        ),
    params:
        **create_step_params("folds", get_folds_settings),
    shell:
        format_step_command("folds")


rule candidates:
    """Compute the scores and the error of every sampled candidate, on each truth's first sample."""
    input:
        truths_path=rules.truths.output.truths_path,
        samples_path=rules.samples.output.samples_path,
    output:
        candidates_path="results/candidates/{study}/{sample_size}/{batch}.csv.gz",
    log:
        "results/logs/candidates/{study}/{sample_size}/{batch}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_scoring_mb(int(w.sample_size))
        ),
        runtime=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_scoring_minutes(int(w.sample_size))
        ),
    params:
        **create_step_params("candidates", get_candidates_settings),
    shell:
        format_step_command("candidates")
