"""Render an experiment's leaderboard from the database."""

from nodehone.report.leaderboard import write_leaderboard
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database
from nodehone.study.job import Context
from nodehone.study.specs import RenderSpec


def run(context: Context[RenderSpec]) -> None:
    with open_database(context.results) as connection:
        write_leaderboard(ExperimentReader(connection, context.spec["experiment"]), context.output)
