"""Turn a data set's files into our own arrays."""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from nodehone.core.errors import DownloadError, InputError
from nodehone.core.files import sha256_of
from nodehone.data.source import SOURCES
from nodehone.store.artifacts import write_dataset
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import IngestSpec


def run(context: Context[IngestSpec]) -> Outcome:
    spec = context.spec
    if "checksums" in spec:
        files = {key: Path(path) for key, path in context.job.hints["files"].items()}
        _check_own(files, spec["checksums"])
        # Not an import statement, or an edit to the readers would rerun every other data set.
        dataset = import_module("nodehone.study.own_files.dataset").load_own(
            files, **spec["options"]
        )
    else:
        downloads = Path(context.locations.downloads)
        if "receipt" in context.job.inputs:
            _check_downloads(downloads, context.input("receipt"))
        dataset = SOURCES.get(spec["dataset"]).load(downloads, **spec["options"])
    write_dataset(context.output, dataset)
    return Outcome(details={"nodes": dataset.num_nodes, "edges": dataset.graph.num_edges})


def _check_own(files: Mapping[str, Path], checksums: Mapping[str, str]) -> None:
    for key, path in files.items():
        if sha256_of(path) != checksums[key]:
            raise InputError(f"{path} changed after the run began; start the run again.")


def _check_downloads(downloads: Path, receipt: Path) -> None:
    # Some of these files are pickles, and they may have lain on disk for a long time.
    for name, checksum in json.loads(receipt.read_bytes())["checksums"].items():
        path = downloads / name
        if not path.exists() or sha256_of(path) != checksum:
            receipt.unlink()
            raise DownloadError(
                f"{path} has changed or gone since it was downloaded; start the run again."
            )
