"""What ``nodehone compare`` concluded: two files, and their tables in the database."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from nodehone.core.files import atomic_path, write_text
from nodehone.store.versions import check_version, damaged

VERSION = 1
RECOMMENDATION = "recommendation.json"
PREDICTIONS = "predictions.parquet"
EXPERIMENTS = {
    "refine": "compare_refine",
    "calibrate": "compare_calibrate",
    "score": "compare_conformal",
}

_ARROW_TYPES: dict[Any, pa.DataType] = {str: pa.string(), str | None: pa.string(), bool: pa.bool_()}


@dataclass(frozen=True)
class Candidate:
    """One method of one stage. ``reason`` says why it has no numbers.

    Attributes:
        choice_value: Its ``metric`` on the choice nodes, which decided.
        p_adjusted: There, the one-sided p-value for beating the stage's baseline.
        value: Its ``metric`` on the test nodes, which decided nothing, with a 95% interval.
        difference: There, its ``value`` less the baseline's, with a 95% interval.
    """

    stage: str
    method: str
    metric: str
    chosen: bool = False
    reason: str | None = None
    params: str | None = None
    choice_value: float | None = None
    p_adjusted: float | None = None
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None


@dataclass(frozen=True)
class Recommendation:
    """The chain, and what it does to the test nodes. ``gain`` is in accuracy, as a fraction."""

    chain: str
    refiner: str
    calibrator: str
    score: str
    accuracy_before: float
    accuracy: float
    gain: float
    gain_low: float
    gain_high: float
    nll_before: float
    nll: float
    ece_before: float
    ece: float
    miscoverage: float
    set_size: float
    nodes: int
    edges: int
    classes: int
    train_nodes: int
    val_nodes: int
    choice_nodes: int
    test_nodes: int
    warnings: list[str]
    notes: list[str]

    @classmethod
    def stored_in(cls, connection: duckdb.DuckDBPyConnection) -> Self | None:
        """The database's recommendation; a study has none."""
        if ("recommendation",) not in connection.execute("SHOW TABLES").fetchall():
            return None
        names = ", ".join(f'"{field.name}"' for field in fields(cls))
        (row,) = connection.execute(f"SELECT {names} FROM recommendation").fetchall()
        return cls(*row)


def write_recommendation(
    results: Path, recommendation: Recommendation, candidates: list[Candidate], nodes: pa.Table
) -> None:
    write_predictions(results / PREDICTIONS, nodes)
    content = {**asdict(recommendation), "candidates": list(map(asdict, candidates))}
    text = json.dumps({"version": VERSION, **content}, indent=2, ensure_ascii=False)
    write_text(results / RECOMMENDATION, text + "\n")


def write_predictions(path: Path, nodes: pa.Table) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        pq.write_table(nodes.replace_schema_metadata({"nodehone.version": str(VERSION)}), file)


def add_recommendation(connection: duckdb.DuckDBPyConnection, results: Path) -> None:
    """Make ``recommendation``, ``candidates`` and ``predictions``, if ``compare`` wrote here."""
    path = results / RECOMMENDATION
    if not path.exists():
        return
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version, candidates = content.pop("version"), content.pop("candidates")
        with (results / PREDICTIONS).open("rb") as file:
            predictions = pq.read_table(file)
    except (OSError, ValueError, KeyError) as error:
        raise damaged(path, error) from error
    check_version(path, version, VERSION)
    schema = pa.schema((f.name, _ARROW_TYPES.get(f.type, pa.float64())) for f in fields(Candidate))
    texts = {
        name: pa.array([content[name]], pa.list_(pa.string())) for name in ("warnings", "notes")
    }
    tables = {
        "recommendation": pa.table({name: [value] for name, value in content.items()} | texts),
        "candidates": pa.Table.from_pylist(candidates, schema),
        "predictions": predictions,
    }
    for name, table in tables.items():
        connection.register("incoming", table)
        connection.execute(f"CREATE TABLE stored.{name} AS FROM incoming")
        connection.execute(f"CREATE VIEW {name} AS FROM stored.{name}")
        connection.unregister("incoming")
