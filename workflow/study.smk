# The whole workflow. A Snakefile names its config and includes this file.

import gc

# Snakemake's libraries live until the run ends. Garbage collection among them, while planning and
# again at exit, would take a fifth of a run that has nothing to do.
gc.freeze()


include: "rules/helpers/studies.smk"
include: "rules/helpers/steps.smk"
include: "rules/helpers/declarations.smk"
include: "rules/helpers/audit.smk"


report: "report/workflow.rst"


wildcard_constraints:
    study=format_alternatives(STUDIES),
    sample_size=r"\d+",
    batch=r"\d+",
    hypothesis=r"[^/]+",


# truths -> samples -> scores -> tables
include: "rules/truths.smk"
include: "rules/samples.smk"
include: "rules/scores.smk"
include: "rules/tables.smk"
# The analyses of the tables. Each is defined if the config has the studies that it reads.
include: "rules/studies.smk"
include: "rules/paper.smk"
include: "rules/law.smk"
include: "rules/audit.smk"
include: "rules/comparison.smk"
include: "rules/trial.smk"
include: "rules/hybrid_trial.smk"


if "text" in config:

    include: "rules/helpers/text.smk"
    include: "rules/text.smk"


include: "rules/publish.smk"


snakemake_internals.add_event_handler(workflow, "onstart", prepare_run)
snakemake_internals.add_event_handler(workflow, "onsuccess", end_run)
snakemake_internals.add_event_handler(workflow, "onerror", end_run)

# The template of the report's first page can read only the config.
config["listing"] = yaml.safe_dump(
    json.loads(json.dumps(config, default=str)), default_flow_style=None, sort_keys=False
)
config["versions"] = format_library_versions()
