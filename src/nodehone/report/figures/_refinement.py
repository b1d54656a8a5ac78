"""What the exhibits of refinement studies share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nodehone.report.exhibits import Exhibit
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import panels
from nodehone.report.tables import Table

ACCURACY = "Accuracy (%)"


@dataclass(frozen=True)
class Slice:
    """One backbone's rows of a query."""

    reader: ExperimentReader
    backbone: str
    rows: pd.DataFrame

    @property
    def extremes(self) -> list[float]:
        """The mildest severity and the worst."""
        return sorted({self.rows.severity.min(), self.rows.severity.max()})

    def names(self, column: str, among: str | None = None) -> list[str]:
        """The config's data sets or methods that occur in these rows, in its order."""
        present = set(self.rows[among or column])
        return [name for name in self.reader.names(column) if name in present]

    def where(self, **values: Any) -> pd.DataFrame:
        return self.rows[(self.rows[list(values)] == pd.Series(values)).all(axis=1)]

    def rung(self, severity: float) -> str:
        return rung_name(self.rows.corruption.iloc[0], severity)

    def grid(self, columns: Sequence[str], **shared: Any) -> tuple[Figure, list[list[Axes]]]:
        """A row of panels for each of the ``extremes``."""
        titles = [f"{title}, {self.rung(rung)}" for rung in self.extremes for title in columns]
        figure, axes = panels(titles, len(columns), **shared)
        return figure, [axes[n : n + len(columns)] for n in range(0, len(axes), len(columns))]

    def exhibit(self, name: str, caption: str, content: Figure | Table) -> Exhibit:
        suffix = f"_{self.backbone}" if len(self.reader.names("backbone")) > 1 else ""
        return Exhibit(name + suffix, f"{caption} Backbone: {self.backbone}.", content)

    @property
    def scope(self) -> str:
        return scope_of(self.names("dataset"))


def scope_of(datasets: Sequence[str]) -> str:
    """What a mean covers, for a caption."""
    return f"Mean over splits {'and over' if datasets[1:] else 'of'} {', '.join(datasets)}."


def slices(reader: ExperimentReader, sql: str, **parameters: Any) -> Iterator[Slice]:
    """The rows of ``sql`` by backbone; nothing for a query without rows."""
    rows = reader.query(sql, **parameters)
    for backbone in reader.names("backbone"):
        if len(own := rows[rows.backbone == backbone]):
            yield Slice(reader, backbone, own)


def curve_slices(reader: ExperimentReader, *curves: str) -> Iterator[Slice]:
    """Curves with each point's weighted mean ``y`` over splits, seeds and draws."""
    return slices(
        reader,
        "SELECT dataset, backbone, corruption, severity, curve, series, x, "
        "sum(y * weight) / sum(weight) AS y, sum(weight) AS weight FROM curves "
        "WHERE experiment = $experiment AND list_contains($curves, curve) AND y IS NOT NULL "
        "GROUP BY ALL ORDER BY ALL",
        curves=list(curves),
    )


def accuracies(reader: ExperimentReader) -> pd.DataFrame:
    """Mean test accuracy in percent, with a column for each method of a refinement study."""
    rows = reader.query(
        "SELECT dataset, backbone, severity, method, 100 * mean AS accuracy FROM leaderboard "
        "WHERE experiment = $experiment AND metric = 'accuracy' AND $refines",
        refines=reader.task == "refine",
    )
    keys = ["backbone", "severity", "dataset"]
    return rows.pivot(index=keys, columns="method", values="accuracy")


def rung_name(corruption: str, severity: float) -> str:
    return f"{corruption} {severity:g}" if severity else "clean"


def signed(value: float, digits: int = 1) -> str:
    return decimal_text(value, digits, "+").replace("-", "−")


def mark_zero(axes: Axes) -> None:
    axes.axhline(0, color="#777777", linewidth=0.8, zorder=1)
