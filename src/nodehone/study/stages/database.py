"""Build the database from the shards that the manifests name."""

import sys

from nodehone.store.database import build_database
from nodehone.store.housekeeping import note_build
from nodehone.study.job import Context


def run(context: Context) -> None:
    for notice in build_database(context.results):
        print(f"nodehone: {notice}", file=sys.stderr, flush=True)
    note_build(context.output)
