"""Adding the experiments of an earlier export, whose shards may be gone, to a new database.

Their statistics are copied too, since an export lacks the jackknives to compute them from.
"""

from pathlib import Path

import duckdb

from nodehone.core.errors import ArtifactError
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


def keep_experiments(earlier: Path, database: Path) -> list[str]:
    """Copy into ``database`` the experiments that only ``earlier`` has, and return their names."""
    with open_database(earlier) as connection:
        ((version,),) = connection.execute("FROM stored.format").fetchall()
    if version != VERSION:
        raise ArtifactError(
            f"{earlier} has format {version}, so its experiments cannot join those of format "
            f"{VERSION}; export into a new folder."
        )
    with duckdb.connect(database) as connection:
        attach(connection, earlier, "earlier")
        connection.execute(
            f"""CREATE TEMP TABLE kept AS SELECT experiment FROM earlier.stored.experiments
                    ANTI JOIN stored.experiments USING (experiment);
                CREATE TEMP TABLE kept_jobs AS SELECT job FROM earlier.stored.entries
                    ANTI JOIN stored.entries USING (job) WHERE {_KEPT}"""
        )
        _copy_rows(connection)
        connection.execute(
            f"""UPDATE stored.claims AS new SET {", ".join(f"{c} = old.{c}" for c in _MEASURED)}
                FROM (FROM earlier.stored.claims WHERE {_KEPT}) AS old
                WHERE {" AND ".join(f"new.{c} = old.{c}" for c in _CLAIM)}"""
        )
        return [name for (name,) in connection.execute("FROM kept ORDER BY ALL").fetchall()]


def _copy_rows(connection: Connection) -> None:
    taken = {
        column: connection.sql(f"SELECT max({column}) FROM stored.{table}").fetchall()[0][0] or 0
        for column, (table, *_) in _NUMBERS.items()
    }
    for table, rows in _ROWS.items():
        moved = [f"{c} + {taken[c]} AS {c}" for c, tables in _NUMBERS.items() if table in tables]
        columns = f"* REPLACE ({', '.join(moved)})" if moved else "*"
        connection.execute(
            f"INSERT INTO stored.{table} BY NAME "
            f"SELECT {columns} FROM earlier.stored.{table} WHERE {rows}"
        )
