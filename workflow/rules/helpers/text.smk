# The settings of the language-model study.

from mdlstudy.study.config.text import check_text_settings, get_corpus_paths
from mdlstudy.study.planning.text_resources import (
    estimate_markov_text_mb,
    estimate_text_memory_mb,
    estimate_text_minutes,
    measure_corpus_mb,
)
from mdlstudy.text.corpus import check_state_of_the_union

TEXT_CONFIG = config["text"]
with exit_on_input_error():
    check_text_settings(TEXT_CONFIG)
MARKOV_CONFIG = TEXT_CONFIG["markov"]
CORPUS_PATHS = get_corpus_paths(TEXT_CONFIG)
CORPUS_MB = measure_corpus_mb(CORPUS_PATHS)


def require_corpus(wildcards):
    """Check that the corpus is installed, once a target needs it, and return the origin file."""
    if not CORPUS_PATHS:
        with exit_on_input_error():
            check_state_of_the_union()
    return ORIGIN_FILE


def get_learning_curve_settings():
    """Return the settings that every job that scores prefixes of a text has."""
    return dict(
        min_events=TEXT_CONFIG["smallest"], size_count=TEXT_CONFIG["sizes"], seed=config["seed"]
    )


def get_corpus_scoring_settings(wildcards, **rule_settings):
    """Return the settings of the step `text_scores`, with those that differ between its rules."""
    return dict(
        replicate=int(wildcards.replicate),
        test_fraction=TEXT_CONFIG["held_out"],
        **get_learning_curve_settings(),
        **rule_settings,
    )


def get_markov_settings(wildcards):
    """Return the settings of the step `text_markov`."""
    return dict(
        token_count=int(wildcards.token_count),
        dependences=MARKOV_CONFIG["dependence"],
        event_count=MARKOV_CONFIG["events"],
        max_order=MARKOV_CONFIG["max_order"],
        replicate_count=TEXT_CONFIG["replicates"],
        **get_learning_curve_settings(),
    )


def estimate_markov_memory_mb(wildcards):
    """Estimate the memory of a job of the rule `text_markov_scores`."""
    text_mb = estimate_markov_text_mb(MARKOV_CONFIG, int(wildcards.token_count))
    return estimate_text_memory_mb(text_mb)


def estimate_markov_minutes(wildcards):
    """Estimate the time of a job of the rule `text_markov_scores`."""
    text_mb = estimate_markov_text_mb(MARKOV_CONFIG, int(wildcards.token_count))
    source_count = len(MARKOV_CONFIG["dependence"]) * TEXT_CONFIG["replicates"]
    return estimate_text_minutes(text_mb, pass_count=source_count * TEXT_CONFIG["sizes"] / 8)
