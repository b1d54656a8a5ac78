"""Bringing the results of several folders into one."""

import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nodehone.core.errors import InputError
from nodehone.core.files import atomic_path
from nodehone.store.housekeeping import claim_folder
from nodehone.store.progress import Inspector, manifests_in
from nodehone.store.records import Conflict, Entry, Manifest, Record
from nodehone.store.shards import read_shard

# The keys by which one experiment can be shared out among machines.
_LISTS = ("datasets", "backbones", "methods", "analyses")
_COUNTS = ("splits", "seeds")
_TOLERANCE = 1e-9


@dataclass
class Merged:
    conflicts: list[Conflict] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Offer:
    """One folder's version of one job of an experiment."""

    entry: Entry
    folder: Path
    finished: bool
    record: Record | None

    @property
    def path(self) -> Path:
        return self.folder / self.entry.output


def merge(sources: Sequence[Path], target: Path) -> Merged:
    """Copy the sources' shards and records into ``target``, and unite experiments of one name.

    Where several folders have finished the same cell, ``target`` wins, and then the earlier source.
    """
    found = {folder: manifests_in(folder) for folder in sources}
    with claim_folder(target):
        found = {target: Manifest.read_all(target)} | found
        versions: dict[str, dict[Path, Manifest]] = {}
        for folder, manifests in found.items():
            for manifest in manifests:
                versions.setdefault(manifest.experiment, {})[folder] = manifest
        for experiment in versions.values():
            _check_mergeable(experiment)
        merged = Merged()
        inspectors = {folder: Inspector(folder, shards_only=True) for folder in found}
        united = [
            _unite(experiment, inspectors, target, merged) for experiment in versions.values()
        ]
        earlier = [conflict for folder in found for conflict in Conflict.read_all(folder)]
        if conflicts := dict.fromkeys([*earlier, *merged.conflicts]):
            Conflict.write_all(target, conflicts)
        for manifest in united:  # last, so that a merge cut short names no absent shard
            path = target / manifest.output
            if not path.exists():
                manifest.write(path)
    return merged


def _check_mergeable(versions: dict[Path, Manifest]) -> None:
    (first_folder, first), *_ = versions.items()
    for folder, manifest in versions.items():
        if manifest.task != first.task:
            raise InputError(
                f'The experiment "{first.experiment}" is a {first.task} task in {first_folder} and '
                f"a {manifest.task} task in {folder}; rename one in its config and run it again."
            )
        for entry in manifest.entries:
            for path in (Path(entry.output), Record.path(Path(), entry.job)):
                if path.is_absolute() or ".." in path.parts or "/" in entry.job:
                    raise InputError(
                        f'The manifest of "{first.experiment}" in {folder} names {path}, which is '
                        "not in that folder; delete the manifest and run its study again."
                    )


def _unite(
    versions: dict[Path, Manifest], inspectors: dict[Path, Inspector], target: Path, merged: Merged
) -> Manifest:
    offers: dict[tuple[Any, ...], list[_Offer]] = {}
    for folder, manifest in versions.items():
        for entry in manifest.entries:
            state = inspectors[folder].state(entry.job, entry.output)
            offer = _Offer(entry, folder, state.finished, state.record)
            offers.setdefault(_cell(entry), []).append(offer)
            if state.status == "damaged":
                merged.warnings.append(f"{folder / entry.output} is left out: {state.reason}.")
    first = next(iter(versions.values()))
    entries = []
    for rivals in offers.values():
        kept, *others = sorted(rivals, key=lambda offer: not offer.finished)
        entries.append(kept.entry)
        if not inspectors[target].state(kept.entry.job, kept.entry.output).finished:
            _bring(kept, target)
        elif kept.folder != target and kept.entry.is_shard:
            # Another experiment has brought this job already, and one job has one file.
            kept, others = replace(kept, folder=target), [kept, *others]
        for other in others:
            if other.finished and other.entry.listed:
                merged.conflicts += _conflicts(first.experiment, kept, other)
    config = _united_config(versions, merged.warnings)
    return replace(first, config=config, entries=entries)


def _cell(entry: Entry) -> tuple[Any, ...]:
    """Results are matched by their names. Jobs that only serve others are all kept."""
    names = (entry.stage, entry.dataset, entry.split, entry.backbone, entry.seed, entry.method)
    is_result = entry.listed or entry.stage == "analyse"
    return (*names, entry.corruption, None if is_result else entry.job)


def _bring(offer: _Offer, target: Path) -> None:
    if offer.folder == target:
        return
    if offer.record:
        offer.record.write(target)  # as it was read, which is without credentials
    if offer.finished and offer.entry.is_shard:
        with atomic_path(target / offer.entry.output) as partial:
            shutil.copyfile(offer.path, partial)


def _metrics(shard: Path) -> dict[tuple[float, int, str, str], float | None]:
    table = read_shard(shard).select(["kind", "severity", "draw", "part", "name", "value"])
    rows = table.filter([kind == "metric" for kind in table["kind"].to_pylist()]).to_pylist()
    return {(row["severity"], row["draw"], row["part"], row["name"]): row["value"] for row in rows}


def _conflicts(experiment: str, kept: _Offer, dropped: _Offer) -> Iterator[Conflict]:
    entry, ours = kept.entry, _metrics(kept.path)
    cell = (experiment, entry.dataset, entry.split, entry.backbone, entry.seed, entry.corruption)
    for (severity, draw, part, metric), theirs in _metrics(dropped.path).items():
        value = ours.get((severity, draw, part, metric))
        if theirs is None or (
            value is not None and math.isclose(value, theirs, rel_tol=_TOLERANCE)
        ):
            continue
        yield Conflict(
            *cell, severity, draw, entry.method, part, metric, value, theirs, str(dropped.folder)
        )


def _united_config(versions: dict[Path, Manifest], warnings: list[str]) -> dict[str, Any]:
    (first_folder, first), *rest = versions.items()
    config = dict(first.config)
    for folder, manifest in rest:
        for key, value in manifest.config.items():
            if value == config.get(key):
                continue
            if key in _LISTS:
                listed = config.get(key, [])
                config[key] = [*listed, *(item for item in value if item not in listed)]
            elif key in _COUNTS:
                config[key] = max(config.get(key) or 0, value or 0)
            else:
                warnings.append(
                    f'The experiment "{first.experiment}" has {key}: {config.get(key)} in '
                    f"{first_folder} but {value} in {folder}, so its cells may not be comparable."
                )
    return config
