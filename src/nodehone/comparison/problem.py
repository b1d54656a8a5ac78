"""A user's prediction, graph and labels, as the inputs of a chain."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nodehone.core.dataset import all_but, labelled
from nodehone.core.inputs import Inputs
from nodehone.core.roles import Labels
from nodehone.core.types import Array, Ints
from nodehone.data.readers.given import Contents, read_given
from nodehone.data.readers.given import Given as Given
from nodehone.pipeline.inputs import with_roles
from nodehone.pipeline.user_inputs import Form, user_inputs
from nodehone.store.fitted_chain import FittedChain


@dataclass(frozen=True, eq=False)
class Problem(Contents):
    """What was read, and what methods may see of it."""

    @cached_property
    def inputs(self) -> Inputs:
        """What a method may see, before any labels."""
        form: Form = self.kind if self.kind in ("logits", "values") else "probs"
        readouts = user_inputs(self.values, form, **self.readouts)
        rows, columns = np.argsort(self.nodes.of_row), np.argsort(self.of_column)
        sort = {
            "embeddings": (rows,),
            "gram": np.ix_(columns, columns),
            "bias": (columns,),
            "samples": (slice(None), *np.ix_(rows, columns)),
        }
        inputs = readouts.with_values(**{n: readouts[n][sort[n]] for n in sort if n in readouts})
        inputs = inputs.without("graph", reason="no `edges` were given")
        return inputs.with_values(graph=self.graph, features=self.features)

    def inputs_with(self, labels: Array, train: Ints, val: Ints, seed: int) -> Inputs:
        """``inputs``, and ``labels`` at ``train`` and ``val``, which alone are read."""
        known = [np.intersect1d(nodes, labelled(labels)) for nodes in (train, val)]
        roles = (Labels(nodes, labels[nodes]) if len(nodes) else None for nodes in known)
        reason = "no labelled node is marked with `train`"
        inputs = with_roles(self.inputs.without("train", "train_index", reason=reason), *roles)
        return inputs.with_values(train_index=train if len(train) else None, seed=seed)

    def labels_of(self, nodes: Ints) -> Labels:
        return Labels(nodes, self.labels[nodes])

    @property
    def fresh(self) -> Ints:
        """The labelled nodes that the model was not trained on."""
        return np.setdiff1d(labelled(self.labels), self.train)

    @cached_property
    def untrained(self) -> Ints:
        """The nodes that figures for the whole graph are about: training nodes would flatter."""
        return all_but(len(self.nodes), self.train)

    @property
    def step_size(self) -> int:
        """How many numbers one step of propagation adds up."""
        edges = self.graph.num_edges if self.graph else 0
        return (2 * edges + len(self.nodes)) * int(self.values.shape[1])

    def unweighted(self) -> Self:
        return replace(self, graph=self.graph and self.graph.unweighted())

    def numbers_of(self, ids: list[str]) -> Ints:
        """-1 for a node that is not here."""
        return np.fromiter(map(self.nodes.number_of, ids), np.int64)

    def ids_of(self, nodes: Ints) -> list[str]:
        return [self.nodes.names[node] for node in nodes.tolist()]

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Digests of what a chain's scores depend on."""
        names = np.frombuffer("\0".join(self.nodes.names).encode(), np.uint8)
        arrays: dict[str, list[Array]] = {
            "nodes": [names],
            "predictions": [self.values.astype(np.float32)],
        }
        if self.graph is not None:
            arrays["graph"] = [
                self.graph.indptr,
                self.graph.indices,
                *self.graph.edge_values.values(),
            ]
        if isinstance(features := self.features, np.ndarray):
            arrays["features"] = [features.astype(np.float32, copy=False)]
        elif features is not None:
            arrays["features"] = [features.indptr, features.indices, features.data]
        arrays |= {name: [self.inputs[name]] for name in self.readouts if name in self.inputs}
        return {name: _digest(parts) for name, parts in arrays.items()}


def _digest(arrays: list[Array]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def read_problem(given: Given, chain: FittedChain | None = None) -> Problem:
    """Read all that is given. With a ``chain``, the classes are the ones that it was fitted on."""
    return Problem(**vars(read_given(given, chain)))
