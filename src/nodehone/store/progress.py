"""How far each job has come, judged from its record and from its file."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nodehone.core.errors import ArtifactError, InputError
from nodehone.core.files import sha256_of
from nodehone.store.housekeeping import STATE, read_note, signature, write_note
from nodehone.store.records import Entry, Manifest, Record

Status = Literal["done", "skipped", "unfinished", "failed", "damaged", "missing"]

_STAGES = (
    *("download", "ingest", "split", "noise_field"),
    *("search", "train", "predict", "evaluate", "analyse"),
)
NETWORK_STAGES = ("train", "predict")
_CHECKED = f"{STATE}/checked.json"


def manifests_in(results: Path) -> list[Manifest]:
    """The folder's experiments; a folder without any is an error."""
    if manifests := Manifest.read_all(results):
        return manifests
    raise InputError(f"{results} holds no experiment; run a study first, or name another folder.")


@dataclass(frozen=True)
class State:
    status: Status
    reason: str | None = None
    record: Record | None = None

    @property
    def finished(self) -> bool:
        return self.status in ("done", "skipped")


class Inspector:
    """Compares files with their recorded checksums. One that passed is not read until it changes.

    With ``shards_only``, arrays are taken on trust: they are large, and no metric is in them.
    """

    def __init__(self, results: Path, *, shards_only: bool = False) -> None:
        self._results = results
        self._shards_only = shards_only
        self._checked = read_note(results / _CHECKED)
        self._learnt = False

    def state(self, job: str, output: str) -> State:
        is_shard = output.endswith(".parquet")
        # The file is looked at first: a running job writes its record, and then its output.
        present = signature(self._results / output)
        try:
            record = Record.read(self._results, job)
        except ArtifactError:
            return State("damaged", f"its record {Record.path(Path(), job)} cannot be read")
        if record is None:
            return State("done") if present else State("missing", "not run yet")
        recorded = State(record.status, record.reason, record)
        if not present:
            # Arrays may be deleted to make room, and a merge does not bring them.
            lost = recorded.finished and is_shard
            return State("missing", "its file is gone") if lost else recorded
        if not recorded.finished:
            return State("damaged", "its record says that it never finished", record)
        if (is_shard or not self._shards_only) and not self._matches(output, present, record):
            return State("damaged", "it was truncated or edited after its job wrote it", record)
        return recorded

    def _matches(self, output: str, present: list[int], record: Record) -> bool:
        checksum = record.output_checksum
        if checksum is None or self._checked.get(output) == [checksum, *present]:
            return True
        if sha256_of(self._results / output) != checksum:
            return False
        self._checked[output], self._learnt = [checksum, *present], True
        return True

    def remember(self) -> None:
        """Spare the next inspector the files that passed."""
        if self._learnt:
            with suppress(OSError):
                write_note(self._results / _CHECKED, self._checked)

    def states(self, manifests: Iterable[Manifest]) -> dict[str, State]:
        """Every job's state by its key. A job held up by a failure gives that as its reason."""
        states: dict[str, State] = {}
        for manifest in manifests:
            failures: dict[tuple[object, ...], list[Entry]] = {}
            for entry in manifest.entries:  # each comes after the jobs that it needs
                if entry.job not in states:
                    states[entry.job] = self.state(entry.job, entry.output)
                if states[entry.job].status in ("failed", "unfinished"):
                    failures.setdefault(_places(entry)[-1], []).append(entry)
                elif states[entry.job].status == "missing":
                    around = (e for place in _places(entry) for e in failures.get(place, ()))
                    if cause := next((e for e in around if _needs(entry, e)), None):
                        states[entry.job] = _held_up(cause, states[cause.job])
        return states


def torch_warnings(records: Iterable[Record | None], installed: str | None = None) -> list[str]:
    """One warning if these jobs ran under several versions of torch, ``installed`` included."""
    used = [record.versions.get("torch") for record in records if record]
    versions = sorted({version.partition("+")[0] for version in (*used, installed) if version})
    if len(versions) < 2:
        return []
    return [
        f"These results mix networks from torch {' and '.join(versions)}, which need not train "
        "alike; the view `runs` has each job's versions. For one version, use a new `results_dir`."
    ]


def _places(entry: Entry) -> list[tuple[object, ...]]:
    """The data set, the split and the trained backbone that the job belongs to, if it does."""
    places: list[tuple[object, ...]] = [(entry.dataset,)]
    if entry.split is not None:
        places.append((entry.dataset, entry.split))
    if entry.backbone is not None:
        places.append((entry.dataset, entry.split, entry.backbone, entry.seed))
    return places


def _needs(entry: Entry, other: Entry) -> bool:
    """Whether ``entry`` waits for ``other``, a job of the same place, as far as names tell."""
    if entry.stage == other.stage == "evaluate":
        return str(entry.method).startswith(f"{other.method}+")
    known = entry.stage in _STAGES and other.stage in _STAGES
    return known and _STAGES.index(other.stage) < _STAGES.index(entry.stage)


def _held_up(cause: Entry, state: State) -> State:
    name = f"{cause.stage} {cause.method}" if cause.method else cause.stage
    what = "failed" if state.status == "failed" else "has not finished"
    return State("missing", f"it waits for {name}, which {what}: {state.reason}")
