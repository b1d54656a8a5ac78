"""What the papers publish and claim. The views ``reproduction`` and ``claims`` add our results."""

from pathlib import Path

import duckdb
import pandas as pd

from nodehone.store.paired import paired_intervals


def read_table(name: str) -> pd.DataFrame:
    """The rows of ``published.csv`` or ``claims.csv``, in their order."""
    # A corruption or a method may be called "none", which is not a missing value.
    path = Path(__file__).with_name(f"{name}.csv")
    return pd.read_csv(path, keep_default_na=False, na_values={"published": [""]})


def add_papers(connection: duckdb.DuckDBPyConnection) -> None:
    """Fill ``stored.published`` and ``stored.claims``, after the scripts have made them."""
    claims = read_table("claims")
    measured = claims.join(paired_intervals(connection, claims))
    for name, rows in {"published": read_table("published"), "claims": measured}.items():
        connection.register("incoming", rows.reset_index(names="position"))
        connection.execute(f"INSERT INTO stored.{name} BY NAME FROM incoming")
        connection.unregister("incoming")
