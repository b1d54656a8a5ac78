"""Paired differences between any two results of a database, with their intervals."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from nodehone.core.types import Bools, Floats
from nodehone.metrics.jackknife import BUCKETS
from nodehone.stats.replicates import Differences

_SIDES = """
SELECT pair, ours.id AS one, theirs.id AS other
FROM wanted
JOIN stored.replicates AS ours
    USING (experiment, dataset, corruption, severity, metric, backbone, method)
JOIN stored.replicates AS theirs
    USING (experiment, dataset, corruption, severity, metric, replicate)
WHERE theirs.backbone = baseline_backbone AND theirs.method = baseline
  AND ours.value + theirs.value IS NOT NULL
  AND NOT EXISTS (
      FROM stored.origins AS one JOIN stored.origins AS other USING (experiment, dataset, backbone)
      WHERE one.experiment = ours.experiment AND one.dataset = ours.dataset
        AND one.backbone = ours.backbone AND one.backbone = theirs.backbone
        AND one.method = ours.method AND other.method = theirs.method AND one.origin <> other.origin
  )
ORDER BY ALL
"""
_SUMMARY = """
SELECT pair, avg(ours.value - theirs.value) AS difference,
       stddev_samp(ours.value - theirs.value) AS sd, count(*) AS n,
       any_value(ours.spread_over) AS spread_over,
       -- Seeds on a single split are independent, so they need no correction.
       any_value(CASE ours.spread_over WHEN 'splits' THEN overlap ELSE 0 END) AS overlap
FROM sides
JOIN stored.replicates AS ours ON ours.id = one
JOIN stored.replicates AS theirs ON theirs.id = other
LEFT JOIN stored.split_overlap
    ON split_overlap.experiment = ours.experiment AND split_overlap.dataset = ours.dataset
GROUP BY pair ORDER BY pair
"""
# A replicate's values, each with its weight in the mean over draws and then over seeds.
_MEMBERS = """
WITH measured AS (
    SELECT experiment, dataset, backbone, corruption, severity, method, league, metric, split, seed,
           jackknife_rows.rowid AS jackknife
    FROM stored.entries
    JOIN stored.metric_rows USING (job)
    LEFT JOIN stored.jackknife_rows USING (job, severity, draw, metric)
    WHERE listed AND part = 'test' AND value IS NOT NULL
)
SELECT id, coalesce(jackknife, -1) AS jackknife,
       1 / count(*) OVER (PARTITION BY id, seed) / count(DISTINCT seed) OVER (PARTITION BY id)
           AS weight
FROM measured
JOIN stored.replicates
    USING (experiment, dataset, backbone, corruption, severity, method, league, metric)
WHERE replicate = CASE spread_over WHEN 'splits' THEN split ELSE seed END
  AND id IN (SELECT one FROM sides UNION SELECT other FROM sides)
ORDER BY ALL
"""


def paired_intervals(connection: duckdb.DuckDBPyConnection, pairs: pd.DataFrame) -> pd.DataFrame:
    """``difference``, ``ci_low``, ``ci_high``, ``n`` and ``covers``, as in ``comparisons``.

    A row of ``pairs`` has an ``experiment``, ``dataset``, ``corruption``, ``severity`` and
    ``metric``, and sets a ``backbone`` and ``method`` against a ``baseline_backbone`` and
    ``baseline``. The answer has the same index, and NaN where the two share no replicate.
    """
    connection.register("wanted", pairs.assign(pair=np.arange(len(pairs))))
    sides = connection.sql(_SIDES).df()
    connection.unregister("wanted")
    tests = paired_tests(connection, sides).set_index("pair").reindex(range(len(pairs)))
    low, high = tests.difference - tests.margin, tests.difference + tests.margin
    answer = tests[["difference", "n", "covers"]].assign(ci_low=low, ci_high=high)
    return answer.set_axis(pairs.index)


def paired_tests(connection: duckdb.DuckDBPyConnection, sides: pd.DataFrame) -> pd.DataFrame:
    """A row for each ``pair`` of ``sides``, in their order.

    ``sides`` has a row for each replicate that a pair shares, in which ``one`` and ``other`` are
    ids of ``stored.replicates``.
    """
    connection.register("sides", sides)
    pairs, members = (connection.sql(query).df() for query in (_SUMMARY, _MEMBERS))
    connection.unregister("sides")
    mean, sd, n = (pairs[name].to_numpy(np.float64) for name in ("difference", "sd", "n"))
    jackknives, complete = _jackknives(connection, sides, members)
    by_nodes = Differences.of_nodes(mean, sd, n, jackknives)
    by_replicates = Differences.of_replicates(mean, sd, n, pairs.overlap)
    error = np.where(complete, by_nodes.error, by_replicates.error)
    freedom = np.where(complete, by_nodes.freedom, by_replicates.freedom)
    margin, p_value = Differences(mean, n, error, freedom).test()
    with_nodes = ("nodes and " + pairs.spread_over.astype(str)).where(n > 1, "nodes")
    return pairs[["pair", "difference", "n"]].assign(
        error=error,
        freedom=freedom,
        covers=with_nodes.where(complete, pairs.spread_over.where(n > 1)),
        margin=margin,
        p_value=p_value,
    )


def _jackknives(
    connection: duckdb.DuckDBPyConnection, sides: pd.DataFrame, members: pd.DataFrame
) -> tuple[Floats, Bools]:
    """Each pair's jackknife, and whether every value behind it had one."""
    stored = connection.sql("SELECT changes FROM stored.jackknife_rows ORDER BY rowid")
    flat = pa.table(stored)["changes"].combine_chunks().flatten().to_numpy()
    # A value without a jackknife has the number -1, which finds this last row and spreads NaN.
    changes = np.append(flat, np.full(BUCKETS, np.nan, flat.dtype)).reshape(-1, BUCKETS)
    ids, replicate = np.unique(members.id, return_inverse=True)
    columns = members.jackknife.to_numpy() % len(changes)
    averaging = sparse.csr_array((members.weight, (replicate, columns)), (len(ids), len(changes)))
    _, pair, counts = np.unique(sides.pair, return_inverse=True, return_counts=True)
    one, other = (
        sparse.csr_array(
            (1 / counts[pair], (pair, ids.searchsorted(side))), (len(counts), len(ids))
        )
        for side in (sides.one, sides.other)
    )
    jackknives = (one - other) @ (averaging @ changes)
    return np.nan_to_num(jackknives), np.isfinite(jackknives).all(axis=1)
