"""Following Snakemake's log records, to show progress in their place and end with the answer."""

import logging
import re
import sys
from contextlib import ExitStack
from typing import Any, Self

from snakemake.logging import logger

from nodehone.execution import ending
from nodehone.execution.display import Display
from nodehone.execution.workflow import Jobs
from nodehone.study.forecast import seconds_by_job

_FIRST_WORDS = "Assuming unrestricted shared filesystem"
_INTERRUPTED = "Terminating processes on user request"
_NOTHING_TO_DO = "Nothing to be done"
# What Snakemake adds to every failure of a job. The job's own record says more.
_ROUTINE = re.compile(
    "CalledProcessError|Exiting because a job|At least one job did not|--keep-incomplete mode"
    "|Shutting down, this might|Will exit after finishing"
)


class Watcher(ExitStack):
    """It steps in only when a workflow is executed, and leaves Snakemake's log file complete."""

    def __init__(self) -> None:
        super().__init__()
        self._executing = self._interrupted = False
        self._display: Display | None = None
        self._names: dict[int, str] = {}
        self._errors: dict[str, str] = {}
        self._log_file: str | None = None

    def __enter__(self) -> Self:
        logger.addFilter(self._follow)
        self.callback(logger.removeFilter, self._follow)
        return self

    def conclude(self, succeeded: bool) -> None:
        jobs = Jobs.current
        if jobs is None or not self._executing:
            return
        if succeeded:
            ending.print_answer(jobs.plan, jobs.wanted_stages())
        elif self._errors and not self._interrupted:  # which makes every running job fail
            ending.print_answer_so_far(jobs.plan)
            ending.print_failures(jobs.plan, self._errors)
            print(f"\nSnakemake's log: {self._log_file}", file=sys.stderr)

    def _follow(self, record: logging.LogRecord) -> bool:
        for handler in logger.handlers:  # Snakemake makes them anew as it goes
            if isinstance(handler, logging.FileHandler):
                self._log_file = handler.baseFilename
            else:
                handler.addFilter(self._belongs_on_screen)
        fields = vars(record)
        match fields.get("event"):
            case "workflow_started":
                self._executing = True
            case "run_info" if Jobs.current and not self._display:
                self._start(Jobs.current)
            case "job_finished" if self._display and fields["job_id"] in self._names:
                name = self._names[fields["job_id"]]
                self._errors.pop(name, None)  # a retry
                self._display.finish(name)
            case "job_error" if not fields["indent"]:  # else its group has told of it
                rule, logs = fields["rule_name"], fields["log"]
                self._note_error(fields, f"failed: {rule}", fields["rule_msg"], *logs)
            case "group_error":
                for member in fields["job_error_info"]:
                    self._note_error(member, f"failed: {fields['groupid']}", *fields["aux_logs"])
            case None if str(record.msg).startswith(_INTERRUPTED):
                self._interrupted = True
        return True

    def _belongs_on_screen(self, record: logging.LogRecord) -> bool:
        text = str(record.msg)
        if not self._executing:
            return not text.startswith(_FIRST_WORDS)
        if record.levelno < logging.WARNING:
            return text.startswith((_NOTHING_TO_DO, _INTERRUPTED))
        of_a_job = getattr(record, "event", None) in ("job_error", "group_error")
        return not (of_a_job or _ROUTINE.search(text))

    def _start(self, jobs: Jobs) -> None:
        self._names = jobs.pending()
        seconds = seconds_by_job(jobs.study, jobs.plan)
        work = {name: seconds[name] for name in self._names.values()}
        self._display = self.enter_context(Display(work))

    def _note_error(self, job: dict[str, Any], *lines: object) -> None:
        name = self._names.get(job["jobid"], job["rule_name"])
        self._errors[name] = "\n  ".join(str(line).strip() for line in lines if line)
