"""Giving a method its inputs in a form that it can read, whatever the graph and the features."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nodehone.conformal.scores import Band
from nodehone.core.context import with_context, with_zero_rows
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.method import Method
from nodehone.core.missing import column_means, filled, has_gaps
from nodehone.core.traits import Trait

_BY_NODE = ("probs", "logits", "raw_logits", "values", "embeddings", "scores")


def seen_by(method: Method, inputs: Inputs) -> Inputs:
    """Edge weights and missing values reach only a method that says that it can use them.

    One that reads the graph gets a row for each of its nodes, the context nodes included.
    """
    graph = _typed_graph(method, inputs)
    lazy: dict[str, Any] = {}
    if "features" in inputs:
        lazy["features"] = partial(_features, method, inputs, graph)
    if graph is not None:
        lazy |= {name: partial(_padded, name, inputs, graph) for name in _BY_NODE if name in inputs}
    if "graph" in inputs and Trait.WEIGHTED not in method.traits:
        lazy["graph"] = lambda: inputs["graph"].unweighted()
    return inputs.with_lazy(**lazy)


def as_given(output: Any, method: Method, inputs: Inputs) -> Any:
    """A method's output without the rows that :func:`seen_by` added to ``inputs``."""
    if _typed_graph(method, inputs) is None:
        return output
    count = len(inputs.prediction)
    if isinstance(output, Band):
        return replace(output, low=output.low[:count], high=output.high[:count])
    return output[:count] if isinstance(output, np.ndarray) else output


def ignores_weights(method: Method, inputs: Inputs) -> bool:
    reads_graph = "graph" in method.inputs() and "graph" in inputs
    return (
        reads_graph and Trait.WEIGHTED not in method.traits and inputs["graph"].weights is not None
    )


def _typed_graph(method: Method, inputs: Inputs) -> Graph | None:
    """The graph, if the method reads it and it has context nodes."""
    reads_graph = "graph" in method.inputs() and "graph" in inputs
    return inputs["graph"] if reads_graph and inputs["graph"].context else None


def _padded(name: str, inputs: Inputs, graph: Graph) -> Any:
    return with_context(inputs[name], graph)


def _features(method: Method, inputs: Inputs, graph: Graph | None) -> Any:
    features, count = inputs["features"], len(inputs.prediction)
    own = features if features.shape[0] == count else features[:count]
    features = own if graph is None else with_zero_rows(features, graph)
    if Trait.MISSING_VALUES in method.traits or not has_gaps(features):
        return features
    return filled(features, column_means(own))
