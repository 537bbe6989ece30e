# When does minimum description length pick the right model? See README.md.

import sys

# Plan with the code beside this file, even if another copy is installed.
sys.path.insert(0, os.path.join(workflow.basedir, "src"))


configfile: "config.yaml"


include: "workflow/study.smk"
include: "workflow/rules/docs.smk"


# Other targets: paper, audit, criteria, networks, trial, hybrid_trial, text, docs, any study or figure.
rule all:
    default_target: True
    input:
        EVERYTHING,
