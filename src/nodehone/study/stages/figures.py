"""Render an experiment's figures and tables from the database."""

from nodehone.report.exhibits import write_exhibits
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database
from nodehone.study.job import Context


def run(context: Context) -> None:
    with open_database(context.results) as connection:
        write_exhibits(ExperimentReader(connection, context.spec["experiment"]), context.output)
