"""Build the database from the shards that the manifests name."""

import sys
from typing import Any

from nodehone.store.database import build_database
from nodehone.store.housekeeping import note_build
from nodehone.study.job import Context


def run(context: Context[Any]) -> None:
    for notice in build_database(context.results):
        print(f"nodehone: {notice}", file=sys.stderr, flush=True)
    note_build(context.output)
