"""Filling the tables that SQL cannot compute, since DuckDB has no t or χ² distribution."""

from functools import cache

import duckdb
import numpy as np
import pandas as pd

from nodehone.stats.replicates import (
    SIGNIFICANCE,
    Differences,
    critical_difference,
    friedman_p_value,
    holm,
)
from nodehone.store.paired import paired_tests

_SIDES = """
SELECT pair, ids[1] AS one, ids[2] AS other
FROM (SELECT pair, unnest(sides) AS ids FROM paired_replicates)
ORDER BY ALL
"""


def add_statistics(connection: duckdb.DuckDBPyConnection) -> None:
    """Test ``stored.pairs`` and ``stored.places``. Call it after the scripts have made them."""
    family = connection.sql("SELECT family FROM stored.pairs ORDER BY pair").df().family
    if len(family):
        tests = _adjusted(paired_tests(connection, connection.sql(_SIDES).df()), family)
        connection.from_df(tests).insert_into("stored.pair_tests")
    places = connection.sql("SELECT contest, dataset, method, place FROM stored.places").df()
    if len(places):
        connection.from_df(_rank_tests(places)).insert_into("stored.rank_tests")


def _adjusted(tests: pd.DataFrame, family: pd.Series) -> pd.DataFrame:
    p_value = tests.p_value.to_numpy()
    families = tests.p_value.groupby(family)
    p_adjusted = np.empty_like(p_value)
    for members in families.indices.values():
        p_adjusted[members] = holm(p_value[members])
    differences = Differences(*tests[["difference", "n", "error", "freedom"]].to_numpy().T)
    level = SIGNIFICANCE / np.maximum(families.transform("count"), 1)
    return tests[["pair", "difference", "n", "covers", "margin"]].assign(
        simultaneous_margin=differences.test(level)[0],
        p_value=p_value,
        p_adjusted=p_adjusted,
        significant=p_adjusted < SIGNIFICANCE,
    )


def _rank_tests(places: pd.DataFrame) -> pd.DataFrame:
    gap = cache(critical_difference)
    rows = []
    for contest, group in places.groupby("contest"):
        ranks = group.sort_values(["dataset", "method"]).place.to_numpy()
        datasets, methods = group.dataset.nunique(), group.method.nunique()
        p_value = friedman_p_value(ranks.reshape(datasets, methods))
        rows.append((contest, gap(methods, datasets), p_value))
    return pd.DataFrame(rows, columns=["contest", "critical_difference", "friedman_p"])
