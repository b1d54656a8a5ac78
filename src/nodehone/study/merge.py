"""Bringing the results of several folders into one."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from nodehone.core.errors import InputError
from nodehone.core.files import atomic_path, digest
from nodehone.store.exported import exported_experiments, is_export, unpack
from nodehone.store.housekeeping import claim_folder
from nodehone.store.origins import backbone_of, origins, with_prediction
from nodehone.store.progress import Inspector, manifests_in
from nodehone.store.records import Conflict, Entry, Manifest, Record
from nodehone.store.shards import read_shard

# The keys by which one experiment can be shared out among machines.
_LISTS = ("datasets", "backbones", "methods", "analyses")
_COUNTS = ("splits", "seeds")
_TOLERANCE = 1e-9
_EXPORTED_DIGITS = 1e-6


@dataclass
class Merged:
    conflicts: list[Conflict] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Offer:
    """One folder's version of one job of an experiment. ``export`` is what the folder came from."""

    entry: Entry
    folder: Path
    finished: bool
    record: Record | None
    export: Path | None = None

    @property
    def path(self) -> Path:
        return self.folder / self.entry.output


def merge(sources: Sequence[Path], target: Path) -> Merged:
    """Copy the sources' shards and records into ``target``, and unite experiments of one name.

    Where several folders have finished the same cell, ``target`` wins, and then the earlier source.
    An export gives the experiments that the results folders have too, or all if there is no folder.
    """
    if is_export(target):
        raise InputError(f"{target} is an export, which a merge would spoil; name a new folder.")
    folders = [folder for folder in sources if not is_export(folder)]
    wanted = {m.experiment for folder in folders for m in manifests_in(folder)}
    wanted |= {manifest.experiment for manifest in Manifest.read_all(target)}
    with tempfile.TemporaryDirectory(prefix="nodehone-") as scratch:
        unpacked = {s: Path(scratch, str(n)) for n, s in enumerate(sources) if s not in folders}
        for export, folder in unpacked.items():
            unpack(export, _shared_experiments(export, wanted), folder)
        exports = {folder: export for export, folder in unpacked.items()}
        return _merge([unpacked.get(source, source) for source in sources], target, exports)


def _shared_experiments(export: Path, wanted: set[str]) -> list[str]:
    held = exported_experiments(export)
    if not (shared := [name for name in held if name in wanted or not wanted]):
        raise InputError(
            f"{export} is an export, and has no experiment called {' or '.join(sorted(wanted))}. "
            f"Give yours the name of the one that it is to join: {', '.join(held)}."
        )
    return shared


def _merge(sources: Sequence[Path], target: Path, exports: dict[Path, Path]) -> Merged:
    found = {folder: manifests_in(folder) for folder in sources}
    with claim_folder(target):
        found = {target: Manifest.read_all(target)} | found
        versions: dict[str, dict[Path, Manifest]] = {}
        for folder, manifests in found.items():
            for manifest in manifests:
                versions.setdefault(manifest.experiment, {})[folder] = manifest
        for experiment in versions.values():
            _check_mergeable({exports.get(f, f): manifest for f, manifest in experiment.items()})
        merged = Merged()
        inspectors = {folder: Inspector(folder, shards_only=True) for folder in found}
        united = [
            _unite(experiment, inspectors, target, exports, merged)
            for experiment in versions.values()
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
    versions: dict[Path, Manifest],
    inspectors: dict[Path, Inspector],
    target: Path,
    exports: dict[Path, Path],
    merged: Merged,
) -> Manifest:
    offers: dict[tuple[Any, ...], list[_Offer]] = {}
    for folder, manifest in versions.items():
        predicted: dict[tuple[Any, ...], Record | None] = {}
        for entry in manifest.entries:
            state = inspectors[folder].state(entry.job, entry.output)
            record = state.record
            if entry.stage == "predict":  # the first is the prediction, and a second its embeddings
                predicted.setdefault(backbone_of(entry), record)
            elif entry.listed and record and len(versions) > 1:
                source = digest(exports.get(folder, folder).resolve().as_posix())
                record = with_prediction(record, predicted.get(backbone_of(entry)), source)
            offer = _Offer(entry, folder, state.finished, record, exports.get(folder))
            offers.setdefault(_cell(entry), []).append(offer)
            if state.status == "damaged":
                merged.warnings.append(f"{folder / entry.output} is left out: {state.reason}.")
    first = next(iter(versions.values()))
    entries, records = [], {}
    for rivals in offers.values():
        kept, *others = sorted(rivals, key=lambda offer: not offer.finished)
        entries.append(kept.entry)
        records[kept.entry.job] = kept.record
        if not inspectors[target].state(kept.entry.job, kept.entry.output).finished:
            _bring(kept, target)
        elif kept.folder == target and kept.record and kept.entry.listed and len(versions) > 1:
            kept.record.write(target)  # with its prediction noted
        elif kept.folder != target and kept.entry.is_shard:
            # Another experiment has brought this job already, and one job has one file.
            kept, others = replace(kept, folder=target), [kept, *others]
        for other in others:
            if other.finished and other.entry.listed:
                merged.conflicts += _conflicts(first.experiment, kept, other)
    named = {exports.get(folder, folder): manifest for folder, manifest in versions.items()}
    united = replace(first, config=_united_config(named, merged.warnings), entries=entries)
    merged.warnings += _unpaired(united, records)
    return united


