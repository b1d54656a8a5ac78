"""An export's experiments as a results folder again, so that they can be merged."""

import json
from collections.abc import Collection
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from nodehone.core.files import digest, sha256_of
from nodehone.store.database import DATABASE, Connection, open_database
from nodehone.store.records import Entry, Manifest, Record
from nodehone.store.shards import write_rows

# Each kind of a shard's rows. Fitted parameters stay behind, since an export lacks their arrays.
_ROWS = {
    "metric": "part, metric AS name, value, reason",
    "jackknife": "'test' AS part, metric AS name, changes AS jackknife",
    "curve": "part, curve AS name, series, x, y AS value, weight",
}
_OF_EXPERIMENT = "job IN (SELECT job FROM stored.entries WHERE experiment = ?)"


def is_export(folder: Path) -> bool:
    """An export has a database, and none of the files that it was built from."""
    return (folder / DATABASE).is_file() and not Manifest.read_all(folder)


def exported_experiments(export: Path) -> list[str]:
    with open_database(export) as connection:
        found = connection.execute("SELECT experiment FROM stored.experiments ORDER BY ALL")
        return [name for (name,) in found.fetchall()]


def unpack(export: Path, experiments: Collection[str], folder: Path) -> None:
    """Write manifests, records and shards for these experiments.

    The jobs get keys of their own, so that a study never takes one for a job that it has planned.
    """
    with open_database(export) as connection:
        for name in experiments:
            (row,) = _select(connection, "FROM stored.experiments WHERE experiment = ?", name)
            entries = _unpack_jobs(connection, name, folder)
            config = json.loads(row["config"])
            manifest = Manifest(name, row["task"], row["metrics"], config, entries)
            manifest.write(folder / manifest.output)


def _select(connection: Connection, sql: str, experiment: str) -> list[dict[str, Any]]:
    found = connection.execute(sql, [experiment])
    names = [column[0] for column in found.description]
    return [dict(zip(names, row, strict=True)) for row in found.fetchall()]


def _own_key(job: str) -> str:
    return digest("exported", job)


def _unpack_jobs(connection: Connection, experiment: str, folder: Path) -> list[Entry]:
    shards: dict[str, list[dict[str, Any]]] = {}
    for kind, columns in _ROWS.items():
        sql = (
            f"SELECT job, severity, draw, {columns} FROM stored.{kind}_rows WHERE {_OF_EXPERIMENT}"
        )
        for row in _select(connection, sql, experiment):
            shards.setdefault(row["job"], []).append(
                row | {"kind": kind, "job": _own_key(row["job"])}
            )
    sql = f"FROM stored.records WHERE status IN ('done', 'skipped') AND {_OF_EXPERIMENT}"
    records = {row["job"]: row for row in _select(connection, sql, experiment)}
    entries = []
    sql = "FROM stored.entries WHERE experiment = ? ORDER BY position"
    for row in _select(connection, sql, experiment):
        old = Entry(**{field.name: row[field.name] for field in fields(Entry)})
        key = _own_key(old.job)
        # The path is made here, because the export's own could point anywhere.
        output = (
            f"{'shards' if old.is_shard else 'arrays'}/exported/{key}{'.parquet' * old.is_shard}"
        )
        ingest = old.ingest_job and _own_key(old.ingest_job)
        entries.append(replace(old, job=key, output=output, ingest_job=ingest))
        if old.job not in records:
            continue
        record = _record(records[old.job] | {"job": key})
        if old.is_shard:
            (folder / output).parent.mkdir(parents=True, exist_ok=True)
            write_rows(shards.get(old.job, []), folder / output)
            record = replace(record, output_checksum=sha256_of(folder / output))
        record.write(folder)
    return entries


def _record(row: dict[str, Any]) -> Record:
    parsed = {name: json.loads(row[name] or "{}") for name in ("versions", "details")}
    finished_at = row["finished_at"] and row["finished_at"].isoformat()
    return Record(**row | parsed | {"finished_at": finished_at})
