"""A copy of a database with all of its views, but without its bulkiest rows."""

from pathlib import Path

from nodehone.store.database import create_database
from nodehone.store.user_objects import attach, quoted

# Each table takes at least a block, by default of 256 KiB. Smaller ones need DuckDB 1.1 to read.
_BLOCK_BYTES = 16_384
_SCORED_JOBS = "SELECT job FROM whole.stored.entries WHERE listed"

# What to leave out, the least missed first: a name, its table, and the rows that stay.
_OMISSIONS = (
    ("trials", "trial_rows", "false"),
    ("curves", "curve_rows", "false"),
    ("fitted parameters", "fit_rows", "false"),
    ("the runs of jobs without metrics", "records", f"job IN ({_SCORED_JOBS})"),
    ("validation metrics", "metric_rows", "part = 'test'"),
)


def write_excerpt(source: Path, target: Path, limit: int) -> list[str]:
    """Leave out the trials, and more until ``target`` has ``limit`` bytes or no more may go."""
    for count in range(1, len(_OMISSIONS) + 1):
        _copy(source, target, {table: rows for _, table, rows in _OMISSIONS[:count]})
        if target.stat().st_size <= limit:
            break
    return [name for name, _, _ in _OMISSIONS[:count]]


def _copy(source: Path, target: Path, kept_rows: dict[str, str]) -> None:
    target.unlink(missing_ok=True)
    with create_database(target, default_block_size=_BLOCK_BYTES) as connection:
        attach(connection, source, "whole")
        connection.execute(f"BEGIN; COPY FROM DATABASE whole TO {quoted(target.stem)} (SCHEMA)")
        tables = connection.execute(
            "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'whole'"
        )
        for schema, table in tables.fetchall():
            connection.execute(
                f"INSERT INTO {quoted(target.stem, schema, table)} "
                f"FROM {quoted('whole', schema, table)} WHERE {kept_rows.get(table, 'true')}"
            )
        connection.execute("COMMIT")
