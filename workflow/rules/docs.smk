# docs/findings.md, docs/results.md and the README's summary. Only this repository includes this.

HEADLINE_FINDINGS = get_declared_findings("law_headline", "headline", "trial_headline")
SHORT_PAGE_FINDINGS = get_declared_findings(
    "introduction",
    "law_conclusion",
    "search_conclusion",
    "claims_conclusion",
    "criteria_conclusion",
    "trial_conclusion",
    "hybrid_conclusion",
    "text_conclusion",
)
RESULTS_PAGE_FINDINGS = get_declared_findings(
    "results_introduction",
    "law",
    "search",
    "audit",
    "claims",
    "convergence",
    "comparison",
    "criteria",
    "networks",
    "trial",
    "hybrid_trial",
    "text",
    "later_choices",
)


if "headline" in FINDINGS:
    page_findings = SHORT_PAGE_FINDINGS + RESULTS_PAGE_FINDINGS
    linked_figures = set().union(*map(find_linked_figures, page_findings))
    LINKED_IMAGE_PATHS = [f"figures/{name}.png" for name in sorted(linked_figures)]

    rule docs:
        """Copy the findings to docs/, which is committed."""
        input:
            headline_paths=[get_finding_path(name) for name in HEADLINE_FINDINGS],
            findings_section_paths=[get_finding_path(name) for name in SHORT_PAGE_FINDINGS],
            results_section_paths=[get_finding_path(name) for name in RESULTS_PAGE_FINDINGS],
            figure_paths=LINKED_IMAGE_PATHS,
        output:
            findings_path="docs/findings.md",
            results_path="docs/results.md",
            image_paths=[f"docs/{path}" for path in LINKED_IMAGE_PATHS],
        log:
            "results/logs/docs.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params("docs"),
        shell:
            format_step_command("docs")

    EVERYTHING.append("docs/findings.md")
