"""Validate the config and plan the jobs. The wildcard {job} names one job of that plan."""

import sys
from pathlib import Path

from nodehone.core.errors import InputError
from nodehone.study import fork_server
from nodehone.study.workflow import Jobs

# A config given with --configfile stands alone; nothing of the default study leaks into it.
if not workflow.overwrite_configfiles and Path("config.yaml").exists():

    configfile: "config.yaml"


try:
    JOBS = Jobs(config, origin=Path((workflow.configfiles or ["config.yaml"])[-1]).name)
except InputError as error:
    print(f"nodehone: {error}", file=sys.stderr)
    sys.exit(1)

RESULTS = JOBS.results
LOG = RESULTS + "/logs/{job}.log"
RUN = "{params.command:q} > {log:q}"


onstart:
    if workflow.local_exec:
        global FORK_SERVER
        FORK_SERVER = fork_server.start()
