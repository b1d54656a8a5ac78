"""Render the study's report, one HTML file, from the database."""

from nodehone.report.html.page import write_report
from nodehone.store.database import open_database
from nodehone.study.job import Context
from nodehone.study.specs import ReportSpec


def run(context: Context[ReportSpec]) -> None:
    with open_database(context.results) as connection:
        write_report(connection, context.output, context.spec["experiments"])
