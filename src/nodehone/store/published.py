"""The figures that papers publish, which the view ``reproduction`` sets beside ours."""

from pathlib import Path

import duckdb
import pandas as pd


def read_published() -> pd.DataFrame:
    """The rows of ``published.csv``, in their order."""
    # A corruption or a method may be called "none", which is not a missing value.
    return pd.read_csv(Path(__file__).with_suffix(".csv"), keep_default_na=False)


def add_published(connection: duckdb.DuckDBPyConnection) -> None:
    """Fill ``stored.published``. Call it after the scripts have made that table."""
    connection.register("incoming", read_published().reset_index(names="position"))
    connection.execute("INSERT INTO stored.published BY NAME FROM incoming")
    connection.unregister("incoming")
