"""Filling the tables that SQL cannot compute, since DuckDB has no t or χ² distribution."""

from functools import cache

import duckdb
import numpy as np
import pandas as pd

from nodehone.stats.replicates import (
    SIGNIFICANCE,
    corrected_t,
    critical_difference,
    friedman_p_value,
    holm,
)


def add_statistics(connection: duckdb.DuckDBPyConnection) -> None:
    """Test ``stored.pairs`` and ``stored.places``. Call it after the scripts have made them."""
    pairs = connection.sql("SELECT pair, family, difference, sd, n, overlap FROM stored.pairs").df()
    if len(pairs):
        connection.from_df(_pair_tests(pairs)).insert_into("stored.pair_tests")
    places = connection.sql("SELECT contest, dataset, method, place FROM stored.places").df()
    if len(places):
        connection.from_df(_rank_tests(places)).insert_into("stored.rank_tests")


def _pair_tests(pairs: pd.DataFrame) -> pd.DataFrame:
    summary = (pairs.difference, pairs.sd, pairs.n, pairs.overlap)
    margin, p_value = corrected_t(*summary, SIGNIFICANCE)
    families = pd.Series(p_value).groupby(pairs.family)
    tests = np.maximum(families.transform("count"), 1)
    p_adjusted = np.empty_like(p_value)
    for members in families.indices.values():
        p_adjusted[members] = holm(p_value[members])
    return pd.DataFrame(
        {
            "pair": pairs.pair,
            "margin": margin,
            "simultaneous_margin": corrected_t(*summary, SIGNIFICANCE / tests)[0],
            "p_value": p_value,
            "p_adjusted": p_adjusted,
            "significant": p_adjusted < SIGNIFICANCE,
        }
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
