"""A user's problem: a model's output, a graph and some labels. It knows no file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from nodehone.core.dataset import all_but
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.probability import softmax
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.target import Target
from nodehone.core.text import plain_integer
from nodehone.core.types import Array, Floats, Ints


class Layout(NamedTuple):
    """The node in each of the user's ``rows``, and the class in each of their ``columns``."""

    rows: Ints
    columns: Ints
    headings: list[str] | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    """Nodes are numbered by the rows of ``output``, and classes by its columns.

    Attributes:
        output: Logits or probabilities [N, C]; or a value [N, 1], or that and two quantiles.
        features: A row for each predicted node, or each node of the graph. NaN is a missing value.
        labels: All that are known, in the order of their nodes.
        layout: How to hand results back in the order in which the user gave the predictions.
        roles: The nodes that the user listed as ``train``, ``stopped``, ``val``, ``calibration``,
            ``test`` or ``audit``.
        has_model: False if the user gave no predictions, so that ``output`` is uniform.
        train_stated: Whether the user named the training nodes, or said that there are none.
        time_is_date: Whether the labels' times are seconds since 1970, or the user's own numbers.
        readouts: What else the model gives, such as ``embeddings``.
        ids: The user's name for each node. None if nodes go by their numbers.
        context_ids: The user's name for each context node, in the graph's order.
        schema: How the inputs were read, as JSON, so that a chain can read new ones alike.
        summary, notes, warnings: What was read, what was assumed, and what looks wrong.
    """

    output: Floats
    is_logits: bool
    target: Target
    labels: Labels
    layout: Layout
    graph: Graph | None = None
    features: Floats | Sparse | None = None
    feature_names: list[str] | None = None
    roles: Mapping[str, Ints] = field(default_factory=dict)
    has_model: bool = True
    train_stated: bool = False
    time_is_date: bool = False
    readouts: Mapping[str, Any] = field(default_factory=dict)
    ids: list[str] | None = None
    context_ids: list[str] | None = None
    schema: Mapping[str, Any] = field(default_factory=dict)
    summary: str = ""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    # For each value of is_logits, an output and its prediction. Copies of a problem share this, so
    # that a large prediction exists once.
    _converted: dict[bool, tuple[Floats, Floats]] = field(default_factory=dict, repr=False)

    @property
    def num_nodes(self) -> int:
        """The number of nodes that have a prediction."""
        return len(self.output)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.classes

    @cached_property
    def prediction(self) -> Floats:
        """Probabilities or values, in double precision: in single, conformal scores would tie."""
        output, rows = self._converted.get(self.is_logits, (None, self.output))
        if output is not self.output:
            rows = softmax(self.output) if self.is_logits else self.output.astype(float, copy=False)
            self._converted[self.is_logits] = self.output, rows
        return rows

    @cached_property
    def label_of_node(self) -> Array:
        """[N], with the target's ``unlabelled`` where there is none."""
        labels = np.full(self.num_nodes, self.target.unlabelled)
        labels[self.labels.index] = self.labels.values
        return labels

    def labels_of(self, nodes: Ints) -> Labels:
        """Those of ``nodes`` that have a label, in their order."""
        return self.labels.at(nodes)

    def role(self, name: str) -> Ints:
        return self.roles.get(name, NO_NODES)

    @cached_property
    def untrained(self) -> Ints:
        """The nodes that the model was not trained on. Figures for the whole graph are theirs."""
        return all_but(self.num_nodes, self.role("train"))

    @cached_property
    def unseen(self) -> Labels:
        """The labels that the model was not trained on."""
        return self.labels[~np.isin(self.labels.index, self.role("train"))]

    def unweighted(self) -> Self:
        return replace(self, graph=self.graph and self.graph.unweighted())

    @cached_property
    def names(self) -> list[str]:
        """Each node's id, as text."""
        return self.ids or list(map(str, range(self.num_nodes)))

    def ids_of(self, nodes: Ints) -> list[str]:
        return [self.names[node] for node in nodes.tolist()]

    def numbers_of(self, ids: Sequence[str]) -> Ints:
        """-1 for a node that is not here."""
        numbers = self._numbers
        found = (numbers[t] if t in numbers else numbers.get(plain_integer(t), -1) for t in ids)
        return np.fromiter(found, np.int64)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: node for node, name in enumerate(self.names)}

    def check_roles(self) -> None:
        """Refuse a node that has two roles, or lacks the label that its role needs."""
        for first, second in (("train", "val"), ("train", "calibration"), ("val", "calibration")):
            if len(shared := np.intersect1d(self.role(first), self.role(second))):
                remedy = "; give it one role"
                if second == "calibration":
                    remedy = (
                        ", which voids the guarantee; calibrate on nodes whose labels nothing "
                        "else has seen"
                    )
                node = f'"{self.ids[shared[0]]}"' if self.ids else shared[0]
                raise InputError(f"Node {node} is in {first}_index and {second}_index{remedy}.")
        for role in ("val", "calibration"):
            if len(unknown := np.setdiff1d(self.role(role), self.labels.index)):
                raise InputError(
                    f'The node "{self.names[unknown[0]]}" of {role}_index has no label; give it '
                    "one in `labels`, or leave it out."
                )
