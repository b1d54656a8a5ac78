"""The JSON files that tell the database what was planned, what was run and what was merged."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from nodehone.core.credentials import redacted
from nodehone.core.errors import ArtifactError
from nodehone.core.files import atomic_path, digest, slug, write_text
from nodehone.store.versions import check_version, damaged

VERSION = 1

T = TypeVar("T")


def _read(path: Path, build: Callable[..., T]) -> T:
    try:
        content = json.loads(path.read_bytes())
        check_version(path, content.pop("version"), VERSION)
        return build(**content)
    except ArtifactError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path, error) from error


def _text(content: dict[str, Any]) -> str:
    return json.dumps({"version": VERSION, **content})


@dataclass(frozen=True)
class Record:
    """How one job went. It is written at the start, and just before the output takes its name."""

    job: str
    status: Literal["unfinished", "done", "skipped", "failed"]
    reason: str | None
    seconds: float
    cpu_seconds: float
    peak_memory_mb: float | None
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
        write_text(self.path(results, self.job), _text(asdict(self)))

    @classmethod
    def read(cls, results: Path, job: str) -> Self | None:
        path = cls.path(results, job)
        if not path.exists():
            return None
        # Release 0.2 wrote a mirror's password into the reason of a failed download.
        return _read(path, lambda reason, **rest: cls(reason=reason and redacted(reason), **rest))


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

    @property
    def is_shard(self) -> bool:
        return self.output.endswith(".parquet")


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

    @property
    def key(self) -> str:
        return digest({**vars(self), "entries": [vars(entry) for entry in self.entries]})

    @property
    def output(self) -> str:
        """Its path in a results folder."""
        return f"{self.folder(self.experiment)}/{self.key}.json"

    def write(self, path: Path) -> None:
        """Write it and retire the experiment's earlier manifest, whose shards stay on disk."""
        with atomic_path(path) as partial:
            partial.write_text(_text(asdict(self)), encoding="utf-8")
            for earlier in path.parent.glob("[!.]*.json"):
                (path.parent / "replaced").mkdir(exist_ok=True)
                earlier.replace(path.parent / "replaced" / earlier.name)

    @classmethod
    def read(cls, path: Path) -> Self:
        return _read(
            path, lambda entries, **rest: cls(entries=[Entry(**e) for e in entries], **rest)
        )

    @classmethod
    def read_all(cls, results: Path) -> list[Self]:
        """The current manifest of every experiment that was ever run into ``results``."""
        return [cls.read(path) for path in sorted(results.glob("experiments/*/[!.]*.json"))]

    @classmethod
    def read_replaced(cls, results: Path) -> list[Self]:
        """The manifests that a later run retired, each renamed to ``experiment@key``."""
        found = {p: cls.read(p) for p in sorted(results.glob("experiments/*/replaced/*.json"))}
        return [
            replace(manifest, experiment=f"{manifest.experiment}@{path.stem}")
            for path, manifest in found.items()
            if not (path.parents[1] / path.name).exists()  # unless it is current again
        ]


@dataclass(frozen=True)
class Conflict:
    """A metric on which two merged folders disagree. ``None`` stands for no value."""

    experiment: str
    dataset: str
    split: int | None
    backbone: str | None
    seed: int | None
    corruption: str | None
    severity: float
    draw: int
    method: str | None
    part: str
    metric: str
    kept: float | None
    dropped: float | None
    dropped_from: str

    @staticmethod
    def write_all(results: Path, conflicts: Iterable["Conflict"]) -> None:
        write_text(results / "conflicts.json", _text({"conflicts": list(map(vars, conflicts))}))

    @classmethod
    def read_all(cls, results: Path) -> list[Self]:
        path = results / "conflicts.json"
        if not path.exists():
            return []
        return _read(path, lambda conflicts: [cls(**conflict) for conflict in conflicts])
