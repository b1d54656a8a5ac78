# Any scheduler with a submit command. Needs the `cluster` extra; see docs/clusters.md. Give the
# command here or as a flag. It gets the job's script as its last argument, and prints the job's id.
executor: cluster-generic
# cluster-generic-submit-cmd: bsub -n {threads} -M {resources.mem_mb}MB -W {resources.runtime}
# cluster-generic-status-cmd: ./status.sh # given an id, prints running, success or failed
# cluster-generic-cancel-cmd: bkill
jobs: 100 # submissions at a time
cores: 4 # the most that one submission asks for
local-cores: 2 # for downloads, on the submitting host
group-components:
  short: 20 # short jobs a submission
retries: 2 # each with twice the memory and time
keep-going: true
latency-wait: 60 # seconds for a file to show up across the shared file system
default-resources:
  gpu: 0 # so that {resources.gpu} can stand in the command
