# Slurm. Needs the `cluster` extra; see docs/clusters.md. Any flag overrules the line of its name.
executor: slurm
jobs: 100 # submissions at a time
cores: 4 # the most that one submission asks for
local-cores: 2 # for downloads, on the submitting host
group-components:
  short: 20 # short jobs a submission
retries: 2 # each with twice the memory and time
keep-going: true
latency-wait: 60 # seconds for a file to show up across the shared file system

# squeue works with or without an accounting database. Where there is one, sacct is kinder.
slurm-status-command: squeue

# default-resources:
#   slurm_account: my_project
#   slurm_partition: main
