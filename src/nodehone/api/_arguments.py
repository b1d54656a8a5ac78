"""What the functions that return arrays were given: arrays as they are, and all else read first."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from nodehone.core.checks import (
    as_numpy,
    checked_index,
    is_dense,
    is_table,
    is_tensor,
    quantile_order_warning,
)
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.roles import Labels
from nodehone.core.types import Ints, Options
from nodehone.pipeline.user_inputs import Form, calibration_labels, user_inputs

# The keywords of `compare` that say how to read. Every public function takes them.
READING = ("kind", "classes", "columns", "drop_unknown", "unlabelled", "encoding")
_BY_NODE = ("labels", "train_index", "val_index", "calibration_index", "test_index")


@dataclass(frozen=True)
class Arguments:
    """Nodes and classes are numbered by the prediction's rows and columns.

    Attributes:
        width: How many columns the prediction came with, and 0 for a vector.
        names: The rows' ids and the columns' headings, if it came with any.
    """

    inputs: Inputs
    width: int
    names: dict[str, list[str]]
    _arrays: Options

    def calibration(self) -> Labels:
        given = self._arrays
        return calibration_labels(self.inputs, given.get("labels"), given.get("calibration_index"))

    def tested(self) -> Ints | None:
        if (index := self._arrays.get("test_index")) is None:
            return None
        return checked_index(index, len(self.inputs.prediction), "test_index")


def read_arguments(prediction: Any, form: Form, stacklevel: int = 3, **given: Any) -> Arguments:
    """``given`` are keywords of ``user_inputs``, further indices, and those of ``READING``."""
    given = {name: value for name, value in given.items() if value is not None}
    names: dict[str, list[str]] = {}
    doubts: list[str] = []
    if not (plain := _are_arrays(prediction, form, given)):
        from nodehone.api._tables import as_arrays  # pandas and Arrow are slow to import

        prediction, form, given, names, doubts = as_arrays(prediction, form, given)
    own = ("calibration_index", "test_index", *READING)
    inputs = user_inputs(prediction, form, **{k: v for k, v in given.items() if k not in own})
    width = (*np.shape(prediction), 0)[1]
    if plain and form == "values":
        doubts.append(quantile_order_warning(inputs.prediction[:, -width:], "values") or "")
    for doubt in filter(None, doubts):
        warnings.warn(doubt, stacklevel=stacklevel)
    return Arguments(inputs, width, names, given)


def _are_arrays(prediction: Any, form: Form, given: Options) -> bool:
    """Whether all is numbers, in the shapes that methods take."""
    rows = [given[name] for name in ("features", "embeddings") if name in given]
    if given.keys() & READING or any(map(is_table, rows)):
        return False
    edges = given.get("edge_index")
    sources = [prediction, None if isinstance(edges, Graph) else edges, *map(given.get, _BY_NODE)]
    shapes = list(map(_shape_of, sources))
    if any(s is None and source is not None for source, s in zip(sources, shapes, strict=True)):
        return False
    scores, ends = shapes[:2]
    one_score = form != "values" and scores and scores[1:] in ((), (1,))
    if one_score and scores and scores[1:]:  # a column of ones is the only class, and no score
        one_score = not np.allclose(as_numpy(prediction, "the prediction"), 1)
    return not one_score and (not ends or ends[0] in (0, 2))


def _shape_of(source: Any) -> tuple[int, ...] | None:
    """That of a dense array of numbers, and None for anything else."""
    if not is_dense(source):
        return None
    try:
        return tuple((source if is_tensor(source) else as_numpy(source, "")).shape)
    except InputError:
        return None
