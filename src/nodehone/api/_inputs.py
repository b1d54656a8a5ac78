"""Turning the arguments of a public function into a method's inputs."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from nodehone.core.chain import Step
from nodehone.core.checks import checked_matrix, checked_probs
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.inputs import Inputs
from nodehone.core.method import method_of
from nodehone.core.options import checked_options
from nodehone.core.plugins import load_plugins
from nodehone.core.roles import Labels
from nodehone.core.types import Floats
from nodehone.kernels.placement import placed


def step_of(stages: Iterable[str], name: str, options: Mapping[str, Any]) -> Step:
    """The method called ``name``, with its ``options`` checked."""
    load_plugins()
    method = method_of(stages, name)
    return Step(method, checked_options(options, *method.functions, where=name))


def refiner_inputs(probs: Any, edge_index: Any, labels: Any, train_index: Any) -> Inputs:
    """Training labels are read only if ``train_index`` is given."""
    matrix = checked_probs(probs)
    inputs = Inputs().with_probs(matrix)
    graph = Graph.from_edge_index(edge_index, len(matrix))
    inputs = inputs.with_values(graph=placed(graph, str(getattr(probs, "device", "cpu"))))
    if train_index is None:
        return inputs.without("train", reason="`labels` and `train_index` were not given")
    if labels is None:
        raise InputError("train_index is given, but labels is None; pass the labels too.")
    train = Labels.checked(labels, train_index, matrix.shape, "train_index")
    return inputs.with_values(train=train, train_index=train.index)


def checked_features(rows: Any, num_nodes: int, where: str = "features") -> Floats | Sparse:
    """A finite row for each node, dense or sparse."""
    if sparse.issparse(rows):
        rows = Sparse(rows, dtype=np.float32)
        if not np.isfinite(rows.data).all():
            raise InputError(f"{where} holds NaN or infinite values; replace them.")
    else:
        rows = checked_matrix(rows, where, "[nodes, dimensions]")
    if rows.shape[0] != num_nodes:
        raise InputError(
            f"{where} has {rows.shape[0]} rows; pass one for each of the {num_nodes} nodes."
        )
    return rows
