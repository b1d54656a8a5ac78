"""Carrying a user's own tables, views and macros from the old database into the new one."""

import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from nodehone.store.housekeeping import log_of

Connection = duckdb.DuckDBPyConnection
CatalogObject = tuple[str, str, str]  # its kind, schema and name

# In the order of their making, so that a table comes after those that its keys refer to.
_OBJECTS = """
SELECT kind, schema_name, name FROM (
    SELECT 'TABLE' AS kind, database_name, schema_name, table_name AS name, table_oid AS oid
    FROM duckdb_tables()
    UNION SELECT 'VIEW', database_name, schema_name, view_name, view_oid
    FROM duckdb_views() WHERE NOT internal
    UNION SELECT IF(function_type = 'macro', 'MACRO', 'MACRO TABLE'), database_name, schema_name,
                 function_name, function_oid
    FROM duckdb_functions() WHERE NOT internal
    UNION SELECT 'TYPE', database_name, schema_name, type_name, type_oid
    FROM duckdb_types() WHERE NOT internal
    UNION SELECT 'SEQUENCE', database_name, schema_name, sequence_name, sequence_oid
    FROM duckdb_sequences()
) WHERE database_name = coalesce(?, current_database()) ORDER BY oid
"""


def quoted(*names: str) -> str:
    """A qualified SQL name, in which any text stays a name."""
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def attach(connection: Connection, path: Path, name: str) -> None:
    literal = str(path.absolute()).replace("'", "''")
    connection.execute(f"ATTACH '{literal}' AS {name} (READ_ONLY)")


def claim_objects(connection: Connection) -> None:
    """List all that the new database holds so far as the build's own."""
    connection.execute(f"INSERT INTO stored.objects {_OBJECTS}", [None])


def carry_over(connection: Connection, old: Path, scratch: Path) -> list[str]:
    """Copy what a user added to ``old``. If that fails, keep ``old`` under another name."""
    if not old.exists():
        return []
    try:
        notices = _attach_old(connection, old, scratch)
        if added := _added_objects(connection):
            _copy(connection, added)
            notices.append(f"Kept your {', '.join(name for _, _, name in added)} in {old}.")
    except (duckdb.Error, ValueError) as error:
        with suppress(duckdb.TransactionException):
            connection.execute("ROLLBACK")
        connection.execute("CHECKPOINT")  # if the fault is a full disk, the build ends here
        kept = old.with_name(f"{old.stem}-until-{datetime.now(UTC):%Y%m%d-%H%M%S}{old.suffix}")
        shutil.copyfile(old, kept)
        if log_of(old).exists():
            shutil.copyfile(log_of(old), log_of(kept))
        cause = str(error).splitlines()[0]
        return [f"Nothing could be carried over from {old} ({cause}); it is kept as {kept}."]
    return notices


def _attach_old(connection: Connection, old: Path, scratch: Path) -> list[str]:
    with suppress(duckdb.Error):
        attach(connection, old, "old")
        return []
    # A writer locks out readers, but not copiers.
    copy = shutil.copyfile(old, scratch / "old.duckdb")
    if log_of(old).exists():
        shutil.copyfile(log_of(old), log_of(copy))
    with suppress(duckdb.Error):
        attach(connection, copy, "old")
        return [f"{old} is open elsewhere. Open it again: what is written there from now is lost."]
    log_of(copy).unlink(missing_ok=True)
    attach(connection, copy, "old")
    return [f"{log_of(old)} could not be replayed; it is kept as {log_of(old)}.stale."]


def _objects(connection: Connection, database: str | None) -> list[CatalogObject]:
    return connection.execute(_OBJECTS, [database]).fetchall()


def _added_objects(connection: Connection) -> list[CatalogObject]:
    built = set(connection.execute("FROM old.stored.objects").fetchall())
    return [found for found in _objects(connection, "old") if found not in built]


def _copy(connection: Connection, added: list[CatalogObject]) -> None:
    taken = {(schema, name.lower()) for _, schema, name in _objects(connection, None)}
    for _, schema, name in added:
        if (schema, name.lower()) in taken:
            raise ValueError(f"nodehone now has a {name} of its own")
    # DuckDB copies a whole catalogue or none of it, so ours is removed from a copy in memory.
    connection.execute("ATTACH ':memory:' AS theirs; COPY FROM DATABASE old TO theirs (SCHEMA)")
    for kind, schema, name in reversed(_objects(connection, "theirs")):
        if (kind, schema, name) not in added:
            connection.execute(f"DROP {kind} {quoted('theirs', schema, name)}")
    ((new,),) = connection.execute("SELECT current_database()").fetchall()
    connection.execute(f"BEGIN; COPY FROM DATABASE theirs TO {quoted(new)} (SCHEMA)")
    for kind, schema, name in added:
        if kind == "TABLE":
            target, source = quoted(new, schema, name), quoted("old", schema, name)
            connection.execute(f"INSERT INTO {target} FROM {source}")
    connection.execute("COMMIT")
