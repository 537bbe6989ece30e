rule samples:
    """Draw every replicate of one sample size from a batch of truths."""
    input:
        truths_path=rules.truths.output.truths_path,
    output:
        samples_path="results/samples/{study}/{sample_size}/{batch}.bits",
    log:
        "results/logs/samples/{study}/{sample_size}/{batch}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_sampling_mb(int(w.sample_size))
        ),
        runtime=scale_with_attempt(
            lambda w: get_resources(w.study).estimate_sampling_minutes(int(w.sample_size))
        ),
    params:
        **create_step_params("samples", get_sample_settings),
    shell:
        format_step_command("samples")