def _unpaired(manifest: Manifest, records: dict[str, Record | None]) -> Iterator[str]:
    """Which methods cannot be tested against which, and what to run so that they can."""
    groups: dict[int, dict[str, None]] = {}
    places: dict[str, None] = {}
    for row in origins(manifest, records):
        groups.setdefault(row["origin"], {})[row["method"]] = None
        places[f"{row['backbone']} on {row['dataset']}"] = None
    if groups:
        first, *others = (", ".join(methods) for methods in groups.values())
        methods = [_brief(choice) for choice in manifest.config.get("methods", ())]
        listed = yaml.safe_dump(methods, default_flow_style=True, sort_keys=False, width=math.inf)
        yield (
            f'In "{manifest.experiment}", {first} had other predictions than {"; ".join(others)} '
            f"({', '.join(places)}), or not provably the same. They are ranked together, but not "
            "tested against each other. To pair them, give that experiment "
            f"`methods: {listed.strip()}` in your config, and run `nodehone run`."
        )


def _brief(choice: Any) -> Any:
    """An entry of a config's list as one would write it. Releases differ in their unset keys."""
    if not isinstance(choice, dict):
        return choice
    unset = ("label", "recipe", "search", "split", "splits")
    kept = {key: value for key, value in choice.items() if not (key in unset and value is None)}
    return kept["name"] if kept.keys() == {"name"} else kept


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
    rounding = _EXPORTED_DIGITS if kept.export or dropped.export else 0.0
    for (severity, draw, part, metric), theirs in _metrics(dropped.path).items():
        value = ours.get((severity, draw, part, metric))
        if theirs is None or (
            value is not None and math.isclose(value, theirs, rel_tol=_TOLERANCE, abs_tol=rounding)
        ):
            continue
        source = str(dropped.export or dropped.folder)
        yield Conflict(*cell, severity, draw, entry.method, part, metric, value, theirs, source)


def _united_config(versions: dict[Path, Manifest], warnings: list[str]) -> dict[str, Any]:
    (first_folder, first), *rest = versions.items()
    config = dict(first.config)
    for folder, manifest in rest:
        for key, value in manifest.config.items():
            if value == config.get(key):
                continue
            if key in _LISTS:
                listed = config.get(key, [])
                known = list(map(_brief, listed))
                config[key] = [*listed, *(item for item in value if _brief(item) not in known)]
            elif key == "focus":
                config[key] = config.get(key) or value
            elif key in _COUNTS:
                config[key] = max(config.get(key) or 0, value or 0)
            else:
                warnings.append(
                    f'The experiment "{first.experiment}" has {key}: {config.get(key)} in '
                    f"{first_folder} but {value} in {folder}, so its cells may not be comparable."
                )
    return config
