"""What ``nodehone compare`` concluded: two files, and their tables in the database."""

import json
import math
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from nodehone.core.files import atomic_path, write_text
from nodehone.core.method import UNTOUCHED
from nodehone.core.policy import Outlook, Policy
from nodehone.core.promise import Promise
from nodehone.store.chain_migration import promise_before_version_3
from nodehone.store.versions import check_version, damaged

VERSION = 3
RECOMMENDATION = "recommendation.json"
PREDICTIONS = "predictions.parquet"
EXPERIMENTS = {
    "refine": "compare_refine",
    "calibrate": "compare_calibrate",
    "score": "compare_conformal",
}
USE_THIS, NOTHING_HELPS, TOO_FEW_LABELS = "use this", "nothing helps", "too few labels to tell"
OUT_OF_TIME, UNLIKE = "out of time", "labels unlike the rest"
CHOSEN, TIED, LOST, HARMFUL, NOT_TRIED = "chosen", "tied", "lost", "harmful", "not tried"


@dataclass(frozen=True)
class Candidate:
    """One method of one stage. ``reason`` says why it has no numbers.

    Attributes:
        choice_value: Its ``metric`` under cross-validation on the validation nodes, which decided.
        p_adjusted: There, the one-sided p-value for beating the stage's baseline.
        value: Its ``metric`` on the test nodes, which decided nothing, with a 95% interval.
        difference: There, its ``value`` less that of the stage's first candidate, with an interval.
            Before format version 3, a calibrator's was against the user's own predictions.
        about: What the method is, in a line.
        variant: What sets it apart from another attempt of the same method.
        verdict: Chosen, tied, lost, harmful or not tried; ``why`` is a sentence.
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
    variant: str | None = None
    verdict: str | None = None
    why: str | None = None
    about: str | None = None


@dataclass(frozen=True)
class Measure:
    """A metric on the test nodes, before and after the chain, with the change's 95% interval."""

    metric: str
    before: float | None
    after: float | None
    difference_low: float | None = None
    difference_high: float | None = None


@dataclass(frozen=True)
class ClassFigures:
    """How many nodes are given a class, training nodes aside, and how its labelled nodes fare.

    Attributes:
        recall_before, recall: On its test nodes.
        coverage, wrongly_decided: Shares of its validation nodes, which set no threshold.
        decided: How many of the nodes to score are decided as this class.
    """

    name: str
    predicted_before: int
    predicted: int
    test_nodes: int
    recall_before: float | None
    recall: float | None
    coverage: float | None
    wrongly_decided: float | None
    decided: int | None = None


@dataclass(frozen=True)
class ModelFigures:
    """One of several models. ``difference`` is its ``value`` less the chosen model's.

    ``choice_value`` is the objective under cross-validation; the others are from the test nodes.
    """

    model: str
    chain: str
    verdict: str
    choice_value: float
    before: float | None
    value: float | None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None


@dataclass(frozen=True)
class PeriodFigures:
    """The labels from ``start`` to ``end``, and the objective on them before and after the chain.

    The other figures are under the thresholds of the period before. The first periods have none.
    """

    start: str
    end: str
    labels: int
    before: float | None
    after: float | None
    coverage: float | None = None
    rare_coverage: float | None = None
    decided: float | None = None
    errors: float | None = None


@dataclass(frozen=True)
class Curve:
    """A line on the test nodes; ``series`` is ``before`` or ``after``."""

    curve: str
    series: str
    x: list[float]
    y: list[float]
    weight: list[float]


