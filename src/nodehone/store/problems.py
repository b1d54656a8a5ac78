"""Telling people which jobs went wrong, why, and where to look."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from nodehone.store.progress import State
from nodehone.store.records import Entry, Manifest


def problem_texts(
    results: Path,
    manifests: Iterable[Manifest],
    states: Mapping[str, State],
    *,
    alike_once: bool = False,
) -> list[str]:
    """A text for each job in ``states``, or with ``alike_once`` for each method and reason."""
    entries = {entry.job: entry for manifest in manifests for entry in manifest.entries}
    groups: dict[object, list[str]] = {}
    for job, state in states.items():
        likeness = (entries[job].stage, entries[job].method, state.reason)
        groups.setdefault(likeness if alike_once else job, []).append(job)
    return [_text(results, entries[job], states[job], len(more)) for job, *more in groups.values()]


def _text(results: Path, entry: Entry, state: State, alike: int) -> str:
    names = {name: getattr(entry, name) for name in ("split", "backbone", "seed")}
    place = [entry.dataset, *(f"{k} {value}" for k, value in names.items() if value is not None)]
    job = f"{entry.stage} {entry.method}" if entry.method else entry.stage
    log = results / "logs" / Path(entry.output).with_suffix(".log")
    file = results / entry.output if state.status == "damaged" else log
    more = f" (and {alike} more alike)" if alike else ""
    return f"{state.status}: {job} on {', '.join(place)}{more}\n  {state.reason}\n  {file}"
