"""The two JSON files that tell the database what was planned and what was run."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from nodehone.core.files import slug, write_text
from nodehone.store.versions import check_version, damaged

VERSION = 1


def _read(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = content.pop("version")
    except (ValueError, KeyError) as error:
        raise damaged(path, error) from error
    check_version(path, version, VERSION)
    return content


def _write(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"version": VERSION, **content}))


@dataclass(frozen=True)
class Record:
    """How one job went. It is written just before the job's output takes its name."""

    job: str
    status: Literal["done", "skipped", "failed"]
    reason: str | None
    seconds: float
    cpu_seconds: float
    peak_memory_mb: float
    versions: dict[str, str]
    device: str
    source_digest: str
    finished_at: str
    output_checksum: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def path(results: Path, job: str) -> Path:
        return results / "runs" / f"{job}.json"

    def write(self, results: Path) -> None:
        _write(self.path(results, self.job), asdict(self))

    @classmethod
    def read(cls, results: Path, job: str) -> Self | None:
        path = cls.path(results, job)
        return cls(**_read(path)) if path.exists() else None


@dataclass(frozen=True)
class Entry:
    """One job of an experiment, under the names that the experiment gives it.

    A job holds no such names itself, which is what lets experiments share it. An entry that is
    not ``listed`` serves a chain or an analysis, so its metrics stay out of ``results``.
    """

    job: str
    stage: str
    output: str
    dataset: str
    ingest_job: str | None = None
    split_kind: str | None = None
    split: int | None = None
    backbone: str | None = None
    recipe: str | None = None
    seed: int | None = None
    corruption: str | None = None
    method: str | None = None
    roles: str | None = None
    league: str | None = None
    listed: bool = False


@dataclass(frozen=True)
class Manifest:
    """An experiment's config and jobs. ``metrics`` are those that its leaderboard shows."""

    experiment: str
    task: str
    metrics: list[str]
    config: dict[str, Any]
    entries: list[Entry]

    @staticmethod
    def folder(experiment: str) -> str:
        return f"experiments/{slug(experiment)}"

    def write(self, path: Path) -> None:
        """Write it and retire the experiment's earlier manifest, whose shards stay on disk."""
        for earlier in path.parent.glob("[!.]*.json"):
            (path.parent / "replaced").mkdir(exist_ok=True)
            earlier.replace(path.parent / "replaced" / earlier.name)
        _write(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> Self:
        content = _read(path)
        content["entries"] = [Entry(**entry) for entry in content["entries"]]
        return cls(**content)

    @classmethod
    def read_all(cls, results: Path) -> list[Self]:
        """The current manifest of every experiment that was ever run into ``results``."""
        return [cls.read(path) for path in sorted(results.glob("experiments/*/[!.]*.json"))]
