"""Can the confidences be believed?"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from nodehone import metrics
from nodehone.core.graph import Graph
from nodehone.core.types import Floats, Ints
from nodehone.evaluation.bench import Bench, Cell
from nodehone.evaluation.task import task
from nodehone.pipeline.measure import OF_CALIBRATION

_DIAGRAM_BINS = 20
_FARTHEST = 4  # this distance stands for all greater ones, and for nodes out of reach


@task(
    "calibrate",
    slots=("refine", "calibrate"),
    metrics=("ece20", "ece20_floor", "nll", "brier", "confidence_gap", "accuracy", "flipped"),
    recipe="planetoid",
)
def evaluate(bench: Bench) -> None:
    for cell in bench.cells():
        output = cell.output()
        cell.score(output, OF_CALIBRATION)
        probs, test = output.prediction, bench.labels("test")
        _add_reliability(cell, probs[test.index], test.values)
        if len(bench.split.train):
            hops = _hops_from(bench.split.train, cell.untouched["graph"])
            _add_by_distance(cell, probs[test.index], test.values, hops[test.index])


def _add_reliability(cell: Cell, probs: Floats, labels: Ints) -> None:
    bins = metrics.reliability(probs, labels, _DIAGRAM_BINS)
    for series, values in {"confidence": bins.confidence, "accuracy": bins.accuracy}.items():
        cell.add_curve("reliability", bins.centre, values, series=series, weight=bins.count)


def _add_by_distance(cell: Cell, probs: Floats, labels: Ints, hops: Floats) -> None:
    distances, counts = np.unique(hops, return_counts=True)
    for score in (metrics.confidence_gap, metrics.ece, metrics.accuracy, metrics.nll):
        values = np.array([score(probs[hops == d], labels[hops == d]) for d in distances])
        cell.add_curve("training_distance", distances, values, series=score.__name__, weight=counts)


def _hops_from(nodes: Ints, graph: Graph) -> Floats:
    adjacency = graph.adjacency()
    # SciPy's search takes only 32-bit indices.
    adjacency.indptr = adjacency.indptr.astype(adjacency.indices.dtype)
    hops = dijkstra(adjacency, indices=nodes, min_only=True, unweighted=True, limit=_FARTHEST)
    return np.minimum(hops, _FARTHEST)
