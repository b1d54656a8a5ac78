"""Which methods of a merged experiment had the same predictions, and so may be paired."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from nodehone.store.fingerprints import same_predictions
from nodehone.store.records import Entry, Manifest, Record

_KEY = "prediction"
_Seen = dict[tuple[int | None, int | None], dict[str, Any]]  # by split and seed


def backbone_of(entry: Entry) -> tuple[Any, ...]:
    return entry.dataset, entry.split, entry.backbone, entry.seed, entry.corruption


def with_prediction(record: Record, predicted: Record | None, folder: str) -> Record:
    """A method's ``record``, with what identifies the prediction that it was given.

    A merged folder no longer says which prediction a method read, so a merge notes that here.
    """
    known: dict[str, Any] = {"checksum": (predicted and predicted.output_checksum) or folder}
    if predicted and "fingerprints" in predicted.details:
        known["fingerprints"] = predicted.details["fingerprints"]
    return replace(record, details={_KEY: known} | record.details)


def origins(manifest: Manifest, records: Mapping[str, Record | None]) -> Iterator[dict[str, Any]]:
    """Where a backbone's methods had differing predictions, the ``origin`` of each method.

    Methods have the same origin if their predictions agree on every split and seed that they share.
    """
    seen: dict[tuple[str, str | None], dict[str | None, _Seen]] = {}
    for entry in manifest.entries:
        if entry.listed and (record := records.get(entry.job)) and _KEY in record.details:
            own = seen.setdefault((entry.dataset, entry.backbone), {}).setdefault(entry.method, {})
            own[entry.split, entry.seed] = record.details[_KEY]
    for (dataset, backbone), methods in seen.items():
        groups: list[list[str | None]] = []
        for method, own in methods.items():
            alike = (g for g in groups if all(_agree(own, methods[other]) for other in g))
            if (group := next(alike, None)) is None:
                groups.append(group := [])
            group.append(method)
        names = {"experiment": manifest.experiment, "dataset": dataset, "backbone": backbone}
        for origin, group in enumerate(groups if len(groups) > 1 else ()):
            yield from (names | {"method": method, "origin": origin} for method in group)


def _agree(one: _Seen, other: _Seen) -> bool:
    return all(_same(one[run], other[run]) for run in one.keys() & other.keys())


def _same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    if "fingerprints" in one and "fingerprints" in other:
        return same_predictions(one["fingerprints"], other["fingerprints"])
    return bool(one["checksum"] == other["checksum"])  # release 0.2 took no fingerprints
