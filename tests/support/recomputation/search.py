"""The ratios and the conclusion about what exact search changes."""

import numpy as np
from recomputation.results import MIN_ERROR, Subset, compute_bootstrap_interval
from recomputation.verifier import format_interval, format_list

_DISJOINT_BANDS = ["very simple", "simple", "medium", "complex"]


def verify_search_conclusion(run, verifier, headline):
    sampled = run.get_study(run.roles["as_read"]["sampled"])
    exact = run.get_study(run.roles["as_read"]["exact"])
    *smaller_sizes, max_size = exact.sample_sizes
    ratios = _verify_ratios(run, verifier, sampled, exact)
    finding = verifier.read_finding("search")
    conclusion = verifier.read_finding("search_conclusion")

    def format_ratio(numerator, denominator, sample_size=max_size):
        return format_interval(ratios[numerator, denominator, "all", sample_size, "mean"])

    _verify_title(conclusion, ratios)
    candidate_count = sampled.candidates.candidate.nunique()
    variables = f"{exact.variable_count} variables"
    finding.expect_phrase(f"On {variables} the paper let MDL choose among {candidate_count} random")
    factors = format_list(
        f"{ratios['exact', 'sampled', 'all', size, 'mean'].estimate:.2f} at N = {size:,}"
        for size in exact.sample_sizes
    )
    for summary in (headline, conclusion):
        summary.expect_phrase(f"among {candidate_count} structures on {variables}")
        summary.expect_phrase(f"multiplies its error by {factors}.")
    conclusion.expect_no_other_number()
    sampled_error = _get_mean_at_largest_size(sampled, "mdl")
    exact_error = _get_mean_at_largest_size(exact, "mdl")
    error_change = f"from {sampled_error:.2f} to {exact_error:.2f} bits"
    finding.expect_phrase(f"{len(exact.truths):,} truths")
    finding.expect_phrase(f"{error_change}, a ratio of {format_ratio('exact', 'sampled')}")
    for size in smaller_sizes:
        finding.expect_phrase(
            f"At N = {size:,} the ratio is {format_ratio('exact', 'sampled', size)}"
        )
    _verify_candidates_sweep(run, finding)
    finding.expect_phrase(
        f"{format_ratio('sampled', 'complete')} times that network's with sampled"
    )
    finding.expect_phrase(f"{format_ratio('exact', 'complete')} times with all DAGs")
    _verify_band_winners(finding, ratios, max_size)
    finding.expect_phrase(f"{format_ratio('exact', 'min')} times the error")
    mdl_parameters = _get_mean_at_largest_size(exact, "mdl", "parameters")
    min_parameters = _get_mean_at_largest_size(exact, "min", "parameters")
    finding.expect_phrase(f"{mdl_parameters:,.0f} parameters against {min_parameters:,.0f}")
    finding.expect_no_other_number()


def _get_mean_at_largest_size(study, hypothesis, column="kl_bits"):
    return study.get_means(hypothesis, "laplace", column)[..., -1].mean()


def _get_errors(subset, term):
    """Return the errors of a term of a ratio, where `sampled` and `exact` both stand for MDL."""
    if term == "sampled":
        return subset.get_errors("mdl")
    return subset.get_errors("mdl" if term == "exact" else term, exact=True)


def _verify_ratios(run, verifier, sampled, exact):
    """Recompute each row of search.csv. Return the intervals, keyed by its first five columns."""
    ratios = {}
    for row in run.read_reported_table("audit/search.csv").itertuples():
        subset = Subset(sampled, row.band, [row.sample_size], exact_study=exact)
        numerators = _get_errors(subset, row.one)
        denominators = _get_errors(subset, row.other)
        if row.average == "mean":
            values = subset.compute_mean(numerators) / subset.compute_mean(denominators)
        else:
            log_ratios = np.log(numerators.clip(MIN_ERROR) / denominators.clip(MIN_ERROR))
            values = np.exp(subset.compute_mean(log_ratios))
        key = (row.one, row.other, row.band, row.sample_size, row.average)
        ratios[key] = compute_bootstrap_interval(values)
        verifier.compare_interval(f"search.csv {key}", ratios[key], row)
    return ratios


def _verify_title(finding, ratios):
    is_always_lower = all(
        ratio.high < 1 for key, ratio in ratios.items() if key[:3] == ("exact", "sampled", "all")
    )
    finding.expect_phrase("comes from its search", is_present=is_always_lower)


def _verify_candidates_sweep(run, finding):
    for sweep in run.roles.get("candidates_sweep", []):
        max_count = max(run.config["studies"][sweep]["sweep"]["candidates"])
        sampled = run.get_study(f"{sweep}@candidates={max_count}")
        exact = run.get_study(run.roles["candidates_limit"])
        ratio = _get_mean_at_largest_size(sampled, "mdl") / _get_mean_at_largest_size(exact, "mdl")
        finding.expect_phrase(f"{max_count:,} random structures leave {ratio:.1f} times")


def _verify_band_winners(finding, ratios, max_size):
    """Verify the bands in which both kinds of mean clearly favour MDL, or the complete network."""
    mdl_bands = []
    complete_bands = []
    for band in _DISJOINT_BANDS:
        intervals = [
            ratios["exact", "complete", band, max_size, average]
            for average in ("mean", "geometric")
        ]
        if all(interval.high < 1 for interval in intervals):
            mdl_bands.append(band)
        if all(interval.low > 1 for interval in intervals):
            complete_bands.append(band)
    bands_by_prefix = {"better of the two on": mdl_bands, "clearly the better on": complete_bands}
    for prefix, bands in bands_by_prefix.items():
        if bands:
            finding.expect_phrase(f"{prefix} {format_list(bands)} truths")
        else:
            finding.expect_phrase(prefix, is_present=False)
