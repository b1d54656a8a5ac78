"""One experiment's part of the database."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from nodehone.core.errors import unknown_choice
from nodehone.metrics.catalog import Metric
from nodehone.store.database import Connection


@dataclass(frozen=True)
class ExperimentReader:
    """All that leaderboards and figures may read."""

    connection: Connection
    experiment: str

    def query(self, sql: str, **parameters: Any) -> pd.DataFrame:
        """Run ``sql``, in which ``$experiment`` is this experiment's name."""
        if "$experiment" in sql:
            parameters["experiment"] = self.experiment
        return self.connection.execute(sql, parameters).df()

    @cached_property
    def _row(self) -> dict[str, Any]:
        rows = self.query("FROM stored.experiments").set_index("experiment")
        if self.experiment not in rows.index:
            raise unknown_choice("experiment", self.experiment, rows.index)
        return {column: rows.at[self.experiment, column] for column in rows.columns}

    @property
    def task(self) -> str:
        return str(self._row["task"])

    @property
    def config(self) -> dict[str, Any]:
        """The experiment's entry in the config, with defaults filled in."""
        return dict(json.loads(self._row["config"]))

    @cached_property
    def metrics(self) -> list[Metric]:
        """The task's headline metrics that were measured, the main one first."""
        measured = self.query(
            "SELECT DISTINCT metric FROM leaderboard WHERE experiment = $experiment"
        )
        return [self.metric(name) for name in self._row["metrics"] if name in set(measured.metric)]

    def metric(self, name: str) -> Metric:
        row = self.connection.execute("FROM stored.metrics WHERE name = ?", [name]).fetchone()
        return Metric(*row) if row else Metric(name, name, better=None, is_rate=False)

    def names(self, column: str) -> list[str]:
        """The names of a column, such as ``dataset`` or ``method``, in the config's order."""
        return list(self._entries[column].unique())

    @cached_property
    def _entries(self) -> pd.DataFrame:
        return self.query(
            "SELECT dataset, backbone, corruption, method FROM stored.entries "
            "WHERE experiment = $experiment AND listed ORDER BY position"
        )
