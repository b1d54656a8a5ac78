"""What a chain says of each node, under the user's own ids and class names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nodehone.comparison import review
from nodehone.comparison.costs import cheapest_classes
from nodehone.core.policy import Policy
from nodehone.core.problem import Problem
from nodehone.core.promise import AUDIT_SIZE, TO_LABEL, Promise
from nodehone.core.roles import NO_NODES
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.report.csv_file import write_table

PREDICTIONS_CSV, TO_REVIEW = "predictions.csv", "to_review.csv"
_MOST_CLASS_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class NodeTable:
    """In the problem's numbering. ``regions`` are the sets or intervals, if the chain has any.

    Attributes:
        roles: The nodes whose labels the chain has used, by their role.
        to_score: The nodes that have neither a label nor a role.
        promised: Those of them for which the ``promise`` holds.
        sure: The nodes that pass the threshold for ``decided``, labelled ones too.
        reviewed: Nodes whose labels an earlier call was given. They are not listed again.
    """

    problem: Problem
    prediction: Floats
    promise: Promise
    regions: Array | None = None
    ood_scores: Floats | None = None
    roles: Mapping[str, Ints] = field(default_factory=dict)
    to_score: Ints = field(default_factory=lambda: NO_NODES)
    promised: Bools | None = None
    sure: Bools | None = None
    decided: Bools | None = None
    unusual: Floats | None = None
    policy: Policy = field(default_factory=Policy)
    reviewed: Ints = field(default_factory=lambda: NO_NODES)

    @property
    def positive(self) -> int | None:
        """The class that matters, if one does."""
        name = self.policy.positive
        return None if name is None else self.problem.classes.index(name)

    @cached_property
    def predicted(self) -> Ints:
        """Each node's class: the likeliest, or under a cost that of least expected cost."""
        if self.positive is None or self.policy.cut is None:
            return self.prediction.argmax(axis=1)
        return cheapest_classes(self.prediction, self.positive, self.policy.cut)

    @cached_property
    def review_order(self) -> Ints:
        """The nodes that have never had a label, the most urgent first."""
        nodes = self.to_score[~np.isin(self.to_score, self.reviewed)]
        if not self.problem.target.is_values:
            return review.by_urgency(nodes, review.urgency(self.prediction, self.positive))
        moved = self.prediction[:, 0] - self.problem.prediction[:, 0]
        return review.by_doubt_in_values(nodes, moved, self.regions)

    @cached_property
    def suspect(self) -> Floats:
        """NaN without a label, and at training nodes, whose own label made their prediction."""
        labels, suspect = self.problem.unseen, np.full(self.problem.num_nodes, np.nan)
        labels = labels[~np.isin(labels.index, self.roles.get("train", NO_NODES))]
        suspect[labels.index] = review.suspicion(self.prediction, labels, self.problem.target)
        return suspect

    @cached_property
    def to_label(self) -> list[str]:
        """The ids of random nodes to score, if an audit of them would mend the promise."""
        if not self.promise.wants_audit:
            return []
        return self.problem.ids_of(derive_rng("audit").permutation(self.to_score)[:AUDIT_SIZE])

    def as_given(self, matrix: Any) -> Any:
        """``matrix`` with the rows and columns of the user's predictions."""
        return matrix[np.ix_(self.problem.layout.rows, self.problem.layout.columns)]

    def class_names(self, classes: Ints) -> pa.Array:
        """The names of a class for each node, in the user's order of rows; null for -1."""
        given = classes[self.problem.layout.rows]
        return pa.array(self.problem.classes).take(pa.array(given, mask=given < 0))

    @cached_property
    def table(self) -> pa.Table:
        rows = self.problem.layout.rows
        columns: dict[str, Any] = {"node": pa.array(self.problem.names).take(rows)}
        if self.problem.target.is_values:
            columns["prediction"] = self.prediction[rows, 0]
            if self.regions is not None:
                columns["low"], columns["high"] = self.regions[rows].T
                columns["prediction_before"] = self.problem.prediction[rows, 0]
        else:
            columns["prediction"] = self.class_names(self.predicted)
            columns["confidence"] = self.prediction[rows, self.predicted[rows]]
            if self.regions is not None:
                columns["set"] = self._set_lists(self.regions)
            if self.decided is not None and self.unusual is not None:
                before = self.problem.prediction.argmax(axis=1)
                columns["prediction_before"] = self.class_names(before)
                columns |= {"decided": self.decided[rows], "unusual": self.unusual[rows]}
                headings = _probability_headings(self.problem.classes)
                columns |= {name: self.prediction[rows, c] for c, name in enumerate(headings)}
        if self.promised is not None:
            columns |= {"label": self._labels(), "role": self._roles()}
            columns["promised"] = self.promised[rows]
        if self.ood_scores is not None:
            columns["ood_score"] = self.ood_scores[rows]
        columns["suspect"] = pa.array(self.suspect[rows].round(9), from_pandas=True)
        return pa.table(columns | {"review_rank": self._review_ranks()})

    def _review_ranks(self) -> pa.Array:
        ranks = np.zeros(self.problem.num_nodes, np.int64)
        ranks[self.review_order] = np.arange(1, len(self.review_order) + 1)
        given = ranks[self.problem.layout.rows]
        return pa.array(given, mask=given == 0)

    def rows_of(self, nodes: Ints) -> pa.Table:
        return self.table.take(np.argsort(self.problem.layout.rows)[nodes])

    @property
    def to_review(self) -> pa.Table:
        """The rows of the list to review, as far as the budget reaches."""
        rows = self.rows_of(self.review_order[: self.policy.budget])
        return rows.drop_columns(list({"label", "role", "suspect"} & {*rows.column_names}))

    def _labels(self) -> pa.Array:
        labels = self.problem.label_of_node
        if self.problem.target.is_values:
            return pa.array(labels[self.problem.layout.rows], from_pandas=True)
        return self.class_names(labels)

    def _roles(self) -> pa.Array:
        numbers = np.full(self.problem.num_nodes, -1)
        for number, nodes in enumerate(self.roles.values()):
            numbers[nodes] = number
        given = numbers[self.problem.layout.rows]
        return pa.array(list(self.roles)).take(pa.array(given, mask=given < 0))

    def _set_lists(self, sets: Bools) -> pa.Array:
        """A set lists its classes from the likeliest down."""
        rows = self.problem.layout.rows
        places, members = np.nonzero(sets[rows])
        members = members[np.lexsort((-self.prediction[rows[places], members], places))]
        offsets = np.searchsorted(places, np.arange(len(rows) + 1))
        return pa.ListArray.from_arrays(offsets, pa.array(self.problem.classes).take(members))

    def write(self, folder: Path) -> None:
        """The predictions; under a budget, the nodes to review; and any nodes to label."""
        write_csv(self.table, folder / PREDICTIONS_CSV)
        if self.policy.budget is not None:
            write_csv(self.to_review, folder / TO_REVIEW)
        if self.to_label:
            write_csv(pa.table({"node": self.to_label}), folder / TO_LABEL)


def frame_of(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas()
    if "set" in frame:
        frame["set"] = pd.Series(table["set"].to_pylist(), dtype=object)
    return frame


def write_csv(table: pa.Table, path: Path) -> None:
    """A set is a JSON list, since a class's name may hold any separator."""
    decimals = {name: 9 for name in table.column_names if name.startswith("p_")}
    write_table(table, path, decimals | {"confidence": 6, "unusual": 6})


def _probability_headings(classes: Sequence[str]) -> list[str]:
    """SQL cannot tell p_Cat from p_cat, so where classes differ only so, all get a number too."""
    if len(classes) > _MOST_CLASS_COLUMNS:
        return []
    if len({name.lower() for name in classes}) == len(classes):
        return [f"p_{name}" for name in classes]
    return [f"p_{name}_{number}" for number, name in enumerate(classes, start=1)]
