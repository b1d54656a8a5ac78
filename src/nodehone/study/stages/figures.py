"""Render an experiment's figures and tables from the database."""

import json
import shutil

from nodehone.report.exhibits import write_exhibits
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database
from nodehone.store.housekeeping import STATE
from nodehone.study.job import Context
from nodehone.study.specs import RenderSpec


def run(context: Context[RenderSpec]) -> None:
    with open_database(context.results) as connection:
        write_exhibits(ExperimentReader(connection, context.spec["experiment"]), context.output)
    # Snakemake empties a folder that it reports, so it gets copies, and users' files are safe.
    gallery = context.results / STATE / context.job.name
    shutil.rmtree(gallery, ignore_errors=True)
    gallery.mkdir(parents=True)
    for exhibit in json.loads(context.output.read_bytes())["exhibits"]:
        shutil.copy(context.output.with_name(exhibit["files"][0]), gallery)
