"""Fetch a data set's files, and write a receipt with their checksums."""

import json
from pathlib import Path

from nodehone.core.credentials import restored
from nodehone.data.download import download
from nodehone.data.source import SOURCES
from nodehone.study.job import Context
from nodehone.study.specs import DownloadSpec


def run(context: Context[DownloadSpec]) -> None:
    files = SOURCES.get(context.spec["dataset"]).files
    mirror = context.locations.mirror
    checksums = download(files, Path(context.locations.downloads), mirror and restored(mirror))
    context.output.write_text(json.dumps({"version": 1, "checksums": checksums}), encoding="utf-8")
