# The language-model study: the corpus, then scores, then tables and figures.

TEXT_TABLES = {
    name: f"results/text/{name}.csv"
    for name in (
        "scores",
        "bits",
        "picks",
        "switches",
        "cost_ratios",
        "extrapolations",
        "extrapolation_check",
        "vocabulary",
        "markov",
        "agreement",
        "verdicts",
        "pruning",
        "smoothing",
    )
}


rule text_corpus:
    """Tokenize the corpus."""
    input:
        require_corpus,
    output:
        corpus_path="results/text/corpus/{unit}.npz",
        summary_path="results/text/corpus/{unit}.csv",
    log:
        "results/logs/text/corpus/{unit}.log",
    conda:
        CONDA_ENVIRONMENT
    resources:
        mem_mb=scale_with_attempt(estimate_text_memory_mb(CORPUS_MB)),
        runtime=scale_with_attempt(estimate_text_minutes(CORPUS_MB, pass_count=1)),
    params:
        **create_step_params(
            "text_corpus",
            lambda w: dict(
                text_files=CORPUS_PATHS, unit=w.unit, sentence_mode=TEXT_CONFIG.get("sentences")
            ),
        ),
    shell:
        format_step_command("text_corpus")


rule text_scores:
    """Score increasing prefixes of one random split of the corpus."""
    input:
        corpus_path=rules.text_corpus.output.corpus_path,
    output:
        scores_path="results/text/scores/{unit}/{replicate}.csv",
    log:
        "results/logs/text/scores/{unit}/{replicate}.log",
    conda:
        CONDA_ENVIRONMENT
    resources:
        mem_mb=scale_with_attempt(estimate_text_memory_mb(CORPUS_MB)),
        runtime=scale_with_attempt(
            estimate_text_minutes(CORPUS_MB, pass_count=TEXT_CONFIG["sizes"] / 8)
        ),
    params:
        **create_step_params(
            "text_scores",
            lambda w: get_corpus_scoring_settings(
                w, unit=w.unit, vocabulary_caps=[None], max_order=TEXT_CONFIG["max_order"]
            ),
        ),
    shell:
        format_step_command("text_scores")


rule text_capped_scores:
    """Score increasing prefixes of one split of the words, under each cap on the vocabulary."""
    input:
        corpus_path="results/text/corpus/word.npz",
    output:
        scores_path="results/text/capped_scores/{replicate}.csv",
    log:
        "results/logs/text/capped_scores/{replicate}.log",
    conda:
        CONDA_ENVIRONMENT
    resources:
        mem_mb=scale_with_attempt(estimate_text_memory_mb(CORPUS_MB / 2)),
        runtime=scale_with_attempt(
            estimate_text_minutes(
                CORPUS_MB,
                pass_count=len(TEXT_CONFIG["vocabulary_caps"]) * TEXT_CONFIG["sizes"] / 64,
            )
        ),
    params:
        **create_step_params(
            "text_capped_scores",
            lambda w: get_corpus_scoring_settings(
                w, unit="word", vocabulary_caps=TEXT_CONFIG["vocabulary_caps"], max_order=2
            ),
        ),
    shell:
        format_step_command("text_scores")


rule text_model_scores:
    """Compare pruned models with whole orders, and kinds of smoothing, on the first split."""
    input:
        corpus_path=rules.text_corpus.output.corpus_path,
    output:
        scores_path="results/text/model_scores/{unit}.csv",
    log:
        "results/logs/text/model_scores/{unit}.log",
    conda:
        CONDA_ENVIRONMENT
    resources:
        mem_mb=scale_with_attempt(estimate_text_memory_mb(CORPUS_MB * 2)),
        runtime=scale_with_attempt(
            estimate_text_minutes(CORPUS_MB, pass_count=TEXT_CONFIG["sizes"] / 8)
        ),
    params:
        **create_step_params(
            "text_model_scores",
            lambda w: dict(
                unit=w.unit,
                max_order=TEXT_CONFIG["max_order"],
                test_fraction=TEXT_CONFIG["held_out"],
                **get_learning_curve_settings(),
            ),
        ),
    shell:
        format_step_command("text_models")


