"""A copy of a database with all of its views, but without its bulkiest rows."""

from collections.abc import Mapping
from pathlib import Path

from nodehone.store.database import create_database
from nodehone.store.user_objects import attach, quoted

# Each table takes at least a block, by default of 256 KiB. Smaller ones need DuckDB 1.1 to read.
_BLOCK_BYTES = 16_384
_ROUNDING = "digits beyond the sixth decimal"  # a rounded number takes a third of the room
_SCORED = "job IN (SELECT job FROM whole.stored.entries WHERE listed)"
_ANALYSES = "job IN (SELECT job FROM whole.stored.entries WHERE stage = 'analyse')"
_METHOD_PAIRS = "pair IN (SELECT pair FROM whole.stored.pairs WHERE axis = 'method')"
# The leaderboard needs those with a leader, to say who cannot be told from the best.
_MAIN_PAIRS = """pair IN (
    SELECT pair FROM (SELECT *, held AS backbone FROM whole.stored.pairs WHERE axis = 'method')
    JOIN whole.stored.standings USING (experiment, dataset, backbone, corruption, severity, metric)
    WHERE (rank = 1 OR method = 'none') AND method IN (rival, baseline)
)"""

# What to leave out, the least missed first, with the rows of each table that stay.
_OMISSIONS: dict[str, dict[str, str]] = {
    "trials": {"trial_rows": "false"},
    "jackknives": {"jackknife_rows": "false"},
    "curves other than the analyses'": {"curve_rows": _ANALYSES},
    "fitted parameters": {"fit_rows": "false"},
    "the analyses' curves": {"curve_rows": "false"},  # which are all that an analysis gives
    "the runs of jobs without metrics": {"records": _SCORED, "entries": "listed"},
    _ROUNDING: {},
    "comparisons of backbones": {"pairs": _METHOD_PAIRS, "pair_tests": _METHOD_PAIRS},
    "comparisons with neither a leader nor `none`": {
        "pairs": _MAIN_PAIRS,
        "pair_tests": _MAIN_PAIRS,
    },
    "validation metrics": {"metric_rows": "part = 'test'"},
}


def write_excerpt(source: Path, target: Path, limit: int) -> list[str]:
    """Leave out the trials, and more until ``target`` has ``limit`` bytes or no more may go."""
    omitted: list[str] = []
    kept_rows: dict[str, str] = {}
    for name, rows in _OMISSIONS.items():
        omitted.append(name)
        kept_rows |= rows
        _copy(source, target, kept_rows, rounded=_ROUNDING in omitted)
        if target.stat().st_size <= limit:
            break
    return omitted


def _copy(source: Path, target: Path, kept_rows: Mapping[str, str], *, rounded: bool) -> None:
    target.unlink(missing_ok=True)
    with create_database(target, default_block_size=_BLOCK_BYTES) as connection:
        attach(connection, source, "whole")
        connection.execute(f"BEGIN; COPY FROM DATABASE whole TO {quoted(target.stem)} (SCHEMA)")
        tables = connection.execute(
            "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'whole'"
        )
        for schema, table in tables.fetchall():
            whole = quoted("whole", schema, table)
            columns = [
                f"round({quoted(name)}, 6)"
                if rounded and kind == "DOUBLE" and name != "severity"
                else quoted(name)
                for name, kind, *_ in connection.execute(f"DESCRIBE {whole}").fetchall()
            ]
            # Sorted, the names come in long runs, which take next to no room.
            connection.execute(
                f"INSERT INTO {quoted(target.stem, schema, table)} SELECT {', '.join(columns)} "
                f"FROM {whole} WHERE {kept_rows.get(table, 'true')} ORDER BY ALL"
            )
        connection.execute("COMMIT")
