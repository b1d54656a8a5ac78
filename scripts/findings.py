"""Write docs/findings.md, and the findings in the README, from the reference database."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from nodehone.report.leaderboard import MARKS, mean_and_spread, number_text, value_cell
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Table, TableCell, markdown_rows
from nodehone.store.database import Connection, open_database

ROOT = Path(__file__).parents[1]
TEMPLATES = Path(__file__).with_name("templates")
START, END = "<!-- scripts/findings.py writes from here -->\n", "<!-- to here -->\n"
HEADINGS = {"dataset": "Graph", "severity": "σ"}
VERDICTS = ("supported", "smaller than published", "contradicted", "inconclusive", "not run")
# In the order of the presets. Experiments are named by a regular expression.
_BOARD = """
SELECT leaderboard.*, position FROM leaderboard JOIN (
    SELECT experiment, dataset, backbone, method, min(position) AS position
    FROM stored.entries WHERE listed GROUP BY ALL
) USING (experiment, dataset, backbone, method)
JOIN (SELECT experiment, metrics[1] AS main FROM stored.experiments) USING (experiment)
WHERE regexp_full_match(experiment, $experiments) AND metric = coalesce($metric, main) AND ({where})
ORDER BY experiment, position, severity
"""


@dataclass(frozen=True)
class Reference:
    """What the templates may ask. Without a ``metric``, each experiment gives its main one."""

    connection: Connection

    def value(self, sql: str) -> Any:
        ((found,),) = self.connection.execute(sql).fetchall()
        if found is None:
            raise LookupError(f"The reference has no value for: {sql}")
        return found

    def mean(self, experiments: str, metric: str | None = None, where: str = "true") -> float:
        return float(self._board(experiments, metric, where)["mean"].mean())

    def board(
        self,
        experiments: str,
        metric: str | None = None,
        where: str = "true",
        *,
        down: tuple[str, ...] = ("dataset",),
        across: str = "method",
        marks: bool = True,
    ) -> str:
        """A table of means. ``marks`` rank the methods of a backbone, so they suit only those."""
        rows = self._board(experiments, metric, where)
        if rows.duplicated([*down, across]).any():
            raise LookupError(f"{experiments}: {down} and {across} do not name one result.")
        columns = list(rows[across].unique())
        body = []
        for names, line in rows.groupby(list(down), sort=False):
            cells = {getattr(row, across): self._cell(row, marks) for row in line.itertuples()}
            body.append([*map(_name, names), *(cells.get(column, "") for column in columns)])
        header = [*(HEADINGS.get(name, name.title()) for name in down), *map(_name, columns)]
        return markdown_rows(Table("", header, body, len(down)))

    def lead(self, experiment: str, method: str, baseline: str, where: str) -> str:
        """One paired difference, with its interval, and why the method has no rank if so."""
        (row,) = self._frame(
            "SELECT *, difference AS measured FROM comparisons JOIN leaderboard "
            "USING (experiment, dataset, backbone, corruption, severity, method, metric) "
            f"WHERE experiment = ? AND method = ? AND baseline = ? AND {where}",
            [experiment, method, baseline],
        ).itertuples()
        return self._interval(row) + f", {row.unranked_because}" * pd.notna(row.unranked_because)

    def cpu_seconds(self, experiments: str, where: str) -> float:
        """The CPU time of the jobs that ``where`` picks, for a split and seed of the mean graph."""
        by_graph = (
            "SELECT sum(cpu_seconds) / count(DISTINCT (split, seed)) AS seconds FROM runs "
            f"WHERE regexp_full_match(experiment, '{experiments}') AND {where} GROUP BY dataset"
        )
        return float(self.value(f"SELECT avg(seconds) FROM ({by_graph})"))

    def claims(self, paper: str) -> str:
        """The claims that were run, each named once, with the columns that any of them fills."""
        run = self._claims(paper).query("verdict != 'not run'")
        lines = []
        for claim, rows in run.groupby("claim", sort=False):
            cases = zip(_cases(rows), rows.itertuples(), strict=True)
            lines += [
                {
                    "Claim": claim * (place == 0),
                    "On": case,
                    "Verdict": row.verdict,
                    "Ours": self._interval(row),
                    "Published": self._number(row.published, row),
                    "Control": self._number(row.control_gain, row),
                    "Full": f"{row.trivial_share:.0%}" * pd.notna(row.trivial_share),
                }
                for place, (case, row) in enumerate(cases)
            ]
        header = [name for name in lines[0] if any(line[name] for line in lines)]
        return markdown_rows(Table("", header, [[line[h] for h in header] for line in lines], 3))

    def tally(self, paper: str, claim: str = "") -> dict[str, int]:
        """The number of cases with each verdict, among the claims that match ``claim``."""
        verdicts = self._claims(paper).query("claim.str.contains(@claim)").verdict
        if verdicts.empty:
            raise LookupError(f"No claim of {paper} matches {claim!r}.")
        return {verdict: int((verdicts == verdict).sum()) for verdict in VERDICTS}

    def _claims(self, paper: str) -> pd.DataFrame:
        return self._frame("FROM claims WHERE paper = ? ORDER BY position", [paper])

    def _board(self, experiments: str, metric: str | None, where: str) -> pd.DataFrame:
        rows = self._frame(
            _BOARD.format(where=where), {"experiments": experiments, "metric": metric}
        )
        if rows.empty:
            raise LookupError(f"The reference has no {metric} of {experiments} where {where}.")
        return rows

    def _frame(self, sql: str, parameters: Any) -> pd.DataFrame:
        return self.connection.execute(sql, parameters).df()

    def _cell(self, row: Any, marks: bool) -> TableCell:
        metric = ExperimentReader(self.connection, row.experiment).metric(row.metric)
        if marks or pd.notna(row.unranked_because):
            return value_cell(row, metric)
        return mean_and_spread(row.mean, row.sd, metric)

    def _number(self, value: float, row: Any) -> str:
        metric = ExperimentReader(self.connection, row.experiment).metric(row.metric)
        return number_text(value, metric, sign="+").replace("-", "−")

    def _interval(self, row: Any) -> str:
        ours, low, high = (self._number(v, row) for v in (row.measured, row.ci_low, row.ci_high))
        return f"{ours} ({low}, {high})" if low else ours


def _cases(rows: pd.DataFrame) -> list[str]:
    """What tells the rows of one claim apart."""
    cases = rows.dataset + ", " + rows.backbone
    cases += [
        f", σ = {severity:g}" if kind == "gaussian" else f", {kind}" * (kind != "none")
        for kind, severity in zip(rows.corruption, rows.severity, strict=True)
    ]
    for column in ("method", "experiment"):
        differs = rows[column].groupby(cases).transform("nunique") > 1
        cases = cases.mask(differs, cases + ", " + rows[column])
    return list(cases)


def _name(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["points"] = lambda rate: decimal_text(100 * rate, 1).replace("-", "−")
    with open_database(ROOT / "results" / "reference") as connection:
        findings, headlines = (
            templates.get_template(name).render(reference=Reference(connection), marks=MARKS)
            for name in ("findings.md.j2", "headlines.md.j2")
        )
    before, rest = (ROOT / "README.md").read_text(encoding="utf-8").split(START)
    readme = before + START + headlines + END + rest.split(END)[1]
    return {ROOT / "docs" / "findings.md": findings, ROOT / "README.md": readme}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
