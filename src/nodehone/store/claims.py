"""What the papers claim, as differences, which the view ``claims`` sets beside our intervals."""

from pathlib import Path

import duckdb
import pandas as pd

from nodehone.store.paired import paired_intervals


def read_claims() -> pd.DataFrame:
    """The rows of ``claims.csv``, in their order."""
    # A corruption or a method may be called "none", which is not a missing value.
    path = Path(__file__).with_suffix(".csv")
    return pd.read_csv(path, keep_default_na=False, na_values={"published": [""]})


def add_claims(connection: duckdb.DuckDBPyConnection) -> None:
    """Fill ``stored.claims``. Call it after the scripts have made that table."""
    claims = read_claims()
    measured = claims.join(paired_intervals(connection, claims))
    connection.register("incoming", measured.reset_index(names="position"))
    connection.execute("INSERT INTO stored.claims BY NAME FROM incoming")
    connection.unregister("incoming")
