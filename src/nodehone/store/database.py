"""Building ``results.duckdb`` from manifests, records and shards, and opening it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from nodehone.core.errors import ArtifactError, InputError
from nodehone.metrics.catalog import METRICS
from nodehone.store import shards
from nodehone.store.housekeeping import log_of, scratch_folder
from nodehone.store.inference import add_statistics
from nodehone.store.origins import origins
from nodehone.store.papers import add_papers
from nodehone.store.progress import NETWORK_STAGES, Inspector, State, torch_warnings
from nodehone.store.recommendation import add_recommendation
from nodehone.store.records import Conflict, Manifest, Record
from nodehone.store.user_objects import carry_over, claim_objects
from nodehone.store.versions import check_version

VERSION = 3
DATABASE = "results.duckdb"
SQL_FOLDER = Path(__file__).with_name("sql")
_MEMORY_LIMIT = "2GiB"
_BATCH_ROWS = 500_000
_WRITE_ERRORS = (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)

Connection = duckdb.DuckDBPyConnection


def build_database(results: Path, manifests: Sequence[Manifest] | None = None) -> list[str]:
    """Build the database from what has finished, and return what the user should be told.

    The new file is written aside and then renamed, so readers may hold the old one open, and a
    failure leaves it whole. ``manifests`` defaults to the folder's current ones.
    """
    path = results / DATABASE
    if manifests is None:
        manifests = Manifest.read_all(results)
    with refusing_failed_writes(path), scratch_folder(results) as scratch:
        new = scratch / "new.duckdb"
        with create_database(new) as connection:
            notices = _fill(connection, results, manifests)
            notices += carry_over(connection, path, scratch)
        # A log left by a writer of the old file would make the new one unopenable.
        if (log := log_of(path)).exists():
            log.replace(log.with_suffix(".wal.stale"))
        new.replace(path)
    return notices


@contextmanager
def refusing_failed_writes(path: Path) -> Iterator[None]:
    """A message in place of a traceback, if DuckDB cannot write ``path``."""
    try:
        yield
    except _WRITE_ERRORS as error:
        raise ArtifactError(
            f"{path} could not be written ({error}). Earlier results are untouched; "
            "if the disk is full, make room and try again."
        ) from error


@contextmanager
def draft_database(results: Path, manifests: Sequence[Manifest]) -> Iterator[Connection]:
    """What :func:`build_database` would write, gone again when the block ends."""
    with scratch_folder(results) as scratch, create_database(scratch / "draft.duckdb") as draft:
        _fill(draft, results, manifests)
        yield draft


@contextmanager
def create_database(path: Path, **settings: Any) -> Iterator[Connection]:
    """A new, empty file that DuckDB 1.x can open."""
    settings |= {
        "storage_compatibility_version": "v1.0.0",
        "memory_limit": _MEMORY_LIMIT,
        "threads": 1,  # a parallel sum depends on the number of threads
    }
    with duckdb.connect(path, config=settings) as connection:
        yield connection
        connection.execute("CHECKPOINT")  # closing does this too, but hides a failure


def open_database(path: Path) -> Connection:
    """Open a results database, or the one in a results folder, read-only."""
    file = path / DATABASE if path.is_dir() else path
    if not file.exists():
        raise InputError(
            f"{file} does not exist; run a study first, or name another folder. "
            "`nodehone build` makes it from the jobs that have finished."
        )
    try:
        connection = duckdb.connect(file, read_only=True)
        ((version,),) = connection.execute("SELECT version FROM stored.format").fetchall()
    except duckdb.Error as error:
        raise ArtifactError(
            f"{file} cannot be opened ({error}). Close any program that has it open for writing, "
            "or make it again with `nodehone build`."
        ) from error
    check_version(file, version, VERSION)
    return connection


def _fill(connection: Connection, results: Path, manifests: Sequence[Manifest]) -> list[str]:
    tables, *views = sorted(SQL_FOLDER.glob("*.sql"))
    connection.execute(tables.read_text(encoding="utf-8"))
    entries = [
        {"experiment": manifest.experiment, "position": position, **vars(entry)}
        for manifest in manifests
        for position, entry in enumerate(manifest.entries)
    ]
    states = Inspector(results, shards_only=True).states(manifests)
    _insert(connection, "format", [{"version": VERSION}])
    _insert(connection, "metrics", [asdict(metric) for metric in METRICS.entries().values()])
    _insert(connection, "experiments", [_columns(manifest, "entries") for manifest in manifests])
    _insert(connection, "entries", entries)
    _insert(connection, "records", [_record_columns(job, state) for job, state in states.items()])
    _insert(connection, "conflicts", [vars(conflict) for conflict in Conflict.read_all(results)])
    records = {job: state.record for job, state in states.items()}
    _insert(connection, "origins", [row for m in manifests for row in origins(m, records)])
    files = {e.job: results / e.output for m in manifests for e in m.entries if e.is_shard}
    _insert_shards(connection, [path for job, path in files.items() if states[job].finished])
    for script in views:
        connection.execute(script.read_text(encoding="utf-8"))
    add_statistics(connection)
    add_papers(connection)
    add_recommendation(connection, results)
    claim_objects(connection)
    networks = (states[e.job] for m in manifests for e in m.entries if e.stage in NETWORK_STAGES)
    return torch_warnings(state.record for state in networks if state.finished) + [
        f"{path} is left out: {states[job].reason}. Run its study again to rebuild it."
        for job, path in files.items()
        if states[job].status == "damaged"
    ]


def _record_columns(job: str, state: State) -> dict[str, Any]:
    blank = dict.fromkeys(field.name for field in fields(Record))
    recorded = _columns(state.record) if state.record else blank
    return recorded | {"job": job, "status": state.status, "reason": state.reason}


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
    "jackknife": "job, severity, draw, name, jackknife",
    "trial": "job, severity, draw, name, trial, params, value, selected",
    "curve": "job, severity, draw, part, name, series, x, value, weight",
    "fit": "job, severity, draw, name, params",
}


def _insert_shards(connection: Connection, files: Sequence[Path]) -> None:
    # Arrow reads the files: DuckDB would take `*` or `[` in a user's folder name for a pattern.
    # Each batch is committed at once, since a transaction would keep them all in memory.
    for batch in _batches(map(shards.read_shard, files)):
        connection.register("incoming", batch)
        for kind, columns in _SHARD_COLUMNS.items():
            connection.execute(
                f"INSERT INTO stored.{kind}_rows SELECT {columns} FROM incoming WHERE kind = ?",
                [kind],
            )
        connection.unregister("incoming")


def _batches(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    batch, rows = [], 0
    for table in tables:
        batch.append(table)
        rows += table.num_rows
        if rows >= _BATCH_ROWS:
            yield pa.concat_tables(batch)
            batch, rows = [], 0
    if batch:
        yield pa.concat_tables(batch)
