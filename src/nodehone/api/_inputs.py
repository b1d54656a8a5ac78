"""Turning the arguments of a public function into a method's inputs."""

from collections.abc import Iterable, Mapping
from typing import Any

from nodehone.core.chain import Step
from nodehone.core.checks import checked_probs
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.method import method_of
from nodehone.core.options import checked_options
from nodehone.core.plugins import load_plugins
from nodehone.core.roles import Labels


def step_of(stages: Iterable[str], name: str, options: Mapping[str, Any]) -> Step:
    """The method called ``name``, with its ``options`` checked."""
    load_plugins()
    method = method_of(stages, name)
    return Step(method, checked_options(options, *method.functions, where=name))


def refiner_inputs(probs: Any, edge_index: Any, labels: Any, train_index: Any) -> Inputs:
    """Training labels are read only if ``train_index`` is given."""
    matrix = checked_probs(probs)
    inputs = Inputs().with_probs(matrix)
    inputs = inputs.with_values(graph=Graph.from_edge_index(edge_index, len(matrix)))
    if train_index is None:
        return inputs.without("train", reason="`labels` and `train_index` were not given")
    if labels is None:
        raise InputError("train_index is given, but labels is None; pass the labels too.")
    train = Labels.checked(labels, train_index, matrix.shape, "train_index")
    return inputs.with_values(train=train, train_index=train.index)
