"""Assembling the report from the database."""

import json
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import yaml

from nodehone.report.conclusion import conclusion
from nodehone.report.html.comparison import comparison_sections
from nodehone.report.html.section import Block, Section
from nodehone.report.html.study import experiment_section
from nodehone.report.html.template import write_page
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import STYLE
from nodehone.report.tables import Table, TableCell
from nodehone.store.database import Connection
from nodehone.store.recommendation import EXPERIMENTS, Recommendation


def write_report(
    connection: Connection, path: Path, experiments: Sequence[str] | None = None
) -> None:
    """Write the page for ``experiments``; by default, for the recommendation of ``compare``."""
    names = list(EXPERIMENTS.values() if experiments is None else experiments)
    compared = set(EXPERIMENTS.values()) <= set(names)
    recommendation = Recommendation.stored_in(connection) if compared else None
    readers = [ExperimentReader(connection, name) for name in names]
    studies = [r for r in readers if not (recommendation and r.experiment in EXPERIMENTS.values())]
    with mpl.rc_context(STYLE):
        sections = [
            *(comparison_sections(connection, recommendation) if recommendation else ()),
            *map(experiment_section, studies),
        ]
    write_page(
        path,
        recommendation=recommendation,
        conclusions={reader.experiment: conclusion(reader) for reader in studies},
        sections=[*sections, _runs_section(connection, names)],
        configs={
            reader.experiment: yaml.safe_dump(reader.config, sort_keys=False, allow_unicode=True)
            for reader in readers
        },
    )


def _runs_section(connection: Connection, experiments: list[str]) -> Section:
    jobs = connection.execute(
        "SELECT experiment, stage, status, coalesce(device, ''), count(*)::VARCHAR, "
        "coalesce(printf('%.1f', sum(cpu_seconds)), ''), "
        "coalesce(printf('%.0f', max(peak_memory_mb)), ''), "
        "coalesce(strftime(max(finished_at), '%Y-%m-%d %H:%M'), '') "
        "FROM (SELECT DISTINCT ON (experiment, job) * FROM runs) "
        "WHERE list_contains($names, experiment) GROUP BY ALL "
        "ORDER BY experiment, min(finished_at), stage, status",
        {"names": experiments},
    ).fetchall()
    recorded = connection.execute(
        "SELECT DISTINCT versions FROM runs WHERE list_contains(?, experiment) "
        "AND versions IS NOT NULL",
        [experiments],
    ).fetchall()
    used = {item for (text,) in recorded for item in json.loads(text).items() if item[1]}
    versions: list[list[TableCell]] = [list(item) for item in sorted(used)]
    header = ["Experiment", "Stage", "Status", "Device", "Jobs", "CPU (s)", "Peak memory (MiB)"]
    return Section(
        "What was run",
        [
            Block(
                "A job that experiments share is counted in each.",
                Table("Jobs", [*header, "Finished (UTC)"], [list(row) for row in jobs], 4),
            ),
            Block("", Table("Versions", ["Software", "Version"], versions, 2)),
        ],
    )
