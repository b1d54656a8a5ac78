"""Ratio-binned scaling."""

from typing import Annotated

import numpy as np

from nodehone.calibration.temperature import best_temperature, bounds
from nodehone.core.graph import Graph
from nodehone.core.method import calibrator
from nodehone.core.parallel import blocks, by_rows, in_parallel
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import Shape
from nodehone.core.traits import Trait
from nodehone.core.types import Array, Floats, Ints, Options, PositiveCount
from nodehone.metrics.calibration import bin_of

Temperatures = Annotated[Floats, Shape(("bins",), least=1e-300)]

_FEWEST_NODES = 10


def _bins_by_agreement(logits: Floats, graph: Graph, bins: int) -> Ints:
    """Bin the neighbours' mean probability of a node's predicted class; 1 if it has none."""
    probs, predicted = softmax(logits), logits.argmax(axis=1)

    def support(block: slice) -> Array:
        degree = graph.degree[block]
        edges = slice(graph.indptr[block.start], graph.indptr[block.stop])
        shares = probs[graph.indices[edges], np.repeat(predicted[block], degree)]
        shares = shares if graph.weights is None else shares * graph.weights[edges]
        return np.bincount(np.repeat(np.arange(len(degree)), degree), shares, len(degree))

    mean_degree = len(graph.indices) // graph.num_nodes
    totals = np.concatenate(in_parallel(support, blocks(graph.num_nodes, mean_degree)))
    return bin_of(np.where(graph.degree > 0, totals / graph.divisors(self_loops=False), 1), bins)


def fit(logits: Floats, graph: Graph, val: Labels, *, bins: PositiveCount = 3) -> Options:
    """A bin takes the overall T if it has under 10 validation nodes, or if they fix no T."""
    rows, bin_ids = logits[val.index], _bins_by_agreement(logits, graph, bins)[val.index]
    temperatures = np.full(bins, best_temperature(rows, val.values, val.weight))
    for number in np.flatnonzero(np.bincount(bin_ids) >= _FEWEST_NODES):
        inside = val[bin_ids == number]
        own = best_temperature(logits[inside.index], inside.values, inside.weight)
        if own not in bounds(logits[inside.index]):
            temperatures[number] = own
    return {"temperatures": temperatures}


@calibrator("rbs", fit=fit, traits=(Trait.KEEPS_ARGMAX, Trait.WEIGHTED))
def rbs(logits: Floats, graph: Graph, *, temperatures: Temperatures) -> Floats:
    """A temperature for each level of the neighbours' agreement (Liu et al., 2022)."""
    own = temperatures[_bins_by_agreement(logits, graph, len(temperatures)), None]
    return by_rows(lambda rows, temperature: softmax(rows / temperature), logits, own)