rule text_controls:
    """Find the order that each code selects once the corpus has lost all dependence."""
    input:
        corpus_path=rules.text_corpus.output.corpus_path,
    output:
        controls_path="results/text/controls/{unit}.csv",
    log:
        "results/logs/text/controls/{unit}.log",
    conda:
        CONDA_ENVIRONMENT
    resources:
        mem_mb=scale_with_attempt(estimate_text_memory_mb(CORPUS_MB)),
        runtime=scale_with_attempt(estimate_text_minutes(CORPUS_MB, pass_count=2)),
    params:
        **create_step_params(
            "text_controls",
            lambda w: dict(unit=w.unit, max_order=TEXT_CONFIG["max_order"], seed=config["seed"]),
        ),
    shell:
        format_step_command("text_controls")


rule text_markov_scores:
    """Score increasing samples of the Markov sources over one alphabet."""
    input:
        ORIGIN_FILE,
    output:
        scores_path="results/text/markov_scores/{token_count}.csv",
    log:
        "results/logs/text/markov_scores/{token_count}.log",
    conda:
        CONDA_ENVIRONMENT
    resources:
        mem_mb=scale_with_attempt(estimate_markov_memory_mb),
        runtime=scale_with_attempt(estimate_markov_minutes),
    params:
        **create_step_params("text_markov_scores", get_markov_settings),
    shell:
        format_step_command("text_markov")


rule text_tables:
    """Concatenate the scores, and summarize them."""
    input:
        corpus_score_paths=expand(
            rules.text_scores.output.scores_path,
            unit=TEXT_CONFIG["units"],
            replicate=range(TEXT_CONFIG["replicates"]),
        ),
        capped_score_paths=expand(
            rules.text_capped_scores.output.scores_path, replicate=range(TEXT_CONFIG["replicates"])
        ),
        markov_score_paths=expand(
            rules.text_markov_scores.output.scores_path, token_count=MARKOV_CONFIG["tokens"]
        ),
        model_score_paths=expand(
            rules.text_model_scores.output.scores_path, unit=TEXT_CONFIG["units"]
        ),
    output:
        **TEXT_TABLES,
    log:
        "results/logs/text/tables.log",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    params:
        **create_step_params("text_tables"),
    shell:
        format_step_command("text_tables")


declare_figure(
    "text_bits",
    "text:plot_cost_ratios",
    target="text",
    ratios=TEXT_TABLES["cost_ratios"],
    switches=TEXT_TABLES["switches"],
)
declare_figure("text_orders", "text:plot_orders", target="text", picks=TEXT_TABLES["picks"])
declare_figure(
    "text_vocabulary", "text:plot_vocabulary", target="text", switches=TEXT_TABLES["vocabulary"]
)
declare_figure("text_pruning", "text:plot_pruning", target="text", models=TEXT_TABLES["pruning"])

TEXT_CONCLUSION_TABLES = dict(
    corpus=expand(rules.text_corpus.output.summary_path, unit=TEXT_CONFIG["units"]),
    switches=TEXT_TABLES["switches"],
    verdicts=TEXT_TABLES["verdicts"],
    pruning=TEXT_TABLES["pruning"],
    smoothing=TEXT_TABLES["smoothing"],
)
declare_finding("text_conclusion", target="text", **TEXT_CONCLUSION_TABLES)
declare_finding(
    "text",
    target="text",
    controls=expand(rules.text_controls.output.controls_path, unit=TEXT_CONFIG["units"]),
    picks=TEXT_TABLES["picks"],
    extrapolations=TEXT_TABLES["extrapolations"],
    extrapolation_check=TEXT_TABLES["extrapolation_check"],
    vocabulary=TEXT_TABLES["vocabulary"],
    agreement=TEXT_TABLES["agreement"],
    **TEXT_CONCLUSION_TABLES,
)
