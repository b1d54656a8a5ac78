"""Building ``results.duckdb`` from manifests, records and shards, and opening it."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from nodehone.core.errors import InputError
from nodehone.core.files import atomic_path
from nodehone.metrics.catalog import METRICS
from nodehone.store import shards
from nodehone.store.inference import add_statistics
from nodehone.store.published import add_published
from nodehone.store.records import Manifest, Record
from nodehone.store.versions import check_version

VERSION = 1
DATABASE = "results.duckdb"
SQL_FOLDER = Path(__file__).with_name("sql")

Connection = duckdb.DuckDBPyConnection


def build_database(results: Path) -> None:
    """Build a new file beside the old one, which readers may hold open, and rename it."""
    path = results / DATABASE
    with atomic_path(path) as partial:
        # DuckDB 1.x clients cannot open the default storage of 2.x.
        settings: dict[str, Any] = {"storage_compatibility_version": "v1.0.0"}
        with duckdb.connect(partial, config=settings) as connection:
            connection.execute("SET preserve_insertion_order = false")
            tables, *views = sorted(SQL_FOLDER.glob("*.sql"))
            connection.execute(tables.read_text(encoding="utf-8"))
            _fill(connection, results)
            for script in views:
                connection.execute(script.read_text(encoding="utf-8"))
            add_statistics(connection)
            add_published(connection)
        # A log left by a writer of the old file would make the new one unopenable.
        log = path.with_name(f"{DATABASE}.wal")
        if log.exists():
            log.replace(log.with_suffix(".wal.stale"))


def open_database(path: Path) -> Connection:
    """Open a results database, or the one in a results folder, read-only."""
    file = path / DATABASE if path.is_dir() else path
    if not file.exists():
        raise InputError(f"{file} does not exist; run a study first, or name another folder.")
    connection = duckdb.connect(file, read_only=True)
    ((version,),) = connection.execute("SELECT version FROM stored.format").fetchall()
    check_version(file, version, VERSION)
    return connection


def _fill(connection: Connection, results: Path) -> None:
    manifests = Manifest.read_all(results)
    entries = [
        {"experiment": manifest.experiment, "position": position, **vars(entry)}
        for manifest in manifests
        for position, entry in enumerate(manifest.entries)
    ]
    outputs = {entry["job"]: results / entry["output"] for entry in entries}
    records = (Record.read(results, job) for job in outputs)
    _insert(connection, "format", [{"version": VERSION}])
    _insert(connection, "metrics", [asdict(metric) for metric in METRICS.entries().values()])
    _insert(connection, "experiments", [_columns(manifest, "entries") for manifest in manifests])
    _insert(connection, "entries", entries)
    _insert(connection, "records", [_columns(record) for record in records if record])
    files = [path for path in outputs.values() if path.suffix == ".parquet" and path.exists()]
    _insert_shards(connection, files)


def _columns(item: Manifest | Record, *omitted: str) -> dict[str, Any]:
    values = {f.name: getattr(item, f.name) for f in fields(item) if f.name not in omitted}
    return {name: json.dumps(v) if isinstance(v, dict) else v for name, v in values.items()}


def _insert(connection: Connection, table: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        connection.register("incoming", pa.Table.from_pylist(rows))
        connection.execute(f"INSERT INTO stored.{table} BY NAME FROM incoming")
        connection.unregister("incoming")


_SHARD_COLUMNS = {
    "metric": "job, severity, draw, part, name, value, reason",
    "trial": "job, severity, draw, name, trial, params, value, selected",
    "curve": "job, severity, draw, part, name, series, x, value, weight",
    "fit": "job, severity, draw, name, params",
}


def _insert_shards(connection: Connection, files: list[Path], batch: int = 200) -> None:
    # Arrow reads the files: DuckDB would take `*` or `[` in a user's folder name for a pattern.
    for start in range(0, len(files), batch):
        tables = [shards.read_shard(path) for path in files[start : start + batch]]
        connection.register("incoming", pa.concat_tables(tables))
        for kind, columns in _SHARD_COLUMNS.items():
            connection.execute(
                f"INSERT INTO stored.{kind}_rows SELECT {columns} FROM incoming WHERE kind = ?",
                [kind],
            )
        connection.unregister("incoming")
