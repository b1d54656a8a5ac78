"""Which nodes gain from refinement?"""

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.target import UNLABELLED
from nodehone.core.types import Floats, Ints
from nodehone.evaluation.analyses._rivals import classifying_rivals
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis

# Each group is named by its lower end.
_FIFTHS = np.arange(5) / 5
_DEGREES = np.array([0, 1, 2, 4, 8, 16, 32])


@analysis("node_groups", reads_methods=True)
def node_groups(bench: Bench) -> None:
    """Each method's test accuracy by local homophily, by degree and by the backbone's confidence.

    The curves are ``by_homophily``, ``by_degree`` and ``by_confidence``. A series is a method's
    label, x the lower end of a group, and the weight its number of nodes. Confidence is given as
    a quantile among the test nodes, because backbones differ so much in its level.
    """
    rivals, test = classifying_rivals(bench), bench.labels("test")
    for cell in bench.cells():
        inputs = cell.untouched
        graph, confidence = inputs["graph"], inputs["probs"][test.index].max(axis=1)
        groupings = {
            "by_homophily": (local_homophily(graph, bench.dataset.labels)[test.index], _FIFTHS),
            "by_degree": (graph.degree[test.index], _DEGREES),
            "by_confidence": (
                np.searchsorted(np.sort(confidence), confidence) / len(test),
                _FIFTHS,
            ),
        }
        for label, pipelines in rivals.items():
            probs = pipelines[cell.condition].apply(inputs).prediction
            hits = probs[test.index].argmax(axis=1) == test.values
            for name, (values, lower_ends) in groupings.items():
                known = ~np.isnan(values)
                group = np.digitize(values[known], lower_ends) - 1
                filled, sizes = np.unique(group, return_counts=True)
                rates = np.bincount(group, hits[known])[filled] / sizes
                cell.add_curve(name, lower_ends[filled], rates, series=label, weight=sizes)


def local_homophily(graph: Graph, labels: Ints) -> Floats:
    """The share of a node's labelled neighbours that have its label; NaN if it has none."""
    source, target = graph.edge_index
    known = labels[target] != UNLABELLED
    alike = np.bincount(source, known & (labels[source] == labels[target]), graph.num_nodes)
    counted = np.bincount(source, known, graph.num_nodes)
    return np.divide(alike, counted, out=np.full(graph.num_nodes, np.nan), where=counted > 0)
