"""Adding the experiments of an earlier export, whose shards may be gone, to a new database.

Their statistics are copied too, since an export lacks the jackknives to compute them from.
"""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from nodehone.core.credentials import redacted
from nodehone.core.errors import ArtifactError, InputError
from nodehone.store.database import VERSION, Connection, open_database
from nodehone.store.user_objects import attach

_KEPT = "experiment IN (FROM kept)"
_KEPT_JOB = "job IN (FROM kept_jobs)"
_ROWS = {
    **dict.fromkeys(("experiments", "entries", "conflicts", "replicates", "split_overlap"), _KEPT),
    **dict.fromkeys(("unranked", "coverage_checks", "standings", "pairs", "places"), _KEPT),
    **dict.fromkeys(("records", "metric_rows", "curve_rows", "fit_rows"), _KEPT_JOB),
    "jackknife_rows": _KEPT_JOB,
    "pair_tests": f"pair IN (SELECT pair FROM earlier.stored.pairs WHERE {_KEPT})",
    "rank_tests": f"contest IN (SELECT contest FROM earlier.stored.places WHERE {_KEPT})",
    "metrics": "name NOT IN (SELECT name FROM stored.metrics)",  # a plug-in's
}
_FROM_VERSION_3 = {"origins": _KEPT}
# Each database counts these from 1, in the first table named.
_NUMBERS = {
    "id": ("replicates",),
    "pair": ("pairs", "pair_tests"),
    "family": ("pairs",),
    "contest": ("places", "rank_tests"),
}
_CLAIM = (
    *("experiment", "dataset", "corruption", "severity", "metric"),
    *("backbone", "method", "baseline_backbone", "baseline"),
)
_MEASURED = ("difference", "ci_low", "ci_high", "n", "covers")
_CELL = ("task", "dataset", "backbone", "method", "corruption", "severity", "split", "seed")
_CELLS = f"""SELECT DISTINCT {", ".join(_CELL)} FROM {{0}}.entries
    JOIN {{0}}.experiments USING (experiment) JOIN {{0}}.metric_rows USING (job)
    WHERE listed AND experiment = ?"""


def keep_experiments(earlier: Path, database: Path, *, replace: bool) -> list[str]:
    """Copy into ``database`` the experiments that only ``earlier`` has, and return their names.

    Without ``replace``, an experiment that both have must lose none of its results.
    """
    with open_database(earlier) as connection:
        ((version,),) = connection.execute("FROM stored.format").fetchall()
    if version == 1:  # it lacks most of the tables of statistics
        raise ArtifactError(
            f"{earlier} has format {version}, so its experiments cannot join those of format "
            f"{VERSION}; export into a new folder."
        )
    with duckdb.connect(database) as connection:
        attach(connection, earlier, "earlier")
        if not replace and (losses := ", ".join(_losses(connection))):
            raise InputError(
                f"{earlier.parent} would lose results, because the folders have less of an "
                f"experiment of the same name: {losses}. Name the folders of those results too, "
                "rename the experiment, or add --replace to drop them."
            )
        # A new experiment may share a job with a kept one, and not have finished it.
        connection.execute(
            f"""CREATE TEMP TABLE kept AS SELECT experiment FROM earlier.stored.experiments
                    ANTI JOIN stored.experiments USING (experiment);
                CREATE TEMP TABLE kept_jobs AS SELECT job FROM earlier.stored.entries
                    ANTI JOIN (FROM runs WHERE status IN ('done', 'skipped')) USING (job)
                    WHERE {_KEPT};
                DELETE FROM stored.records
                    WHERE {_KEPT_JOB} AND job IN (SELECT job FROM earlier.stored.records)"""
        )
        _copy_rows(connection, _ROWS if version == 2 else _ROWS | _FROM_VERSION_3)
        # An export of release 0.2 may hold a mirror's password.
        for (old,) in connection.execute("SELECT DISTINCT reason FROM stored.records").fetchall():
            if old and (new := redacted(old)) != old:
                update = "UPDATE stored.records SET reason = ? WHERE reason = ?"
                connection.execute(update, [new, old])
        connection.execute(
            f"""UPDATE stored.claims AS new SET {", ".join(f"{c} = old.{c}" for c in _MEASURED)}
                FROM (FROM earlier.stored.claims WHERE {_KEPT}) AS old
                WHERE {" AND ".join(f"new.{c} = old.{c}" for c in _CLAIM)}"""
        )
        return [name for (name,) in connection.execute("FROM kept ORDER BY ALL").fetchall()]


def _losses(connection: Connection) -> Iterator[str]:
    """For each experiment of both databases, what only the earlier one has results for."""
    for (name,) in connection.execute("SELECT experiment FROM stored.experiments").fetchall():
        old, new = (
            set(connection.execute(_CELLS.format(schema), [name]).fetchall())
            for schema in ("earlier.stored", "stored")
        )
        gone = {key: {c[n] for c in old} - {c[n] for c in new} for n, key in enumerate(_CELL)}
        named = [f"{key} {', '.join(sorted(map(str, gone[key])))}" for key in _CELL if gone[key]]
        if lost := old - new:
            yield f'"{name}" ({"; ".join(named) or f"{len(lost)} of its cells"})'


def _copy_rows(connection: Connection, wanted: dict[str, str]) -> None:
    taken = {
        column: connection.sql(f"SELECT max({column}) FROM stored.{table}").fetchall()[0][0] or 0
        for column, (table, *_) in _NUMBERS.items()
    }
    for table, rows in wanted.items():
        moved = [f"{c} + {taken[c]} AS {c}" for c, tables in _NUMBERS.items() if table in tables]
        columns = f"* REPLACE ({', '.join(moved)})" if moved else "*"
        connection.execute(
            f"INSERT INTO stored.{table} BY NAME "
            f"SELECT {columns} FROM earlier.stored.{table} WHERE {rows}"
        )
