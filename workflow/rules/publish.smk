# A rule for each declared figure, section of the findings and target.

for name, figure in FIGURES.items():
    figure_directory, _, figure_stem = name.rpartition("/")

    rule:
        name:
            f"figure_{'.'.join(Path(name).parts)}"
        input:
            **figure.table_paths,
        output:
            image_paths=[
                f"figures/{name}.pdf",
                f"figures/{name}.svg",
                mark_for_report(
                    f"figures/{name}.png",
                    figure.target or "studies",
                    caption=figure.caption,
                    subcategory=figure_directory or None,
                    item=figure_stem,
                ),
            ],
        log:
            f"results/logs/figures/{name}.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params(f"figures/{name}", dict(plot=figure.plot, options=figure.options)),
        shell:
            format_step_command("figure")


for name, finding in FINDINGS.items():

    rule:
        name:
            f"findings_{name}"
        input:
            **finding.table_paths,
        output:
            output_path=get_finding_path(name),
        log:
            f"results/logs/findings/{name}.log",
        localrule: True
        conda:
            CONDA_ENVIRONMENT
        params:
            **create_step_params(
                f"findings/{name}", dict(template=finding.template, facts=finding.facts)
            ),
        shell:
            format_step_command("findings")


# The default target has every named target, and the own target of each study that is in none.
EVERYTHING = list(flatten(TARGET_PATHS.values()))
for name, paths in STUDY_PATHS.items():
    if name not in COVERED_STUDIES:
        EVERYTHING += paths

RESERVED_RULE_NAMES = ("all", "docs", "headline")
for name, paths in STUDY_PATHS.items():
    is_name_taken = (
        name in TARGET_PATHS
        or name in RESERVED_RULE_NAMES
        or snakemake_internals.has_rule(workflow, name)
    )
    TARGET_PATHS[f"study_{name}" if is_name_taken else name] = paths

for name, paths in TARGET_PATHS.items():

    rule:
        name:
            name
        input:
            paths,
        localrule: True
