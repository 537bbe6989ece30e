rule truths:
    """Draw or read a batch of truths."""
    input:
        ORIGIN_FILE,
    output:
        truths_path="results/truths/{study}/{batch}.jsonl.gz",
    log:
        "results/logs/truths/{study}/{batch}.log",
    conda:
        CONDA_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scale_with_attempt(lambda w: get_resources(w.study).estimate_sampling_mb()),
        runtime=scale_with_attempt(lambda w: get_resources(w.study).estimate_sampling_minutes()),
    params:
        **create_step_params(
            "truths", lambda w: get_batch_settings(require_study(w.study), int(w.batch))
        ),
    shell:
        format_step_command("truths")
