"""A job as the plan describes it, and as its stage's runner sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

Spec = TypeVar("Spec", bound=Mapping[str, Any])


@dataclass(frozen=True)
class Locations:
    """Where things are. None of this is part of any job's identity."""

    results: str
    downloads: str
    mirror: str | None = None
    plugins: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """One output and all that determines it. Paths are relative to the results folder.

    Attributes:
        key: A digest of ``spec``, the inputs' keys and ``code``. It is part of the output's name,
            so whatever would change a result also changes its path.
        spec: Its slice of the config, of its stage's type in :mod:`nodehone.study.specs`.
        code: A digest of the code that computes the output.
        hints: What the runner needs but the result does not depend on, such as a file's path.
        libraries: The slow imports of that code, which a fork server makes once for all jobs.
        derived: Whether the output has a fixed name and only summarises other files.
    """

    stage: str
    key: str
    output: str
    inputs: dict[str, str]
    spec: Mapping[str, Any]
    code: str
    hints: dict[str, Any] = field(default_factory=dict)
    libraries: list[str] = field(default_factory=list)
    derived: bool = False

    @property
    def name(self) -> str:
        """The output without its suffix: the ``{job}`` wildcard of the rules."""
        return self.output.rpartition(".")[0]


@dataclass(frozen=True)
class Context(Generic[Spec]):
    """A runner writes ``output``, which gets the job's real name only if the runner returns."""

    job: Job
    locations: Locations
    output: Path

    @property
    def results(self) -> Path:
        return Path(self.locations.results)

    @property
    def spec(self) -> Spec:
        return cast(Spec, self.job.spec)

    def input(self, name: str) -> Path:
        return self.results / self.job.inputs[name]


@dataclass(frozen=True)
class Outcome:
    """What a runner adds to its job's record."""

    skipped_because: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
