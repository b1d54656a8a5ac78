"""What :func:`nodehone.compare`, :func:`nodehone.fit` and :func:`nodehone.apply` share."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from nodehone.comparison.node_table import NodeTable, frame_of
from nodehone.core.checks import like
from nodehone.core.errors import InputError
from nodehone.core.options import checked_value, options_for
from nodehone.core.promise import Promise
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.pyg import is_data
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given


@dataclass(frozen=True, eq=False)
class NodeResults:
    """What a chain says of every node, in the order of the rows of the predictions.

    The arrays are tensors if the predictions were one, and None where the chain gives no such.

    Attributes:
        probs: [N, C].
        sets: Boolean [N, C].
        values, intervals: For a regression, [N] and [N, 2].
        ood_scores: [N]; larger is more unusual.
    """

    _nodes: NodeTable = field(repr=False)
    probs: Any = field(repr=False)
    sets: Any = field(repr=False)
    _: KW_ONLY
    values: Any = field(default=None, repr=False)
    intervals: Any = field(default=None, repr=False)
    ood_scores: Any = field(default=None, repr=False)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The columns of ``predictions.csv``. Ids and class names are text, and a set is a list."""
        return frame_of(self._nodes.table)

    @property
    def to_review(self) -> pd.DataFrame:
        """The rows of the unlabelled nodes by ``review_rank``, as far as any budget reaches."""
        return frame_of(self._nodes.to_review)

    @property
    def promise(self) -> Promise:
        return self._nodes.promise

    @property
    def guaranteed(self) -> bool:
        """Whether the sets keep their coverage guarantee; ``promise`` says why."""
        return self.promise.coverage

    @property
    def sampled(self) -> str:
        """How the labels that set the thresholds were chosen.

        It is ``random``, ``by_class``, ``by_attributes``, ``by_group``, ``by_time`` or ``unknown``.
        """
        return self.promise.sampled

    @property
    def to_label(self) -> list[str]:
        """The ids of random nodes, if labels for them would mend the promise."""
        return self._nodes.to_label


def node_results(nodes: NodeTable, original: Any) -> dict[str, Any]:
    """The fields of :class:`NodeResults`."""
    by_class, by_node = {"probs": nodes.prediction, "sets": nodes.regions}, {}
    if nodes.problem.target.is_values:
        by_class, by_node = {}, {"values": nodes.prediction[:, 0], "intervals": nodes.regions}
    by_node["ood_scores"] = nodes.ood_scores
    rows = nodes.problem.layout.rows
    arrays = {name: nodes.as_given(array) for name, array in by_class.items() if array is not None}
    arrays |= {name: array[rows] for name, array in by_node.items() if array is not None}
    results = {
        name: like(array, original, rounded=name != "ood_scores") for name, array in arrays.items()
    }
    return {"_nodes": nodes, "probs": None, "sets": None, **results}


def given_of(arguments: Mapping[str, Any], **others: Any) -> Given:
    """The inputs among the ``arguments`` of a public function, and ``others`` in their place."""
    named = {f.name: arguments[f.name] for f in fields(Given) if f.name in arguments}
    reading = ReadingOptions.of(**options_for(ReadingOptions.of, arguments))
    given = replace(Given(**named | others), options=reading)
    checked_value(given.kind, Kind | None, "predictions.kind")
    given = replace(given, classes=names_of(given.classes))
    if given.edges is None and given.edge_weight is not None:
        raise InputError("edge_weight is given, but edges is None; pass the edges too.")
    for name in ("audit", "label_weight", "label_time", "label_group"):
        if getattr(given, name) is not None and given.labels is None and not is_data(given.edges):
            raise InputError(f"`{name}` is given, but `labels` is not; pass the labels too.")
    if "model" in given.readouts:
        raise InputError("A chain's file cannot hold a `model`; use nodehone.calibrate for it.")
    return given


def names_of(names: str | Sequence[Any]) -> list[str]:
    """A list of names, or one text with commas between them."""
    parts = names.split(",") if isinstance(names, str) else names
    return [str(part).strip() for part in parts] if len(names) else []
