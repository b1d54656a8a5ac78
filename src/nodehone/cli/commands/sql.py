"""``nodehone sql``."""

import shutil
import sys
from typing import Annotated, Literal

import typer

from nodehone.cli.locations import ResultsOption, results_folder
from nodehone.core.errors import InputError
from nodehone.core.escapes import printable

Format = Literal["table", "csv", "json"]


def command(
    query: Annotated[str, typer.Argument(help="For example: FROM leaderboard")],
    results: ResultsOption = None,
    output_format: Annotated[Format, typer.Option("--format")] = "table",
) -> None:
    """Query the results database, read-only."""
    import duckdb

    from nodehone.cli.sql_table import table_lines
    from nodehone.report.tables import as_csv
    from nodehone.store.database import open_database

    with open_database(results_folder(results)) as connection:
        try:
            relation = connection.sql(query)
            if relation is None:  # a statement without a result, such as COPY
                return
            if output_format == "csv":
                text = as_csv(relation.df())
                print(printable(text) if sys.stdout.isatty() else text, end="")
            elif output_format == "json":
                print(
                    relation.df().to_json(orient="records", double_precision=15, date_format="iso")
                )
            else:
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
                print(*table_lines(relation, width), sep="\n")
        except duckdb.Error as error:
            views = connection.execute("SHOW TABLES").fetchall()
            names = ", ".join(name for (name,) in views)
            raise InputError(f"{error}\nThe database has: {names}.") from error
