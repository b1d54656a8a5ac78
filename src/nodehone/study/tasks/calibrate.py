"""Can the confidences be believed?"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from nodehone import metrics
from nodehone.core.graph import Graph
from nodehone.core.types import Floats, Ints
from nodehone.study.bench import Bench, Cell
from nodehone.study.task import STANDARD_LEAGUE, Entrant, task

_DIAGRAM_BINS = 20
_FARTHEST = 4  # this distance stands for all greater ones, and for nodes out of reach


def _league(entrant: Entrant) -> str:
    """Only a refiner gains from training labels; a calibrator learns nothing new from them."""
    refiners = (step for step in entrant.chain if step.method.stage == "refine")
    reads = any("train" in step.roles for step in refiners)
    return "reads training labels" if reads else STANDARD_LEAGUE


@task(
    "calibrate",
    stages=("refine", "calibrate"),
    metrics=("ece20", "ece20_floor", "nll", "brier", "confidence_gap", "accuracy", "flipped"),
    recipe="planetoid",
    league=_league,
)
def evaluate(bench: Bench) -> None:
    for cell in bench.cells():
        probs, untouched = cell.final_probs(), cell.untouched["probs"]
        for part in ("val", "test"):
            truth = bench.labels(part)
            cell.add_metrics(part, scores(probs[truth.index], truth.values, untouched[truth.index]))
        test = bench.labels("test")
        _add_reliability(cell, probs[test.index], test.values)
        if len(bench.split.train):
            hops = _hops_from(bench.split.train, cell.untouched["graph"])
            _add_by_distance(cell, probs[test.index], test.values, hops[test.index])


def scores(probs: Floats, labels: Ints, untouched: Floats) -> dict[str, float]:
    """Every metric of the task, by the name under which it is stored."""
    unbinned = (metrics.accuracy, metrics.nll, metrics.brier, metrics.confidence_gap)
    variants = (metrics.equal_mass_ece, metrics.classwise_ece, metrics.kde_ece)
    return {
        **{score.__name__: score(probs, labels) for score in (*unbinned, *variants)},
        **{f"ece{bins}": metrics.ece(probs, labels, bins) for bins in (15, 20)},
        **{f"ece{bins}_floor": metrics.ece_floor(probs, bins) for bins in (15, 20)},
        "flipped": metrics.flipped(probs, untouched),
    }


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
