"""The shard: one job's metrics, trials, curves and fitted parameters, in one Parquet file."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nodehone.core.errors import InapplicableError
from nodehone.core.method import Fitted
from nodehone.core.types import Array, Options
from nodehone.data.corruption import Condition
from nodehone.metrics.jackknife import Jackknives
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.params import params_text, split_arrays, with_arrays
from nodehone.store.versions import check_version, damaged

VERSION = 2
_VERSION_KEY = b"nodehone.shard.version"

# `kind` says which of the later columns a row uses: metric, jackknife, trial, curve, fit or skip.
SCHEMA = pa.schema(
    [
        ("job", pa.string()),
        ("kind", pa.string()),
        ("severity", pa.float64()),
        ("draw", pa.int32()),
        ("part", pa.string()),
        ("name", pa.string()),  # of the metric, the curve or the method
        ("value", pa.float64()),
        ("reason", pa.string()),
        ("trial", pa.int32()),
        ("params", pa.string()),
        ("selected", pa.bool_()),
        ("arrays", pa.binary()),  # fitted arrays, as an .npz without pickles
        ("series", pa.string()),
        ("x", pa.float64()),
        ("weight", pa.float64()),
        ("jackknife", pa.list_(pa.float32())),  # since version 2
    ],
    metadata={_VERSION_KEY: str(VERSION)},
)


def _finite(value: float) -> float | None:
    # NaN would win arg_max and poison avg in SQL.
    return float(value) if math.isfinite(value) else None


class ShardWriter:
    """Collects the rows of the job ``key``."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._rows: list[dict[str, Any]] = []

    def _add(self, kind: str, at: Condition, **columns: Any) -> None:
        row = {"job": self._key, "kind": kind, "severity": at.severity, "draw": at.draw}
        self._rows.append(row | columns)

    def add_metrics(self, at: Condition, part: str, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            reason = None if math.isfinite(value) else f"undefined here: it came to {value}"
            self._add("metric", at, part=part, name=name, value=_finite(value), reason=reason)

    def add_jackknives(self, at: Condition, jackknives: Jackknives) -> None:
        """Those of test metrics. One that is undefined without some bucket is left out."""
        for name, changes in jackknives.items():
            if np.isfinite(changes).all():
                self._add("jackknife", at, part="test", name=name, jackknife=changes)

    def add_curve(
        self,
        at: Condition,
        name: str,
        x: Sequence[float] | Array,
        y: Sequence[float] | Array,
        *,
        part: str = "test",
        series: str = "",
        weight: Sequence[float] | Array | None = None,
    ) -> None:
        """Points for a figure. ``weight`` is how many nodes each stands for."""
        weights = np.ones(len(x)) if weight is None else weight
        for point_x, point_y, point_weight in zip(x, y, weights, strict=True):
            point = {"x": float(point_x), "value": _finite(point_y), "weight": float(point_weight)}
            self._add("curve", at, part=part, name=name, series=series, **point)

    def add_fit(self, at: Condition, method: str, fitted: Fitted) -> None:
        """Every trial, and the parameters that let a later job apply the method again."""
        for number, trial in enumerate(fitted.trials):
            self._add(
                "trial",
                at,
                name=method,
                trial=number,
                params=params_text(trial.params),
                value=_finite(trial.value),
                selected=number == fitted.selected,
            )
        numbers, arrays = split_arrays(fitted.params)
        buffer = io.BytesIO()
        if arrays:
            np.savez(buffer, allow_pickle=False, **arrays)
        self._add("fit", at, name=method, params=json.dumps(numbers), arrays=buffer.getvalue())

    def skip(self, reason: str) -> None:
        """Replace all rows by the reason why the job's method cannot run."""
        self._rows = [{"job": self._key, "kind": "skip", "reason": reason}]

    def write(self, path: Path) -> None:
        write_rows(self._rows, path)


def write_rows(rows: list[dict[str, Any]], path: Path) -> None:
    pq.write_table(pa.Table.from_pylist(rows, SCHEMA), path, compression="zstd")


def read_shard(path: Path) -> pa.Table:
    try:
        table = pq.ParquetFile(path).read(use_threads=False)
        version = int(table.schema.metadata[_VERSION_KEY])
    except (pa.ArrowException, OSError, KeyError, TypeError) as error:
        raise damaged(path, error) from error
    check_version(path, version, VERSION)
    if version == 1:
        added = SCHEMA.field("jackknife")
        table = table.append_column(added, pa.nulls(table.num_rows, added.type))
    return table


def read_fits(path: Path) -> dict[tuple[Condition, str], Options]:
    """Fitted parameters by condition and method. A skipped job's reason is raised again."""
    table = read_shard(path)
    wanted = [kind in ("fit", "skip") for kind in table["kind"].to_pylist()]
    fits = {}
    for row in table.filter(pa.array(wanted, pa.bool_())).to_pylist():
        if row["kind"] == "skip":
            raise InapplicableError(row["reason"])
        arrays = np.load(io.BytesIO(row["arrays"]), allow_pickle=False) if row["arrays"] else {}
        params = with_arrays(json.loads(row["params"]), arrays)
        fits[Condition(row["severity"], row["draw"]), row["name"]] = params
    return fits


def read_pipelines(path: Path) -> dict[Condition, Pipeline]:
    """The chain that a job fitted, under each condition."""
    params: dict[Condition, dict[str, Options]] = {}
    for (condition, method), values in read_fits(path).items():
        params.setdefault(condition, {})[method] = values
    return {condition: Pipeline.of(steps) for condition, steps in params.items()}
