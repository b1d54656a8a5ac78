"""A run's progress: a bar on a terminal, and a few lines anywhere else."""

import os
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from nodehone.core.terminal import rough_duration

_LINES = 10  # at most, where there is no terminal
_SECONDS_BETWEEN_LINES = 10
_NOTICE = "nodehone: "
_LAST_LINE = "\0\n"


class Display(ExitStack):
    """While it is open, all that this process and its jobs write to stderr appears above the bar.

    ``work`` has each job's estimated seconds, of which only the proportions matter.
    """

    def __init__(self, work: Mapping[str, float]) -> None:
        super().__init__()
        self._left, self._jobs, self._total = dict(work), len(work), sum(work.values())
        self._done = 0.0
        self._started = self._advanced = self._printed = time.monotonic()
        self._printed_part = 0

    def __enter__(self) -> Self:
        screen = os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace")
        self._console = Console(file=screen, markup=False, emoji=False, highlight=False)
        self._has_bar = screen.isatty() and self._console.is_interactive
        self.callback(lambda: self._print(f"Ran {self._count()}."))
        if self._has_bar:
            self.enter_context(
                Live(
                    console=self._console,
                    get_renderable=self._bar,
                    refresh_per_second=2,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
            )
        else:
            self._print(f"Running {self._jobs:,} job{'s' * (self._jobs != 1)}.")
        self._divert_stderr(screen.fileno())
        return self

    def finish(self, job: str) -> None:
        self._done += self._left.pop(job, 0.0)
        self._advanced, part = time.monotonic(), int(_LINES * self._done / self._total)
        due = part > self._printed_part and self._advanced > self._printed + _SECONDS_BETWEEN_LINES
        if due and self._left and not self._has_bar:
            self._printed, self._printed_part = self._advanced, part
            self._print(self._status())

    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _count(self) -> str:
        finished = self._jobs - len(self._left)
        return f"{finished:,} of {self._jobs:,} jobs in {rough_duration(self._elapsed())}"

    def _status(self) -> str:
        share = self._done / self._total if self._total else 1.0
        taken = self._advanced - self._started
        status = f"{share:4.0%}  {self._count()}"
        if not share or (share < 0.1 and taken < 60):  # the first jobs wait for imports
            return status
        left = taken * (1 - share) / share
        left = max(taken + left - self._elapsed(), left / 2)  # count down during a long job
        return f"{status}, about {rough_duration(left)} left"

    def _bar(self) -> Table:
        row = Table.grid(padding=(0, 1))
        width = min(40, max(self._console.width - 64, 8))
        row.add_row(ProgressBar(self._total, self._done, width), self._status())
        return row

    def _print(self, line: str) -> None:
        self._console.print(line, soft_wrap=True)

    def _divert_stderr(self, screen: int) -> None:
        """Jobs inherit the descriptor, so replacing ``sys.stderr`` would not catch them."""
        reading, writing = os.pipe()
        drained = threading.Event()

        def relay() -> None:
            told: set[str] = set()
            for line in os.fdopen(reading, encoding=sys.stderr.encoding, errors="replace"):
                if line.endswith(_LAST_LINE):
                    drained.set()  # the fork server lives on, so the pipe's end comes later
                elif line not in told:
                    self._print(line.rstrip("\n"))
                    if line.startswith(_NOTICE):  # a broken method fails alike on every split
                        told.add(line)

        def restore() -> None:
            sys.stderr.flush()
            os.dup2(screen, 2)
            os.write(writing, _LAST_LINE.encode())
            os.close(writing)
            drained.wait(timeout=10)

        threading.Thread(target=relay, daemon=True).start()
        os.dup2(writing, 2)
        self.callback(restore)
