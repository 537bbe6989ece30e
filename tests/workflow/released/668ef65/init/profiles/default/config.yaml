# Snakemake reads this profile unasked, so that no flag is needed.
cores: all
# A killed run resumes by itself.
rerun-incomplete: true
# Snakemake's lock outlives a killed run. The workflow takes one that ends with the process.
nolock: true
# A step explains its failure in its log.
show-failed-logs: true
# Compare inputs of any size by content, so that a `touch` reruns nothing.
max-checksum-file-size: 100GB
# Every job takes one core, so there is nothing for a solver to optimise.
scheduler: greedy
