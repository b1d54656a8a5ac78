"""What :func:`nodehone.compare`, :func:`nodehone.fit` and :func:`nodehone.apply` share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from nodehone.comparison.node_files import scored_nodes
from nodehone.comparison.node_table import NodeTable, frame_of
from nodehone.core.checks import like
from nodehone.core.errors import InputError
from nodehone.core.options import checked_value, options_for
from nodehone.core.promise import Promise
from nodehone.core.types import Array
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.pyg import is_data
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.scored import Scored


@dataclass(frozen=True, eq=False)
class NodeResults:
    """What a chain says of every node, in the order of the rows of the predictions.

    The arrays are tensors if the predictions were one, and None where the chain gives no such.
    Each is made when it is first asked for.
    """

    _nodes: NodeTable = field(repr=False)
    _chain: FittedChain = field(repr=False)
    _original: Any = field(repr=False)

    @cached_property
    def probs(self) -> Any:
        """[N, C]."""
        return self._by_class(self._nodes.prediction)

    @cached_property
    def sets(self) -> Any:
        """Boolean [N, C]."""
        return self._by_class(self._nodes.regions)

    @cached_property
    def values(self) -> Any:
        """For a regression, [N]."""
        return None if self._nodes.problem.classes else self._by_node(self._nodes.prediction[:, 0])

    @cached_property
    def intervals(self) -> Any:
        """For a regression, [N, 2]."""
        return None if self._nodes.problem.classes else self._by_node(self._nodes.regions)

    @cached_property
    def ood_scores(self) -> Any:
        """[N]; larger is more unusual."""
        return self._by_node(self._nodes.ood_scores, rounded=False)

    def _by_class(self, matrix: Array | None) -> Any:
        if matrix is None or not self._nodes.problem.classes:
            return None
        return like(self._nodes.as_given(matrix), self._original)

    def _by_node(self, array: Array | None, *, rounded: bool = True) -> Any:
        rows = self._nodes.problem.layout.rows
        return None if array is None else like(array[rows], self._original, rounded=rounded)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The columns of ``predictions.csv``. Ids and class names are text, and a set is a list."""
        return frame_of(self._nodes.table)

    @property
    def to_review(self) -> pd.DataFrame:
        """The rows of the unlabelled nodes by ``review_rank``, as far as any budget reaches."""
        return frame_of(self._nodes.to_review)

    @cached_property
    def _scored(self) -> Scored:
        return scored_nodes(self._nodes, self._chain)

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


def given_of(arguments: Mapping[str, Any], **others: Any) -> Given:
    """The inputs among the ``arguments`` of a public function, and ``others`` in their place."""
    named = {f.name: arguments[f.name] for f in fields(Given) if f.name in arguments}
    reading = ReadingOptions(**options_for(ReadingOptions, arguments))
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
