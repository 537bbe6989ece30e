# snakemake --profile profiles/slurm. Snakemake adds the settings of profiles/default.
executor: slurm
# The most jobs in the queue at once.
jobs: 500

# What your site may need. docs/cluster.md explains.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
# slurm-status-command: squeue  # where SLURM has no accounting

# Each rule works out its memory and time from the size of the job, and doubles them at a retry.
retries: 3
# A shared file system may take this many seconds to show another node's file.
latency-wait: 60
# Most jobs take seconds, and the executor would wait 40 before it first looks.
slurm-init-seconds-before-status-checks: 6
