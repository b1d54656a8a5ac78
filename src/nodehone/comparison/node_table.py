"""What a chain says of each node, under the user's own ids and class names."""

import json
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nodehone.comparison.problem import Problem
from nodehone.core.errors import InputError
from nodehone.core.files import write_text
from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.data.readers.formats import is_path
from nodehone.report.tables import as_csv
from nodehone.store.fitted_chain import CHAIN
from nodehone.store.output_folder import Reserved, check_folder, reserving
from nodehone.store.recommendation import PREDICTIONS, RECOMMENDATION

PREDICTIONS_CSV = "predictions.csv"
_MOST_CLASS_COLUMNS = 20
_FIRST_HEADINGS = b"node,prediction,confidence,set"


@dataclass(frozen=True, eq=False)
class NodeTable:
    """In the problem's numbering. ``regions`` are the sets or intervals, if the chain has any.

    ``decided`` and ``unusual`` come from :mod:`nodehone.comparison.screening`.
    """

    problem: Problem
    prediction: Floats
    regions: Array | None = None
    ood_scores: Floats | None = None
    decided: Bools | None = None
    unusual: Floats | None = None

    def as_given(self, matrix: Any) -> Any:
        """``matrix`` with the rows and columns of the user's predictions."""
        return matrix[np.ix_(self.problem.nodes.of_row, self.problem.of_column)]

    def class_names(self, classes: Ints) -> pa.Array:
        """The names of a class for each node, in the user's order of rows; null for -1."""
        given = classes[self.problem.nodes.of_row]
        return pa.array(self.problem.classes).take(pa.array(given, mask=given < 0))

    @cached_property
    def table(self) -> pa.Table:
        rows = self.problem.nodes.of_row
        columns: dict[str, Any] = {"node": pa.array(self.problem.nodes.names).take(rows)}
        if self.problem.kind == "values":
            columns["prediction"] = self.prediction[rows, 0]
            if self.regions is not None:
                columns["low"], columns["high"] = self.regions[rows].T
                columns["prediction_before"] = self.problem.values[rows, 0].astype(np.float64)
        else:
            columns["prediction"] = self.class_names(self.prediction.argmax(axis=1))
            columns["confidence"] = self.prediction.max(axis=1)[rows]
            if self.regions is not None:
                columns["set"] = self._set_lists(self.regions)
            if self.decided is not None and self.unusual is not None:
                before = self.problem.inputs["probs"].argmax(axis=1)
                columns["prediction_before"] = self.class_names(before)
                columns |= {"decided": self.decided[rows], "unusual": self.unusual[rows]}
                headings = _probability_headings(self.problem.classes)
                columns |= {name: self.prediction[rows, c] for c, name in enumerate(headings)}
        if self.ood_scores is not None:
            columns["ood_score"] = self.ood_scores[rows]
        return pa.table(columns)

    def _set_lists(self, sets: Bools) -> pa.Array:
        """A set lists its classes from the likeliest down."""
        rows = self.problem.nodes.of_row
        places, members = np.nonzero(sets[rows])
        members = members[np.lexsort((-self.prediction[rows[places], members], places))]
        offsets = np.searchsorted(places, np.arange(len(rows) + 1))
        return pa.ListArray.from_arrays(offsets, pa.array(self.problem.classes).take(members))

    def frame(self) -> pd.DataFrame:
        frame: pd.DataFrame = self.table.to_pandas()
        if "set" in frame:
            frame["set"] = pd.Series(self.table["set"].to_pylist(), dtype=object)
        return frame

    def write_csv(self, path: Path) -> None:
        """A set is a JSON list, since a class's name may hold any separator."""
        frame = self.frame().round({"confidence": 6, "unusual": 6})
        frame = frame.round({name: 9 for name in frame if str(name).startswith("p_")})
        if "set" in frame:
            frame["set"] = frame["set"].map(json.JSONEncoder(ensure_ascii=False).encode)
        write_text(path, as_csv(frame))


def _probability_headings(classes: list[str]) -> list[str]:
    """SQL cannot tell p_Cat from p_cat, so where classes differ only so, all get a number too."""
    if len(classes) > _MOST_CLASS_COLUMNS:
        return []
    if len({name.lower() for name in classes}) == len(classes):
        return [f"p_{name}" for name in classes]
    return [f"p_{name}_{number}" for number, name in enumerate(classes, start=1)]


def reserve_outputs(
    folder: str | Path | None, names: Sequence[str], inputs: Iterable[Any]
) -> AbstractContextManager[Reserved | None]:
    """Before any work: the folder can be written, and holds no input or foreign file in the way."""
    if folder is None:
        return nullcontext()
    out = Path(folder).expanduser()
    given = [Path(source).expanduser() for source in inputs if is_path(source)]
    for output in (out / name for name in names):
        if output.exists() and any(path.exists() and path.samefile(output) for path in given):
            raise InputError(f"{output} is an input, and would be replaced; choose another `out`.")
    check_folder(out, names, _is_earlier_result)
    return reserving(out)


def _is_earlier_result(path: Path) -> bool:
    """Whether a study wrote it, or it is in a folder that has no receipt."""
    if path.name != PREDICTIONS_CSV:
        folder = path.parent
        compared = all((folder / name).is_file() for name in (RECOMMENDATION, PREDICTIONS, CHAIN))
        return compared or any(folder.glob(f"experiments/*/{'[0-9a-f]' * 16}.json"))
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline().strip().partition(b",prediction_before,")[0] == _FIRST_HEADINGS
