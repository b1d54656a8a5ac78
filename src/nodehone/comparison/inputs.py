"""What a chain sees of a problem, and digests by which a later run tells whether that changed."""

import hashlib
from dataclasses import replace

import numpy as np

from nodehone.core.inputs import Inputs
from nodehone.core.problem import Problem
from nodehone.core.types import Array, Ints
from nodehone.pipeline.inputs import missing_keywords, problem_inputs

_ABSENT = missing_keywords() | {
    "graph": "no `edges` were given",
    **dict.fromkeys(("train", "train_index"), "no labelled node is marked with `train`"),
}


def inputs_of(problem: Problem, val: Ints, seed: int, folds: Ints | None = None) -> Inputs:
    """With the labels of the problem's training nodes and of ``val``, and no others."""
    inputs = problem_inputs(replace(problem, roles={**problem.roles, "val": val}), seed, _ABSENT)
    return inputs.with_values(folds=folds if len(val) else None)


def fingerprints(problem: Problem, names: set[str]) -> dict[str, str]:
    """Of the nodes, the predictions, and those of the inputs ``names`` that the problem has."""
    as_given = problem.output[:, -len(problem.layout.columns) :]
    arrays: dict[str, list[Array]] = {
        "nodes": [_as_bytes("\0".join(problem.names))],
        "predictions": [as_given.astype(np.float32)],
    }
    if "graph" in names and (graph := problem.graph) is not None:
        arrays["graph"] = [graph.indptr, graph.indices, *graph.edge_values.values()]
        for name, relation in graph.relations.items():
            arrays["graph"] += [_as_bytes(name), relation.indptr, relation.indices]
            arrays["graph"] += relation.edge_values.values()
        arrays["graph"] += [_as_bytes(f"{kind} {count}") for kind, count in graph.context.items()]
    if isinstance(features := problem.features if "features" in names else None, np.ndarray):
        arrays["features"] = [features.astype(np.float32, copy=False)]
    elif features is not None:
        arrays["features"] = [features.indptr, features.indices, features.data]
    arrays |= {name: [array] for name, array in problem.readouts.items() if name in names}
    return {name: _digest(parts) for name, parts in arrays.items()}


def _as_bytes(text: str) -> Array:
    return np.frombuffer(text.encode(), np.uint8)


def _digest(arrays: list[Array]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
