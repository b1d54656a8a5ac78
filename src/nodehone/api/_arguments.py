"""The problem behind a call of a function that returns arrays, from arrays or from tables."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from nodehone.core.checks import (
    as_numpy,
    checked_index,
    checked_integers,
    checked_vector,
    is_dense,
    is_table,
    is_tensor,
    quantile_order_warning,
)
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.outputs import Form, checked_output, checked_readouts
from nodehone.core.problem import Layout, Problem
from nodehone.core.roles import NO_LABELS, Labels
from nodehone.core.target import VALUES, Target
from nodehone.core.typed import order_of, typed_graph
from nodehone.core.types import Floats, Options
from nodehone.kernels.placement import placed

# The keywords of `compare` that say how to read. Every public function takes them.
READING = ("kind", "classes", "columns", "drop_unknown", "unlabelled", "encoding", "date_format")
INDICES = {f"{role}_index": role for role in ("train", "val", "calibration", "test")}
TYPES = ("edge_type", "node_type", "links")
OF_THE_GRAPH = ("edge_index", "edge_weight", "directed", *TYPES)


def problem_of(
    prediction: Any, form: Form, *, stacklevel: int = 3, reads_train: bool = True, **given: Any
) -> Problem:
    """Nodes and classes keep the order of the prediction's rows and columns.

    ``given`` are the function's keywords for the graph, the labels, the indices, the readouts and
    reading. Only the labels of the indices are read; those of ``train_index`` with ``reads_train``.
    """
    given = {name: value for name, value in given.items() if value is not None}
    for name in ("edge_weight", "edge_type", "node_type"):
        if name in given and "edge_index" not in given:
            raise InputError(f"{name} is given, but edge_index is None; pass the edges too.")
    if "val_index" in given and "labels" not in given:
        raise InputError("val_index is given, but labels is None; pass the labels too.")
    if _are_arrays(prediction, form, given):
        problem = _of_arrays(prediction, form, given, reads_train)
    else:
        from nodehone.api._tables import problem_of_tables  # pandas and Arrow are slow to import

        problem = problem_of_tables(prediction, form, given)
    own = {*OF_THE_GRAPH, "labels", *INDICES, *READING}
    arrays = {k: v for k, v in given.items() if k not in own and not is_table(v)}
    all_nodes = problem.graph.num_nodes if problem.graph else None
    readouts = {**problem.readouts, **checked_readouts(arrays, problem.output.shape, all_nodes)}
    features = readouts.pop("features", problem.features)
    if "features" in arrays and features.shape[0] > problem.num_nodes and "node_type" in given:
        features = features[order_of(given["node_type"])]
    device = str(getattr(prediction, "device", "cpu"))
    graph = problem.graph and placed(problem.graph, device)
    problem.check_roles()
    for warning in problem.warnings:
        warnings.warn(warning, stacklevel=stacklevel)
    return replace(problem, graph=graph, features=features, readouts=readouts)


def calibration_labels(problem: Problem) -> Labels:
    if "calibration" not in problem.roles:
        raise InputError("calibration_index is None; pass labelled nodes, as ids or a mask.")
    return problem.labels_of(problem.roles["calibration"])


def _of_arrays(prediction: Any, form: Form, given: Options, reads_train: bool) -> Problem:
    if prediction is None:
        prediction, form = _uniform(form, given), "probs"
    output, is_logits = checked_output(prediction, form)
    nodes, width = len(output), (*np.shape(prediction), 1)[1]
    target = VALUES if form == "values" else Target.numbered(width)
    graph = given.get("edge_index")
    if isinstance(graph, Graph) and given.keys() & TYPES:
        raise InputError("edge_index is a Graph, which has its own types; pass it alone.")
    if not (graph is None or isinstance(graph, Graph)):
        building = {name: given[name] for name in OF_THE_GRAPH[1:] if name in given}
        graph, _ = typed_graph(graph, nodes, **building)
    roles = {r: checked_index(given[key], nodes, key) for key, r in INDICES.items() if key in given}
    read = {"val", "calibration", *["train"] * (reads_train and "labels" in given)}
    labels = [
        Labels.checked(given.get("labels"), index, target, nodes, f"{role}_index")
        for role, index in roles.items()
        if role in read
    ]
    disorder = target.is_values and quantile_order_warning(output[:, -width:], "values")
    return Problem(
        output,
        is_logits,
        target,
        Labels.joined(labels or [NO_LABELS]),
        Layout(np.arange(nodes), np.arange(width)),
        graph,
        roles=roles,
        warnings=[disorder] if disorder else [],
    )


def _uniform(form: Form, given: Options) -> Floats:
    """What stands for the prediction where there is no model."""
    if form == "values" or "val_index" not in given:
        raise InputError(
            "The prediction is None; pass it, or else `labels` that are classes, with the nodes "
            "to learn from as `val_index`."
        )
    nodes = len(given["labels"])
    labels = checked_vector(given["labels"], nodes, "labels")
    keys = [key for key in ("train_index", "val_index") if key in given]
    read = np.hstack([labels[checked_index(given[key], nodes, key)] for key in keys])
    classes = max(int(checked_integers(read, "labels").max()) + 1, 2)
    if classes > nodes:
        raise InputError(f"labels holds the class {classes - 1}; number the classes from 0.")
    return np.full((nodes, classes), 1 / classes)


def _are_arrays(prediction: Any, form: Form, given: Options) -> bool:
    """Whether all is numbers, in the shapes that methods take."""
    rows = [given[name] for name in ("features", "embeddings") if name in given]
    if given.keys() & {*READING, "links"} or any(map(is_table, rows)):
        return False
    edges = given.get("edge_index")
    sources = [
        prediction,
        None if isinstance(edges, Graph) else edges,
        *map(given.get, ("labels", *INDICES, *TYPES)),
    ]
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
