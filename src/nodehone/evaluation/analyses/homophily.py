"""How far does the graph agree with the labels?"""

import math

import numpy as np

from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.target import UNLABELLED
from nodehone.core.types import Ints
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis


@analysis("homophily")
def homophily(bench: Bench) -> None:
    """Describe the graph under each condition. It reads all labels, and no method reads it.

    The curve is ``graph``, with one point in each of the series ``nodes``, ``edges``, ``classes``,
    ``homophily`` and ``chance_homophily``.
    """
    dataset = bench.dataset
    if dataset.target.is_values:
        raise InapplicableError("homophily needs classes, but this data set's labels are values.")
    for cell in bench.cells():
        graph = cell.untouched["graph"]
        observed, chance = edge_homophily(graph, dataset.labels)
        facts = {
            "nodes": graph.num_nodes,
            "edges": graph.num_edges,
            "classes": dataset.num_classes,
            "homophily": observed,
            "chance_homophily": chance,
        }
        for name, value in facts.items():
            cell.add_curve("graph", [0], [value], series=name)


def edge_homophily(graph: Graph, labels: Ints) -> tuple[float, float]:
    """The share of edges whose ends agree, and that share if the ends were paired at random.

    Only edges between labelled nodes count.
    """
    first, second = np.repeat(labels, graph.degree), labels[graph.indices]
    known = (first != UNLABELLED) & (second != UNLABELLED)
    if not known.any():
        return math.nan, math.nan
    shares = np.bincount(first[known]) / np.count_nonzero(known)
    return float(np.mean(first[known] == second[known])), float(shares @ shares)
