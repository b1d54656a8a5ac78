"""A logger plug-in for Snakemake, which shows progress in place of its messages.

It reads the events of the log records, never their text. Snakemake's log file stays complete.
"""

import logging
import sys
from contextlib import ExitStack
from typing import Any, ClassVar

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from nodehone.execution import ending
from nodehone.execution.display import Display
from nodehone.execution.workflow import Jobs
from nodehone.study.forecast import seconds_by_job


class Watcher(ExitStack):
    """Follows one run, and ends it with the answer or with what failed."""

    def __init__(self) -> None:
        super().__init__()
        self._executing = False
        self._display: Display | None = None
        self._failures: dict[str, str] = {}
        self._held: list[str] = []  # for a run that ends with neither an answer nor a failed job

    def start(self, jobs: Jobs) -> None:
        """Log records arrive on another thread, too late to catch the first job's output."""
        seconds = seconds_by_job(jobs.study, jobs.plan)
        work = {name: seconds[name] for name in jobs.pending.values()}
        self._display = self.enter_context(Display(work))

    def follow(self, record: logging.LogRecord, text: str) -> None:
        fields, jobs = vars(record), Jobs.current
        match fields.get("event"):
            case LogEvent.WORKFLOW_STARTED:
                self._executing, self._held = True, []
            case LogEvent.JOB_FINISHED if jobs and self._display:
                if name := jobs.pending.get(fields["job_id"]):
                    self._failures.pop(name, None)  # a retry
                    self._display.finish(name)
            case LogEvent.JOB_ERROR:
                if not fields["indent"]:  # else its group has told of it
                    rule, logs = fields["rule_name"], fields["log"]
                    self._note_failure(fields, f"failed: {rule}", fields["rule_msg"], *logs)
            case LogEvent.GROUP_ERROR:
                for member in fields["job_error_info"]:
                    self._note_failure(member, f"failed: {fields['groupid']}", *fields["aux_logs"])
            case _ if record.levelno == logging.WARNING and not self._failures:
                print(text, file=sys.stderr)
            case _ if record.levelno >= logging.ERROR or not self._executing:
                self._held.append(text)

    def conclude(self, *, succeeded: bool, interrupted: bool) -> None:
        jobs = Jobs.current
        if jobs and self._executing and succeeded:
            if not self._display:
                print("Nothing to be done.", file=sys.stderr)
            ending.print_answer(jobs.plan, jobs.wanted_stages())
        elif interrupted:  # which makes every running job fail
            print("Interrupted. The same command resumes.", file=sys.stderr)
        elif jobs and self._failures:
            ending.print_answer_so_far(jobs.plan)
            ending.print_failures(jobs.plan, self._failures)
            print(f"\nSnakemake's log: {jobs.log_file}", file=sys.stderr)
        else:
            sys.stderr.writelines(f"{text}\n" for text in self._held)

    def _note_failure(self, job: dict[str, Any], *lines: object) -> None:
        name = Jobs.current and Jobs.current.pending.get(job["jobid"])
        text = "\n  ".join(str(line).strip() for line in lines if line)
        self._failures[name or job["rule_name"]] = text


class LogHandler(LogHandlerBase):
    """The name and the attributes are those that Snakemake looks for."""

    watcher: ClassVar[Watcher]
    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def emit(self, record: logging.LogRecord) -> None:
        self.watcher.follow(record, self.format(record))
