"""Build the database from the shards that the manifests name."""

from nodehone.store.database import build_database
from nodehone.study.job import Context


def run(context: Context) -> None:
    build_database(context.results)
