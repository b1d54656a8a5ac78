"""Validate the config and plan the jobs. The wildcard {job} names one job of that plan."""

from pathlib import Path

from nodehone.execution.workflow import Jobs, checked_config

# A config given with --configfile stands alone; nothing of the default study leaks into it.
if not workflow.overwrite_configfiles and Path("config.yaml").exists():

    configfile: checked_config("config.yaml")


JOBS = Jobs(config, workflow)
RESULTS = JOBS.results
LOG = RESULTS + "/logs/{job}.log"
RUN = "{params.command:q} > {log:q}"


onstart:
    JOBS.start(log)
onsuccess:
    JOBS.finish()


onerror:
    JOBS.advise_after_failure()
