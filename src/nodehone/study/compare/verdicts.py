"""What a chain says of each node, under the user's own ids and class names."""

import json
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nodehone.conformal.quantile import CalibrationSizeWarning, split_threshold
from nodehone.core.errors import InputError
from nodehone.core.files import write_text
from nodehone.core.types import Bools, Floats, Ints
from nodehone.data.readers.formats import is_path
from nodehone.report.tables import as_csv
from nodehone.study.compare.problem import Problem

PREDICTIONS_CSV = "predictions.csv"


@dataclass(frozen=True, eq=False)
class Verdicts:
    """``probs`` and ``sets`` are [N, C], in the problem's numbering."""

    problem: Problem
    probs: Floats
    sets: Bools

    def as_given(self, matrix: Any) -> Any:
        """``matrix`` with the rows and columns of the user's predictions."""
        return matrix[np.ix_(self.problem.nodes.of_row, self.problem.of_column)]

    def class_names(self, classes: Ints) -> pa.Array:
        """The names of a class for each node, in the user's order of rows; null for -1."""
        given = classes[self.problem.nodes.of_row]
        return pa.array(self.problem.classes).take(pa.array(given, mask=given < 0))

    @cached_property
    def table(self) -> pa.Table:
        """A set lists its classes from the likeliest down."""
        rows = self.problem.nodes.of_row
        places, members = np.nonzero(self.sets[rows])
        members = members[np.lexsort((-self.probs[rows[places], members], places))]
        offsets = np.searchsorted(places, np.arange(len(rows) + 1))
        return pa.table(
            {
                "node": pa.array(self.problem.nodes.names).take(rows),
                "prediction": self.class_names(self.probs.argmax(axis=1)),
                "confidence": self.probs.max(axis=1)[rows],
                "set": pa.ListArray.from_arrays(
                    offsets, pa.array(self.problem.classes).take(members)
                ),
            }
        )

    def frame(self) -> pd.DataFrame:
        frame: pd.DataFrame = self.table.drop_columns("set").to_pandas()
        return frame.assign(set=pd.Series(self.table["set"].to_pylist(), dtype=object))

    def write_csv(self, path: Path) -> None:
        """A set is a JSON list, since a class's name may hold any separator."""
        frame = self.frame()
        encode = json.JSONEncoder(ensure_ascii=False).encode
        sets, confidence = frame["set"].map(encode), frame.confidence.round(6)
        write_text(path, as_csv(frame.assign(set=sets, confidence=confidence)))


def threshold_on(nodes: Ints, scores: Floats, problem: Problem, miscoverage: float) -> float:
    """The caller words the warning for too few nodes."""
    with warnings.catch_warnings(action="ignore", category=CalibrationSizeWarning):
        return float(split_threshold(scores[nodes, problem.labels[nodes]], miscoverage))


def check_outputs(out: Path, names: Iterable[str], inputs: Iterable[Any]) -> None:
    """Before any work: the folder can be written, and no output would replace an input."""
    given = [Path(source).expanduser() for source in inputs if is_path(source)]
    for output in (out / name for name in names):
        if output.exists() and any(path.exists() and path.samefile(output) for path in given):
            raise InputError(f"{output} is an input, and would be replaced; choose another `out`.")
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written; choose another `out`.")
