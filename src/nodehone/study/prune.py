"""Finding the files of jobs that no current experiment names."""

import re
from pathlib import Path

from nodehone.store.progress import manifests_in
from nodehone.store.records import Record

_FOLDERS = (
    *("receipts", "graphs", "splits", "noise_fields"),
    *("searches", "checkpoints", "predictions", "shards", "analyses"),
)
_KEY = re.compile(r"(?:.*-)?([0-9a-f]{16})")


def superseded_files(results: Path) -> list[Path]:
    """Outputs with their logs and records, and replaced manifests.

    A file counts only if its name ends in the key of a job that has a record here, so what a
    user has put in these folders is never listed.
    """
    current = {entry.job for manifest in manifests_in(results) for entry in manifest.entries}

    def is_superseded(path: Path) -> bool:
        named = _KEY.fullmatch(path.stem)
        return bool(named and named[1] not in current and Record.path(results, named[1]).exists())

    patterns = [
        *(f"{name}/*/*.{suffix}" for name in _FOLDERS for suffix in ("json", "npz", "parquet")),
        *(f"logs/{name}/*/*.log" for name in _FOLDERS),
        "runs/*.json",  # last, so that a removal which is cut short can be taken up again
    ]
    manifests = results.glob("experiments/*/replaced/*.json")
    return [
        *sorted(path for path in manifests if _KEY.fullmatch(path.stem)),
        *(path for p in patterns for path in sorted(results.glob(p)) if is_superseded(path)),
    ]