@dataclass(frozen=True)
class Recommendation:
    """The chain, and what it does to the test nodes. Values have no accuracy, NLL or ECE.

    Attributes:
        gain: In the ``objective``, so that more is better; a rate's gain is a fraction.
        set_size: The mean, training nodes aside; for values, the intervals' median length.
        promise: Whether the coverage and the bound on errors hold.
        verdict: "use this", "nothing helps", "too few labels to tell", "out of time" or "labels
            unlike the rest".
        sampling: How the labels were found to have been chosen, in sentences.
        carries_over: Whether the figures on the test nodes stand for the nodes to score.
        promised_share: Of the nodes to score, those for which the promise holds.
        positive_class: The class that the ROC and precision-recall curves are about.
        rare_class: The class with the smallest share, if the classes are uneven.
        empty_sets: The number of nodes whose set holds no class; 0 from format version 3 on.
        decided_share: Of the unlabelled nodes, with at most ``max_error`` wrong on average.
        model: The name of the best, if there were several ``models``.
        learned: What the refiner says that it learned, in sentences.
        policy, outlook: The class that matters, the cost and the budget; and what they bring.
        calibration: NLL and ECE before the calibrator, and so after any refiner, and after it.
    """

    chain: str
    refiner: str
    calibrator: str
    score: str
    accuracy_before: float | None
    accuracy: float | None
    gain: float
    gain_low: float
    gain_high: float
    nll_before: float | None
    nll: float | None
    ece_before: float | None
    ece: float | None
    miscoverage: float
    set_size: float
    nodes: int
    edges: int
    classes: int
    train_nodes: int
    val_nodes: int
    test_nodes: int
    warnings: list[str]
    notes: list[str]
    promise: Promise
    verdict: str = USE_THIS
    objective: str = "accuracy"
    objective_reason: str | None = None
    rare_class: str | None = None
    positive_class: str | None = None
    classwise: bool = False
    set_size_before: float | None = None
    empty_sets: int = 0
    max_error: float | None = None
    decided_share: float | None = None
    promised_share: float | None = None
    sampling: str = ""
    carries_over: bool = True
    has_model: bool = True
    model: str | None = None
    learned: list[str] = field(default_factory=list)
    policy: Policy = field(default_factory=Policy)
    outlook: Outlook = field(default_factory=Outlook)
    measures: list[Measure] = field(default_factory=list)
    calibration: list[Measure] = field(default_factory=list)
    by_class: list[ClassFigures] = field(default_factory=list, repr=False)
    models: list[ModelFigures] = field(default_factory=list)
    periods: list[PeriodFigures] = field(default_factory=list, repr=False)
    curves: list[Curve] = field(default_factory=list, repr=False)

    def measure(self, metric: str) -> Measure | None:
        return next((each for each in self.measures if each.metric == metric), None)

    @classmethod
    def stored_in(cls, connection: duckdb.DuckDBPyConnection) -> Self | None:
        """The database's recommendation; a study has none."""
        if ("recommendation",) not in connection.execute("SHOW TABLES").fetchall():
            return None
        found = connection.execute("FROM recommendation")
        names, (row,) = [column[0] for column in found.description], found.fetchall()
        return cls.of(dict(zip(names, row, strict=True)))

    @classmethod
    def of(cls, content: dict[str, Any]) -> Self:
        """From plain values, of any version."""
        if "verdict" not in content:
            content = content | _added_in_version_2(content)
        if "promise" not in content:
            content = _as_version_3(content)
        lists = {name: [kind(**r) for r in content.get(name, ())] for name, kind in _ROWS.items()}
        values: dict[str, Any] = {**content, **lists, "promise": Promise(**content["promise"])}
        values["policy"] = _POLICY.validate_python(content.get("policy", {}))
        values["outlook"] = Outlook(**content.get("outlook", {}))
        return cls(**values)


_ROWS = {
    "measures": Measure,
    "calibration": Measure,
    "by_class": ClassFigures,
    "models": ModelFigures,
    "periods": PeriodFigures,
    "curves": Curve,
}
_POLICY = TypeAdapter(Policy)
_PLAIN = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


def _added_in_version_2(old: dict[str, Any]) -> dict[str, Any]:
    helps = {old["refiner"], old["calibrator"]} != {UNTOUCHED}
    measures = [
        {"metric": metric, "before": old[f"{name}_before"], "after": old[name]}
        for metric, name in {"accuracy": "accuracy", "nll": "nll", "ece15": "ece"}.items()
    ]
    return {"verdict": USE_THIS if helps else NOTHING_HELPS, "measures": measures}


def _as_version_3(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 counted the validation nodes that chose apart from those that fitted."""
    new = {name: value for name, value in old.items() if name != "choice_nodes"}
    promise = vars(promise_before_version_3(decides=old.get("decided_share") is not None))
    return new | {"val_nodes": old["val_nodes"] + old["choice_nodes"], "promise": promise}


def _arrow_type(kind: Any) -> pa.DataType:
    if getattr(kind, "__origin__", None) in (list, tuple):
        return pa.list_(_arrow_type(kind.__args__[0]))
    if hasattr(kind, "__args__"):  # it may be None, or have bounds
        return _arrow_type(kind.__args__[0])
    return _PLAIN.get(kind) or pa.struct((f.name, _arrow_type(f.type)) for f in fields(kind))


def _without_nan(value: Any) -> Any:
    """NaN is not JSON, and would win every comparison in SQL."""
    if isinstance(value, dict):
        return {key: _without_nan(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and math.isnan(value) else value


def write_recommendation(
    results: Path, recommendation: Recommendation, candidates: list[Candidate], nodes: pa.Table
) -> None:
    write_predictions(results / PREDICTIONS, nodes)
    content = _without_nan({**asdict(recommendation), "candidates": list(map(asdict, candidates))})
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
    try:
        recommendation = asdict(Recommendation.of(content))
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
    tables = {
        "recommendation": _table([recommendation], Recommendation),
        "candidates": _table(candidates, Candidate),
        "predictions": predictions,
    }
    for name, table in tables.items():
        connection.register("incoming", table)
        connection.execute(f"CREATE TABLE stored.{name} AS FROM incoming")
        connection.execute(f"CREATE VIEW {name} AS FROM stored.{name}")
        connection.unregister("incoming")


def _table(rows: list[dict[str, Any]], kind: type) -> pa.Table:
    return pa.Table.from_pylist(rows, pa.schema(_arrow_type(kind)))
